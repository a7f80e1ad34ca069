"""Label assignment and loss, one module per kind of head."""
