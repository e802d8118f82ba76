"""Using a trained model: finding it by name, writing reports, scoring it and exporting it."""
