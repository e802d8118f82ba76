"""Runners turn (weights, seed) into a result. They import torch only where they run."""
