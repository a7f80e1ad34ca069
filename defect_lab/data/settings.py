"""The `data` group of the config."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    PositiveFloat,
    field_serializer,
    field_validator,
    model_validator,
)

from defect_lab.settings import Fraction, Settings
from defect_lab.text import redact

FormatName = Literal["voc", "yolo", "coco", "labelme", "cvat"]


class Download(Settings):
    """A zip archive. Only files in folders of these names are taken from it."""

    url: str
    folders: tuple[str, ...]

    @field_serializer("url")
    def _without_password(self, url: str) -> str:
        return redact(url)


class Generation(Settings):
    count: int = Field(ge=3, le=1_000_000)
    width: int = Field(ge=32, le=16384)
    height: int = Field(ge=32, le=16384)
    defect_size: float = Field(ge=6)
    """The typical length of a defect, in pixels."""
    defect_free_share: float = Field(ge=0, lt=1)
    seed: int


class DataSettings(Settings):
    """`conf/data/common.yaml` explains each key."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str
    title: str | None = None
    root: Path | None = None
    download: Download | None = None
    generate: Generation | None = None
    digest: str | None = None
    where_to_get: str | None = None

    format: FormatName | None = None
    labels: str | None = None
    names: Path | None = None
    rename: dict[str, str] = Field(default_factory=dict)
    classes: tuple[str, ...] | None = None
    unlabelled: Literal["leave_out", "defect_free"] = "leave_out"
    size_mismatch: Literal["leave_out", "rescale", "ignore"] = "leave_out"
    most_damage: Fraction = 0.05

    split: Path | None = None
    benchmark_split: Path | None = None
    resplit: bool = False
    shares: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (7, 2, 1)
    split_seed: int = 0
    group_pattern: str | None = None
    copies: Literal["similar", "exact"] = "similar"
    folds: int | None = Field(default=None, ge=2)
    fold: int = Field(default=0, ge=0)

    @field_validator("root", "names", "split", "benchmark_split")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @field_validator("group_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"not a regular expression ({error})") from None
        return pattern

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fold >= (self.folds or 1):
            raise ValueError("data.fold counts from 0 and must be below data.folds")
        if self.split and (self.folds or self.resplit):
            raise ValueError("data.split fixes the split, so leave out data.folds and data.resplit")
        if self.generate and self.root:
            raise ValueError("generated images have no data.root; for a folder, pass data=custom")
        return self

    @property
    def display_name(self) -> str:
        return self.title or (self.root.name if self.root else self.name)
