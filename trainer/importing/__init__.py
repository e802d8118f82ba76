"""From studies as they are published or saved, to a dataset's folder."""
