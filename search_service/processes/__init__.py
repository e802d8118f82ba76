"""Child processes that end with their parent, and calls made in them."""
