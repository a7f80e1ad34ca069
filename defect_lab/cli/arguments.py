"""Checks of the command line that several verbs share."""

from collections.abc import Collection
from pathlib import Path

from defect_lab.errors import UserError
from defect_lab.studies.composition import Composer
from defect_lab.studies.overrides import key_of, parse


def refuse(composer: Composer, keys: Collection[str], reason: str) -> None:
    """For settings that would change nothing here, though the user would believe that they had."""
    for key in map(key_of, composer.overrides):
        if key.partition(".")[0] in keys:
            raise UserError(f"Leave out {key}. {reason}")


def refuse_sweeps(composer: Composer) -> None:
    """For verbs that do one job. They would take threshold=0,5 for a threshold of 0."""
    for override in composer.overrides:
        if parse(override).is_sweep_override():
            raise UserError(f"`{override}` holds several values. Give one, and write 0,5 as 0.5.")


def require_unused(output: Path) -> Path:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UserError(f"output={output} is in use. Name a new or empty folder.")
    return output
