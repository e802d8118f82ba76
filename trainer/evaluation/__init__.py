"""How good reports are, whether they depend on the image, and how sure that is."""
