"""Keeps users' text plain, and their secrets out, in what the product writes."""

import re
from collections.abc import Iterable

_CREDENTIALS = re.compile(r"(?<=://)\S*@")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def redact(text: str) -> str:
    """Removes the user and password from every URI."""
    return _CREDENTIALS.sub("", text)


def printable(text: str) -> str:
    """Without the control characters by which a file's name could command a terminal."""
    return _CONTROLS.sub("\ufffd", text)


def looks_like_formula(text: str) -> bool:
    """Whether a spreadsheet would compute a cell that holds `text`."""
    return text.startswith(_FORMULA_STARTS)


def spreadsheet_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and looks_like_formula(value) else value


def some_of(names: Iterable[object], most: int = 3) -> str:
    """`a, b, c and 4 more`."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 172800 else f"{seconds / 86400:.1f} days"
