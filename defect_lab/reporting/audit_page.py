"""Writes a data set's audit: one page that needs no other file, and the split."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from defect_lab.data.dataset import PARTS, Dataset, Sample, box_counts
from defect_lab.data.split_file import format_split_file
from defect_lab.files import write_text
from defect_lab.reporting.formats.html import html_page
from defect_lab.reporting.index_page import write_index
from defect_lab.reporting.thumbnails import thumbnail

_SAMPLES_PER_CLASS = 2
_MOST_SAMPLES = 24
_BINS = 40
_OUTLINES = 300


def write_audit(dataset: Dataset, reports: Path) -> Path:
    folder = reports / "data" / (re.sub(r"[^\w\-]+", "_", dataset.title)[:80] or "data")
    page = html_page(
        "audit.html",
        dataset=dataset,
        parts=dataset.summary.images,
        totals=box_counts(dataset.samples),
        counts={part: box_counts(dataset.part(part)) for part in PARTS},
        samples=[(sample, thumbnail(dataset, sample)) for sample in _examples(dataset)],
        bins=_BINS,
        **_geometry(dataset),
    )
    write_text(folder / "split.csv", format_split_file(dataset.samples))
    write_text(folder / "index.html", page)
    write_index(reports)
    return folder / "index.html"


def _geometry(dataset: Dataset) -> dict[str, Any]:
    """Centres and sides are shares of their image's sides, as in EPSC-YOLO's figure 9."""
    boxes = [(box, sample.size) for sample in dataset.samples for box in sample.boxes]
    corners = np.array([box[1:] for box, _ in boxes]).reshape(-1, 2, 2)
    shares = corners / np.array([size for _, size in boxes]).reshape(-1, 1, 2)
    sides, pixels = shares[:, 1] - shares[:, 0], corners[:, 1] - corners[:, 0]
    labels = np.array([box.label for box, _ in boxes], object)
    step = max(len(boxes) // _OUTLINES, 1)
    return {
        "centres": _density(shares.mean(axis=1)),
        "sides": _density(sides),
        "outlines": list(zip(labels[::step], sides[::step].round(3).tolist(), strict=True)),
        "pixel_sides": {
            name: np.percentile(pixels[labels == name], [5, 50, 95], axis=0).T.round().astype(int)
            for name in set(labels)
        },
    }


def _density(points: np.ndarray) -> list[tuple[int, int, float]]:
    """Column, row and shade of each bin that holds a point."""
    counts = np.histogramdd(points, bins=_BINS, range=[(0, 1), (0, 1)])[0]
    shades = np.log1p(counts) / np.log1p(max(counts.max(), 1))
    return [(x, y, round(shades[x, y], 2)) for x, y in np.argwhere(counts).tolist()]


def _examples(dataset: Dataset) -> list[Sample]:
    """The same ones every time, and every class before any class again."""
    by_class: dict[str, list[Sample]] = {}
    for sample in sorted(dataset.samples, key=lambda sample: sample.digest):
        for name in sorted({box.label for box in sample.boxes}) or [""]:
            by_class.setdefault(name, []).append(sample)
    depth = max(_SAMPLES_PER_CLASS, _MOST_SAMPLES // 2 // max(len(by_class), 1))
    ranked = (own[rank] for rank in range(depth) for own in by_class.values() if rank < len(own))
    return list(dict.fromkeys(ranked))[:_MOST_SAMPLES]
