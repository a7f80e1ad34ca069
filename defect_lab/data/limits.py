"""Sizes past which input is refused. All lie well above real use."""

PIXELS_PER_IMAGE = 250_000_000
BOXES_PER_IMAGE = 5_000
LABEL_FILE_BYTES = 2 * 2**30
ARCHIVE_BYTES = 500 * 2**30
ARCHIVE_MEMBERS = 4_000_000
ARCHIVE_EXPANSION = 200
"""How many times its own size an archive may unpack to, once that is more than 1 GiB."""
