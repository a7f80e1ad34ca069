"""An exported model: a folder with the network, its description and its card."""

import hashlib
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from defect_lab.errors import UserError
from defect_lab.evaluation.figures import Metrics
from defect_lab.evaluation.operating_point import OperatingPoint
from defect_lab.files import atomic_write, write_text
from defect_lab.ops.detection import Pipeline
from defect_lab.settings import Fraction, RuntimeName, Settings
from defect_lab.stored import Stored

ONNX_FILE = "model.onnx"
INT8_FILES = ("model.xml", "model.bin")
DESCRIPTION_FILE = "bundle.json"
CARD_FILE = "README.md"

NetworkFiles = dict[str, bytes]
"""By name: `ONNX_FILE`, or else `INT8_FILES`."""


class Model(Settings):
    """All that a prediction needs beside the network."""

    run: str
    classes: tuple[str, ...]
    pipeline: Pipeline
    white_level: int
    """The value that was white in the training images; 255 if they had 8 bits."""
    thresholds: dict[str, Fraction]

    @model_validator(mode="after")
    def _each_class_has_a_threshold(self) -> Self:
        if set(self.classes) != set(self.thresholds):
            raise ValueError("classes and thresholds differ")
        return self


class Timing(Settings):
    """On decoded validation images, with resizing and suppression."""

    milliseconds: float
    """The median image, one at a time."""
    images_per_second: float
    hardware: str


class Bundle(Stored):
    model: Model
    digests: dict[str, str]
    runtime: RuntimeName
    """The one that gave all figures here."""
    precision: Literal["float32", "int8"]
    operating_point: OperatingPoint
    test: Metrics
    run_test: Metrics
    tolerance: float
    """In points of mAP."""
    timing: Timing

    _remedy: ClassVar[str] = "Copy it again, or export again."


def write_bundle(folder: Path, bundle: Bundle, files: NetworkFiles, card: str) -> None:
    """The description comes last, so a folder that has one is whole."""
    for name, content in files.items():
        with atomic_write(folder / name) as file:
            file.write(content)
    write_text(folder / CARD_FILE, card)
    bundle.write(folder / DESCRIPTION_FILE)


def read_bundle(folder: Path) -> tuple[Bundle, NetworkFiles]:
    def present(name: str) -> Path:
        if not (folder / name).is_file():
            raise UserError(f"{folder} is no bundle: it has no {name}. Give the whole folder.")
        return folder / name

    bundle = Bundle.read(present(DESCRIPTION_FILE))
    names = INT8_FILES if bundle.precision == "int8" else (ONNX_FILE,)
    files = {name: present(name).read_bytes() for name in names}
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != bundle.digests.get(name):
            raise UserError(f"{folder / name} is damaged, or belongs to another bundle.")
    return bundle, files
