"""Where a YOLO data set keeps its class names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from defect_lab.data.formats.label import plain_name
from defect_lab.data.inventory import folder_and_name
from defect_lab.errors import UserError
from defect_lab.text import some_of

YAML_SUFFIXES = (".yaml", ".yml")
_NAMES_FILES = ("classes.txt", "_classes.txt", "labels.txt", "names.txt", "class_names.txt")


def is_names_file(file: str) -> bool:
    name = folder_and_name(file)[1].lower()
    return name in _NAMES_FILES or name.endswith((".names", ".labels"))


class ClassNames:
    """The names in a data set's YAML or names files, or in the file that the user chose."""

    def __init__(self, root: Path, files: Sequence[str], chosen: Path | None) -> None:
        paths = [file for file in files if is_names_file(file) or is_yaml(file)]
        found = {file: _read(root / file) for file in ([str(chosen)] if chosen else paths)}
        self._lists = {file: names for file, names in found.items() if names}
        if chosen and not self._lists:
            raise UserError(f"data.names: {chosen} lists no class names.")
        self._longest = max(self._lists.values(), key=len, default=None)
        self._agree = all(
            names == (self._longest or [])[: len(names)] for names in self._lists.values()
        )

    def for_label(self, label_file: str) -> list[str] | None:
        if self._agree:
            return self._longest
        # LabelImg leaves a list beside each folder's labels, each in its own order.
        folder = folder_and_name(label_file)[0]
        beside = [
            names for file, names in self._lists.items() if folder_and_name(file)[0] == folder
        ]
        if len(beside) != 1:
            raise UserError(
                f"{some_of(self._lists)} list different class names. Choose with data.names=FILE."
            )
        return beside[0]


def is_yaml(file: str) -> bool:
    return file.lower().endswith(YAML_SUFFIXES)


def read_yaml(path: Path) -> dict[str, Any]:
    """Every scalar stays text, so that classes named `no` or `01` keep their names."""
    try:
        content = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        cause = f"line {mark.line + 1}: {problem}" if mark else "it is not UTF-8 text"
        raise UserError(f"{path} is not valid YAML ({cause}). Repair or remove it.") from None
    return content if isinstance(content, dict) else {}


def _read(path: Path) -> list[str]:
    if not path.is_file():
        raise UserError(f"data.names: {path} does not exist.")
    if is_yaml(path.name):
        return _yaml_names(path)
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return [plain_name(line) for line in lines if line.strip()]


def _yaml_names(path: Path) -> list[str]:
    content = read_yaml(path)
    names = content.get("names") or []
    if isinstance(names, dict):
        names = [names.get(str(index)) for index in range(len(names))]
    if not isinstance(names, list) or not all(isinstance(name, str) and name for name in names):
        raise UserError(f"`names` in {path} must be a list of names, or number them from 0.")
    if names and content.get("nc", str(len(names))) != str(len(names)):
        raise UserError(f"`nc` in {path} is not the number of `names`, which is {len(names)}.")
    return [plain_name(name) for name in names]
