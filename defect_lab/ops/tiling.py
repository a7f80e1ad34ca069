"""Cuts a large frame into overlapping tiles, and joins their detections again."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from defect_lab.errors import UserError
from defect_lab.ops.boxes import Detections, Floats, Integers, Rectangle, Size, iou, sizes

PARTNER_SCORE_SHARE = 0.1
"""A piece with less than this share of a box's score does not reshape that box."""

_LEAST_AGREEMENT = 0.3


@dataclass(frozen=True)
class Tiling:
    """Square tiles of `size` original pixels. Neighbours share at least `overlap` of a side."""

    size: int
    overlap: float

    def __post_init__(self) -> None:
        if self.size < 32 or not 0.05 <= self.overlap <= 0.5:
            raise UserError(
                "recipe.tiling.size must be 32 or more, and its overlap within 0.05 to 0.5."
            )


def cut(frame: Size, side: int, overlap: float) -> list[Rectangle]:
    """The fewest evenly spread tiles that cover the frame, row by row. All have one size."""

    def spans(length: int) -> list[tuple[int, int]]:
        spare = max(length - side, 0)
        steps = -(-spare // int(side * (1 - overlap)))
        starts = (spare * step // max(steps, 1) for step in range(steps + 1))
        return [(start, start + length - spare) for start in starts]

    rows, columns = spans(frame[1]), spans(frame[0])
    return [(left, top, right, bottom) for (top, bottom), (left, right) in product(rows, columns)]


def join(found: list[Detections], tiles: list[Rectangle], most: int) -> Detections:
    """A frame's best `most` detections, from those of its tiles in the tiles' own pixels.

    Each tile answers for its core, which ends in the middle of each overlap. Boxes that cross
    there are pieces of one defect if they agree in the area that both of their tiles see.
    """
    if len(tiles) == 1:
        return found[0]
    owners = np.repeat(np.arange(len(tiles)), [len(own.scores) for own in found])
    grid = np.array(tiles, np.float32)
    boxes, labels, scores = (np.concatenate(column) for column in zip(*found, strict=True))
    windows, cores = grid[owners], _cores(grid)[owners]
    boxes = _within(boxes + windows[:, [0, 1, 0, 1]], windows)
    in_core = _within(boxes, cores)
    free, crosses = sizes(in_core).min(axis=1) > 0, (in_core != boxes).any(axis=1)

    def pieces_of(leader: int) -> list[int]:
        pieces, taken = [leader], owners == owners[leader]
        for piece in pieces:
            others = np.flatnonzero(free & ~taken & (labels == labels[leader]))
            shared = _within(windows[others], windows[piece])
            agreement = iou(_within(boxes[others], shared).T, _within(boxes[piece], shared).T)
            for other in _best_first(others[agreement >= _LEAST_AGREEMENT], scores):
                if not taken[other]:
                    free[other] = False
                    if scores[other] >= PARTNER_SCORE_SHARE * scores[leader]:
                        taken |= owners == owners[other]
                        pieces.append(other)
        return pieces

    leaders: list[int] = []
    for leader in _best_first(np.flatnonzero(free), scores):
        if free[leader] and len(leaders) < most:
            leaders.append(leader)
            free[leader] = False
            if crosses[leader]:
                pieces = pieces_of(leader)
                boxes[leader] = _outline(boxes[pieces], windows[pieces])
    return Detections(boxes[leaders], labels[leaders], scores[leaders])


def _cores(grid: Floats) -> Floats:
    cores = grid.copy()
    for axis in (0, 1):
        starts, place = np.unique(grid[:, axis], return_inverse=True)
        ends = np.unique(grid[:, axis + 2])
        seams = np.concatenate([starts[:1], (starts[1:] + ends[:-1]) / 2, ends[-1:]])
        cores[:, axis], cores[:, axis + 2] = seams[place], seams[place + 1]
    return cores


def _within(boxes: Floats, limits: Floats) -> Floats:
    return np.minimum(np.maximum(boxes, limits[..., [0, 1, 0, 1]]), limits[..., [2, 3, 2, 3]])


def _best_first(indices: Integers, scores: Floats) -> list[int]:
    return list(indices[np.argsort(-scores[indices], kind="stable")].tolist())


def _outline(pieces: Floats, windows: Floats) -> Floats:
    """Each side comes from the tiles that lie furthest towards it, since others may cut it off."""
    outwards = np.array([-1, -1, 1, 1], np.float32)
    is_furthest = windows * outwards == (windows * outwards).max(axis=0)
    return np.where(is_furthest, pieces * outwards, -np.inf).max(axis=0) * outwards
