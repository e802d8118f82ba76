"""What callers send and what they get back, over HTTP and in Python alike."""
