"""What people read: work with its progress, analyses and comparisons."""
