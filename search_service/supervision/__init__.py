"""Starting, watching and restarting the processes of searches, imports and pretrainings."""
