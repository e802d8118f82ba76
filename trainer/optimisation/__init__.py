"""What every training shares: differentiable passes, the update, and resuming."""
