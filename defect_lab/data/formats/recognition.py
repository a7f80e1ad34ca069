"""Finds a folder's label files, tells their format, and reads them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import defusedxml.ElementTree

from defect_lab.data import limits
from defect_lab.data.formats import coco, cvat, labelme, voc, yolo
from defect_lab.data.formats.label import Label, MalformedLabel, own_name
from defect_lab.data.formats.yolo_names import ClassNames, is_names_file
from defect_lab.data.inventory import fold, is_image, stem
from defect_lab.data.settings import DataSettings
from defect_lab.errors import UserError
from defect_lab.text import some_of

_FORMATS = {"voc": voc, "cvat": cvat, "coco": coco, "labelme": labelme, "yolo": yolo}
_SUFFIXES = {"voc": "xml", "cvat": "xml", "coco": "json", "labelme": "json", "yolo": "txt"}


class LabelSet(NamedTuple):
    format: str
    labels: list[Label]
    problems: dict[str, str]
    """Why each unreadable label file cannot be read."""


def read_labels(root: Path, files: Sequence[str], settings: DataSettings) -> LabelSet:
    image_stems = {fold(stem(file)) for file in files if is_image(file)}
    documents: dict[str, Any] = {}
    problems: dict[str, str] = {}
    by_format = defaultdict(list)
    for file in _candidates(files, settings):
        with _problem_noted(file, problems):
            documents[file] = _parse(root / file)
            for name, module in _FORMATS.items():
                if module.recognises(documents[file]):
                    by_format[name].append(file)
    chosen = _choose(root, by_format, problems, settings)

    def is_named_after_image(file: str) -> bool:
        return fold(stem(own_name(file))) in image_stems

    members = set(by_format[chosen])
    reader: Callable[[str, Any], list[Label]]
    if chosen == "yolo":
        names = ClassNames(root, files, settings.names)
        members |= {
            file for file in documents if _suffix(file) == "txt" and is_named_after_image(file)
        }
        reader = lambda file, text: yolo.read(file, text, names.for_label(file))  # noqa: E731
    else:
        reader = _FORMATS[chosen].read
    # A broken file that is no label of this format, such as a readme, is no damage.
    problems = {
        file: problem
        for file, problem in problems.items()
        if _suffix(file) == _SUFFIXES[chosen] and (chosen != "yolo" or is_named_after_image(file))
    }
    labels: list[Label] = []
    for file in sorted(members):
        with _problem_noted(file, problems):
            labels += reader(file, documents.pop(file))
    for label in labels:
        if len(label.boxes) > limits.BOXES_PER_IMAGE:
            raise UserError(
                f"{label.file} gives one image {len(label.boxes):,} boxes, and the limit is "
                f"{limits.BOXES_PER_IMAGE:,}. Cut the image into smaller ones."
            )
    return LabelSet(chosen, labels, problems)


def _suffix(file: str) -> str:
    return file.rpartition(".")[2].lower()


def _candidates(files: Sequence[str], settings: DataSettings) -> list[str]:
    suffixes = {_SUFFIXES[settings.format]} if settings.format else set(_SUFFIXES.values())
    found = [file for file in files if _suffix(file) in suffixes and not is_names_file(file)]
    if settings.labels:
        place = f"/{settings.labels.strip('/')}/"
        found = [file for file in found if place in f"/{file}/"]
        if not found:
            raise UserError(f"data.labels: no label file lies at {settings.labels!r} in data.root.")
    return found


def _parse(path: Path) -> object:
    if path.stat().st_size > limits.LABEL_FILE_BYTES:
        raise UserError(f"{path} is past the limit of {limits.LABEL_FILE_BYTES // 2**30} GiB.")
    data, suffix = path.read_bytes(), _suffix(path.name)
    if suffix == "txt":
        return data.decode("utf-8-sig")
    if suffix == "json":
        # Embedded pictures would keep a whole LabelMe set in memory.
        return json.loads(data, object_hook=lambda node: (node.pop("imageData", None), node)[1])
    try:
        # Entities need a "<!" declaration. Files without one can take the much faster C parser.
        parser = defusedxml.ElementTree if b"!" in data else ElementTree
        return parser.fromstring(data.lstrip())
    except defusedxml.DefusedXmlException:
        raise UserError(f"{path} is refused: it declares XML entities.") from None


@contextmanager
def _problem_noted(file: str, problems: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        problems[file] = "not UTF-8 text; save it as UTF-8"
    except KeyError as error:
        problems[file] = f"an entry lacks {error}"
    except ElementTree.ParseError as error:
        problems[file] = f"not well-formed XML in UTF-8 or its declared encoding ({error})"
    except json.JSONDecodeError as error:
        problems[file] = f"not valid JSON ({error})"
    except (MalformedLabel, OSError) as error:
        problems[file] = str(error)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        problems[file] = f"not laid out as its format requires ({error})"


def _choose(
    root: Path, by_format: dict[str, list[str]], problems: dict[str, str], settings: DataSettings
) -> str:
    found = [name for name in by_format if settings.format in (None, name)]
    if len(found) == 1:
        return found[0]
    if found:
        seen = "; ".join(f"{name} ({some_of(by_format[name], 1)})" for name in sorted(found))
        raise UserError(
            f"{root} holds labels in several formats: {seen}. Choose with data.format={found[0]}."
        )
    if problems:
        causes = some_of((f"{file}: {problem}" for file, problem in problems.items()), 2)
        raise UserError(f"No label file in {root} can be read. {causes}.")
    if settings.format:
        raise UserError(
            f"{root} holds no {settings.format} labels, which data={settings.name} is set to read. "
            "To have the format recognised, pass data=custom and no data.format."
        )
    raise UserError(
        f"{root} holds no Pascal VOC, YOLO, COCO, LabelMe or CVAT labels. Pass the folder above "
        "both the images and their labels as data.root."
    )
