"""What makes a model: pretraining, SCST and blending."""
