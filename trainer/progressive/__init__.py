"""The `progressive` model: images to concepts, and concepts to a report by BART."""
