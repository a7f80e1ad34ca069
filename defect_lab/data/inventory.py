"""The files below a data folder, and what their paths say."""

import os
import re
import unicodedata
from functools import cache
from pathlib import Path

from defect_lab.data.dataset import Part
from defect_lab.errors import UserError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")

_PART_WORDS: dict[str, Part] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}
_ROLE_WORDS = {
    *("image", "images", "img", "imgs", "jpegimages"),
    *("label", "labels", "lable", "annotation", "annotations", "ann", "anns"),
    *("xml", "xmls", "json", "txt", "instances", "coco", "obj", "data", "set", "split"),
}


def list_files(root: Path) -> list[str]:
    """Sorted relative paths. Follows links; leaves out hidden files and macOS leftovers."""

    def refuse(error: OSError) -> None:
        raise UserError(f"Cannot list {error.filename}: {error.strerror}.")

    found: list[str] = []
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        relative = Path(folder).relative_to(root)
        if Path(folder).resolve() in {(root / above).resolve() for above in relative.parents}:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name != "__MACOSX"]
        prefix = f"{relative.as_posix()}/" if relative.parts else ""
        found += [prefix + name for name in files if name[0] != "."]
    for file in found:
        if not file.isascii() and any("\ud800" <= character <= "\udfff" for character in file):
            raise UserError(
                f"The name of {file!a} is not UTF-8. Rename it, or pass the zip itself."
            )
    return sorted(found)


def is_image(file: str) -> bool:
    return file.lower().endswith(IMAGE_SUFFIXES)


def folder_and_name(path: str) -> tuple[str, str]:
    """Splits a path that any system may have written."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    return folder, name


def stem(path: str) -> str:
    """The name without an image's extension. Other dots are part of the name."""
    name = folder_and_name(path)[1]
    return name.rpartition(".")[0] if is_image(name) else name


def fold(text: str) -> str:
    """Equal for names that differ only in letter case or in Unicode form."""
    return unicodedata.normalize("NFC", text).casefold()


def part_named(name: str) -> Part | None:
    """The part that a name such as `valid`, `train2017` or `Validation_Images` stands for."""
    words = [word for word in _words(name) if word not in _ROLE_WORDS]
    return _PART_WORDS.get(words[0]) if len(words) == 1 else None


@cache
def part_of_folder(folder: str) -> Part | None:
    return next(filter(None, map(part_named, reversed(folder.split("/")))), None)


@cache
def landmarks(folder: str) -> frozenset[str]:
    """The folder names that an image and its label would share: all but `images` and the like."""
    names = (fold(name) for name in folder.split("/") if name.strip("."))
    return frozenset(part_named(name) or name for name in names if name not in _ROLE_WORDS)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())
