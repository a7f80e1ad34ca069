"""Starting from released checkpoints, or from earlier runs."""
