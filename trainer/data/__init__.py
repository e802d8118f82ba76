"""From images and reports on disk to a dataset with cached features."""
