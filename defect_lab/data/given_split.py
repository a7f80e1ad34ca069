"""The split that a data set brings along, or that a split file lays down."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from defect_lab.data.dataset import PARTS, Part
from defect_lab.data.formats.label import Label, own_name
from defect_lab.data.formats.yolo_names import is_yaml, read_yaml
from defect_lab.data.image_facts import ImageFacts
from defect_lab.data.inventory import folder_and_name, part_named, part_of_folder
from defect_lab.data.pairing import ImageIndex
from defect_lab.data.split_file import read_split_file
from defect_lab.errors import UserError
from defect_lab.text import some_of


def listed_parts(path: Path, images: Mapping[str, ImageFacts]) -> tuple[dict[str, Part], list[str]]:
    """The part of each image that a split file names, and the names that fit no image."""
    index, missing = ImageIndex(list(images)), []
    parts: dict[str, Part] = {}
    for name, part in read_split_file(path):
        matches = [exact] if (exact := name.removeprefix("./")) in images else index.best([name])[1]
        if len({images[image].digest for image in matches}) > 1:
            raise UserError(f"{path}: {name!r} fits {some_of(matches)}. Give its folder too.")
        if not matches:
            missing.append(name)
        for image in matches:
            if parts.setdefault(image, part) != part:
                raise UserError(f"{path} puts {name} in both {parts[image]} and {part}.")
    return parts, missing


def shipped_parts(
    root: Path, files: Sequence[str], labels: Mapping[str, Label | None]
) -> dict[str, Part]:
    """By image. Empty unless the data name a training part and at least one other.

    The image's folder decides; failing that a list such as `val.txt`, a folder that a YOLO YAML
    names, or the label's file.
    """
    listed = _from_lists(root, files, ImageIndex(list(labels)))
    is_yolo = any(label and label.normalised for label in labels.values())
    folders = _yaml_folders(root, files) if is_yolo else {}
    parts: dict[str, Part] = {}
    for image, label in labels.items():
        folder = folder_and_name(image)[0]
        clues = (
            part_of_folder(folder),
            listed.get(image),
            next((part for name, part in folders.items() if name in f"/{folder}/"), None),
            (label.part or part_of_folder(folder_and_name(label.file)[0])) if label else None,
        )
        if part := next(filter(None, clues), None):
            parts[image] = part
    # Tools such as CVAT put everything under `train` and leave the real split to the lists.
    if len(set(parts.values())) == 1 and len(set(listed.values())) > 1:
        parts = listed
    found = set(parts.values())
    has_training = "train" in found or len(parts) < len(labels)
    return parts if has_training and found - {"train"} else {}


def _from_lists(root: Path, files: Sequence[str], index: ImageIndex) -> dict[str, Part]:
    lists = [
        (part, file)
        for file in files
        if file.lower().endswith(".txt")
        and (name := folder_and_name(own_name(file))[1]).isalpha()
        and (part := part_named(name))
    ]
    parts: dict[str, Part] = {}
    # Training lists go last, so that an image that is listed twice is never scored.
    for part, file in sorted(lists, key=lambda entry: -PARTS.index(entry[0])):
        for line in (root / file).read_text(encoding="utf-8-sig", errors="replace").splitlines():
            parts |= dict.fromkeys(index.best([line.strip()])[1], part)
    return parts


def _yaml_folders(root: Path, files: Sequence[str]) -> dict[str, Part]:
    """Only relative entries can match, and a folder that two parts share belongs to training."""
    folders: dict[str, Part] = {}
    for content in (read_yaml(root / file) for file in files if is_yaml(file)):
        for part in PARTS:
            entry = content.get(part)
            for path in entry if isinstance(entry, list) else [entry]:
                if isinstance(path, str) and (name := path.replace("\\", "/").strip("./")):
                    folders.setdefault(f"/{name}/", part)
    return folders
