"""The geometry of augmentation: which part of which image goes where."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from defect_lab.ops import boxes as box_ops
from defect_lab.ops.boxes import Objects, Rectangle, Size
from defect_lab.settings import Fraction, Settings

_LEAST_SIDE = 2
_LEAST_VISIBLE_SHARE = 0.1
_GROWING_SHARE_OF_EPOCHS = 0.8


class Augmentation(Settings):
    """Probabilities and ranges. Each default turns its augmentation off."""

    mosaic: Fraction = 0.0
    nine_tile_share: Fraction = 0.0
    last_epochs_without_mosaic: NonNegativeInt = 0
    mixup: Fraction = 0.0
    least_zoom: PositiveFloat = 1.0
    most_zoom: PositiveFloat = 1.0
    shift: Fraction = 0.0
    horizontal_flip: Fraction = 0.0
    vertical_flip: Fraction = 0.0
    hue: Fraction = 0.0
    saturation: Fraction = 0.0
    value: Fraction = 0.0
    first_size_share: float = Field(default=1.0, gt=0, le=1)
    """Of the image size. From it, batches grow to the full size."""
    most_box_aspect: float | None = Field(default=None, gt=1)

    @model_validator(mode="after")
    def _zoom_is_a_range(self) -> Self:
        if self.least_zoom > self.most_zoom:
            raise ValueError("least_zoom is above most_zoom")
        return self

    def size_share(self, epoch: int, epochs: int) -> float:
        first = self.first_size_share
        return min(first + (1 - first) * epoch / (_GROWING_SHARE_OF_EPOCHS * epochs), 1)


class Tile(NamedTuple):
    """The `source` rectangle of an image, stretched over the `target` rectangle of the canvas."""

    image: int
    source: Rectangle
    target: Rectangle


def draw_scene(
    rng: np.random.Generator,
    image: int,
    mosaic: bool,
    sizes: Sequence[Size],
    canvas: Size,
    settings: Augmentation,
) -> list[Tile]:
    """Lays out `image`, alone or in a mosaic with random others, then zooms, shifts and crops."""
    extent = np.array(canvas, float)
    if not mosaic:
        corners = [(image, -np.array(sizes[image]) / 2)]
    elif rng.random() < settings.nine_tile_share:
        corners = _grid(rng, image, sizes, extent, columns=3)
    else:
        corners = _grid(rng, image, sizes, extent, columns=2)

    zoom = rng.uniform(settings.least_zoom, settings.most_zoom)
    origin = extent * (0.5 + rng.uniform(-settings.shift, settings.shift, 2))
    # A mosaic lies on a sheet of twice the canvas's size, and ends at that sheet's edges.
    low, high = np.maximum(origin - zoom * extent, 0), np.minimum(origin + zoom * extent, extent)
    tiles = []
    for index, corner in corners:
        start = origin + zoom * corner
        end = start + zoom * np.array(sizes[index])
        visible = np.stack([np.maximum(start, low), np.minimum(end, high)])
        source, target = np.rint((visible - start) / zoom), np.rint(visible)
        if (source[1] > source[0]).all() and (target[1] > target[0]).all():
            tiles.append(Tile(index, _rectangle(source), _rectangle(target)))
    return tiles


def _grid(
    rng: np.random.Generator, image: int, sizes: Sequence[Size], extent: np.ndarray, columns: int
) -> list[tuple[int, np.ndarray]]:
    """Top-left corners of a square of images that meet near the middle of the sheet."""
    images = rng.permutation([image, *rng.integers(len(sizes), size=columns**2 - 1)])
    cell = np.max([sizes[index] for index in images], axis=0)
    joint = extent * rng.uniform(-0.5, 0.5, 2) - cell * (columns - 2) / 2
    corners = []
    for place, index in enumerate(images):
        position = np.array([place % columns, place // columns])
        offset = np.where(position == 0, -np.array(sizes[index]), (position - 1) * cell)
        corners.append((int(index), joint + offset))
    return corners


def _rectangle(corners: np.ndarray) -> Rectangle:
    left, top, right, bottom = (int(value) for value in corners.flat)
    return left, top, right, bottom


def place_objects(tile: Tile, objects: Objects, most_aspect: float | None) -> Objects:
    """The tile's objects on the canvas, without those that the crop or zoom has ruined."""
    source, target = (np.array(side, np.float32).reshape(2, 2) for side in tile[1:])
    scale = (target[1] - target[0]) / (source[1] - source[0])
    whole = ((objects.boxes.reshape(-1, 2, 2) - source[0]) * scale + target[0]).reshape(-1, 4)
    boxes = box_ops.clip(whole, *tile.target)
    sides = box_ops.sizes(boxes)
    kept = sides.min(axis=1) >= _LEAST_SIDE
    kept &= sides.prod(axis=1) >= _LEAST_VISIBLE_SHARE * box_ops.sizes(whole).prod(axis=1)
    if most_aspect is not None:
        kept &= sides.max(axis=1) <= most_aspect * sides.min(axis=1)
    return Objects(boxes[kept], objects.labels[kept])
