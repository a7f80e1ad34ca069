"""From Hydra arguments to cells, and from cells to finished runs."""
