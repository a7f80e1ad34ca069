"""The test images on which two rows differ most."""

from collections.abc import Sequence

import numpy as np

from defect_lab.data.dataset import Box
from defect_lab.evaluation.matching import above, confusion
from defect_lab.ops.boxes import Detections, Integers
from defect_lab.reporting.document import Example, Gallery
from defect_lab.reporting.results import Table
from defect_lab.reporting.thumbnails import thumbnail
from defect_lab.studies.cells import Cell

_EACH_WAY = 3


def confusions(table: Table, cell: Cell) -> Integers:
    """One matrix per test image, at the score threshold that validation chose."""
    pairs = zip(table.predictions(cell).truth, _kept(table, cell), strict=True)
    return np.array([confusion(*pair, len(cell.dataset.classes)) for pair in pairs])


def gallery(table: Table, cells: Sequence[Cell]) -> Gallery:
    """As many images in the one's favour as in the other's, so that the choice flatters neither."""
    dataset, counts = cells[0].dataset, (confusions(table, cell) for cell in cells)
    first, second = (own.sum(axis=(1, 2)) - own.trace(axis1=1, axis2=2) for own in counts)
    order = np.argsort(second - first, kind="stable")
    chosen = [index for index in order[:_EACH_WAY] if second[index] < first[index]]
    chosen += [index for index in order[::-1][:_EACH_WAY] if second[index] > first[index]]
    samples, found, examples = dataset.part("test"), [_kept(table, cell) for cell in cells], []
    for index in chosen:
        sample = samples[index]
        panels: list[tuple[str, Sequence[Box]]] = [(f"Labels of {sample.file}", sample.boxes)]
        for cell, own in zip(cells, found, strict=True):
            boxes = zip(own[index].labels, own[index].boxes.tolist(), strict=True)
            panels.append((cell.record.row, [Box(dataset.classes[n], *box) for n, box in boxes]))
        examples.append(Example(sample.size, thumbnail(dataset, sample), panels))
    return Gallery(
        f"Where they differ most, with seed {cells[0].spec.seed}", dataset.classes, examples
    )


def _kept(table: Table, cell: Cell) -> list[Detections]:
    threshold = cell.run.metrics(cell.record.evaluation)["val"].threshold
    return [above(image, threshold) for image in table.predictions(cell).found]
