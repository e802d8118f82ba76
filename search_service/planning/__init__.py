"""From a request to what will be done, and what that would cost."""
