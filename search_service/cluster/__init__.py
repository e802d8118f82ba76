"""Ray: its node, its slots, and work on its warm workers."""
