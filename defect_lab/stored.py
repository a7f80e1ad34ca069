"""Records that are kept as JSON files, each with its format version."""

import json
from pathlib import Path
from typing import ClassVar, Self

from pydantic import ConfigDict, ValidationError

from defect_lab.errors import UserError
from defect_lab.files import write_text
from defect_lab.settings import Settings

FORMAT = 1


class Stored(Settings):
    # A later release may add keys within one format version.
    model_config = ConfigDict(extra="ignore")

    format: int = FORMAT

    _remedy: ClassVar[str] = "Restore it, or delete its run's folder."

    def write(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=1) + "\n")

    def write_if_changed(self, path: Path) -> None:
        if self.read_if_present(path) != self:
            self.write(path)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = json.loads(path.read_bytes())
            if content["format"] > FORMAT:
                raise UserError(f"{path} was written by a later defect-lab. Upgrade to read it.")
            return cls.model_validate(content)
        except KeyError, TypeError, ValueError, ValidationError:
            raise UserError(f"{path} is damaged. {cls._remedy}") from None

    @classmethod
    def read_if_present(cls, path: Path) -> Self | None:
        try:
            return cls.read(path)
        except FileNotFoundError:
            return None
