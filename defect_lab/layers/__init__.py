"""Building blocks, one per file. A block with a `fold` method has a cheaper deployed form."""
