"""Checks of the command line that several verbs share."""

from collections.abc import Collection
from pathlib import Path

from defect_lab.errors import UserError
from defect_lab.studies.composition import Composer
from defect_lab.studies.overrides import key_of


def refuse(composer: Composer, keys: Collection[str], reason: str) -> None:
    """For settings that would change nothing here, though the user would believe that they had."""
    for key in map(key_of, composer.overrides):
        if key.partition(".")[0] in keys:
            raise UserError(f"Leave out {key}. {reason}")


def require_unused(output: Path) -> Path:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UserError(f"output={output} is in use. Name a new or empty folder.")
    return output
