"""Hydra's overrides, with paths and names taken as people type them."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException

from defect_lab.errors import UserError

YAML_KEYS = ("data.rename", "data.classes")
"""Their values are read as YAML, because Hydra's grammar has no room for most class names."""

_PATH_KEY = re.compile(r"data\.(root|split|names)|roots\.\w+|weights")
_TEXT_KEYS = (
    "workspace",
    "run",
    "row",
    "bundle",
    "source",
    "output",
    "data.title",
    "data.labels",
    "data.group_pattern",
    *YAML_KEYS,
)


def quoted(text: str) -> str:
    """An override's value that stands for exactly `text`."""
    plain = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(plain, Quote.single).with_quotes()


def as_override(argument: str) -> str:
    """Quotes a path or a name, in which `=`, brackets and most scripts would be syntax errors."""
    key, equals, value = argument.partition("=")
    name = key.lstrip("+")
    if not equals or value == "null" or value.startswith(("'", '"', "${")):
        return argument
    if name in _TEXT_KEYS:
        return f"{name}={quoted(value)}"
    if is_path(name):
        paths = [value] if Path(value).expanduser().exists() else value.split(",")
        return f"{key}={','.join(map(quoted, paths))}"
    return argument


def is_path(key: str) -> bool:
    return bool(_PATH_KEY.fullmatch(key))


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


@cache
def parse(override: str) -> Override:
    try:
        return OverridesParser.create().parse_overrides([override])[0]
    except HydraException:
        raise UserError(
            f"Cannot read `{override}`. Write key=value, in quotes if it has spaces. Special "
            "characters in a value that is no path need inner quotes too: \"key='value'\"."
        ) from None


def combinations(overrides: Sequence[str]) -> list[list[str]]:
    """Every job of Hydra's multirun. A later override replaces an earlier one of the same key."""
    parsed = [parse(override) for override in overrides]
    for override in parsed:
        if override.is_interval_sweep() or isinstance(override.value(), Glob):
            raise UserError(f"`{override.input_line}` is no list of values. Write them out: a,b,c.")
        if override.is_sweep_override() and not list(override.sweep_string_iterator()):
            raise UserError(f"`{override.input_line}` holds no value.")
    deletions = [override for override in overrides if override.startswith("~")]
    rest = [override for override in parsed if not override.is_delete()]
    return [job + deletions for job in BasicSweeper.split_arguments(rest, None)[0]]
