"""Predicts on every frame of a source, and draws what it finds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from defect_lab.deploy.drawing import annotated
from defect_lab.deploy.frames import Frame, Source
from defect_lab.deploy.parallel import map_in_chunks
from defect_lab.deploy.predictor import Defect, Predictor
from defect_lab.errors import UserError
from defect_lab.ops.boxes import Size
from defect_lab.ops.preprocessing import Pixels, size_of
from defect_lab.settings import Annotate

Status = Literal["defective", "defect_free", "unreadable"]


class Inspected(NamedTuple):
    file: str
    frame: int | None
    size: Size | None = None
    defects: list[Defect] | None = None
    """None, and not empty, for an image that was never seen."""
    problem: str | None = None

    @property
    def status(self) -> Status:
        if self.defects is None:
            return "unreadable"
        return "defective" if self.defects else "defect_free"


def inspect_all(
    predictor: Predictor, source: Source, annotate: Annotate, pictures: Path
) -> Iterator[Inspected]:
    """In order. Each thread decodes, detects and draws its own frames."""
    threads = min(predictor.threads, source.count or predictor.threads)

    def work(frames: list[Frame]) -> list[Inspected]:
        contents = list(map(read, frames))
        images = [content for content in contents if not isinstance(content, Inspected)]
        found = map(predictor.defects, predictor.detect(images, callers=threads))
        return [
            content if isinstance(content, Inspected) else finish(frame, content, next(found))
            for frame, content in zip(frames, contents, strict=True)
        ]

    def read(frame: Frame) -> Pixels | Inspected:
        try:
            return predictor.pixels(frame.read())
        except UserError as error:
            return Inspected(frame.file, frame.number, problem=str(error))

    def finish(frame: Frame, image: Pixels, defects: list[Defect]) -> Inspected:
        if annotate == "all" or (annotate == "defective" and defects):
            suffix, content = annotated(image, defects, predictor.model.classes)
            # The old extension stays, so that a.png and a.jpg keep apart.
            name = frame.file if frame.number is None else f"{frame.file}/{frame.number:07}"
            picture = pictures / f"{name}{suffix}"
            picture.parent.mkdir(parents=True, exist_ok=True)
            picture.write_bytes(content)
        return Inspected(frame.file, frame.number, size_of(image), defects)

    return map_in_chunks(work, source, Frame.likely_bytes, threads)
