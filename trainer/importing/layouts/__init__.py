"""One reader for each way in which studies are published or kept."""
