"""Writes inspected images to JSON and CSV as they come, and counts them."""

import codecs
import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from defect_lab.deploy.inspection import Inspected, Status
from defect_lab.files import atomic_write
from defect_lab.stored import FORMAT
from defect_lab.text import spreadsheet_text

_UNREADABLE_NAMED = 10


@dataclass
class Tally:
    images: Counter[Status] = field(default_factory=Counter)
    defects: Counter[str] = field(default_factory=Counter)
    first_unreadable: list[Inspected] = field(default_factory=list)

    def add(self, image: Inspected) -> None:
        self.images[image.status] += 1
        self.defects.update(defect.label for defect in image.defects or ())
        if image.problem and len(self.first_unreadable) < _UNREADABLE_NAMED:
            self.first_unreadable.append(image)


def write_results(folder: Path, heading: Mapping[str, Any], images: Iterable[Inspected]) -> Tally:
    """The files appear only at the end, so that none can pass for a whole inspection."""
    tally, place = Tally(), ["file", "frame"]
    with (
        atomic_write(folder / "predictions.json") as document,
        _table(folder / "images.csv", [*place, "status", "defects", "problem"]) as add_image,
        _table(folder / "defects.csv", [*place, "label", "score", "x1", "y1", "x2", "y2"]) as add,
    ):
        opening = json.dumps({"format": FORMAT, **heading, "images": []})
        document.write(opening.removesuffix("]}").encode())
        for image in images:
            entry = _entry(image)
            document.write(b",\n" if tally.images else b"\n")
            document.write(json.dumps(entry).encode())
            count = None if image.defects is None else len(image.defects)
            add_image([image.file, image.frame, image.status, count, image.problem])
            for defect in entry["defects"] or ():
                add([image.file, image.frame, defect["label"], defect["score"], *defect["box"]])
            tally.add(image)
        document.write(b"\n]}\n")
    return tally


def _entry(image: Inspected) -> dict[str, Any]:
    defects = [
        {"label": label, "score": round(score, 5), "box": [round(side, 2) for side in box]}
        for label, score, box in image.defects or ()
    ]
    seen = image.status != "unreadable"
    return {**image._asdict(), "status": image.status, "defects": defects if seen else None}


@contextmanager
def _table(path: Path, headers: Sequence[str]) -> Iterator[Callable[[Sequence[object]], None]]:
    with atomic_write(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
        writer.writerow(headers)
        yield lambda values: writer.writerow(map(spreadsheet_text, values))
