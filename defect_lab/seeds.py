"""Independent random streams from one seed."""

import hashlib


def derive_seed(seed: int, *stream: str | int) -> int:
    """A 63-bit seed for the named stream, the same on every machine."""
    digest = hashlib.sha256(repr((seed, *stream)).encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1
