"""What a network trains on: whole prepared images, or their tiles."""

import numpy as np

from defect_lab.data.prepared import PreparedImages
from defect_lab.ops import boxes as box_ops
from defect_lab.ops.boxes import Objects, Rectangle
from defect_lab.ops.preprocessing import Pixels

_LEAST_VISIBLE_SHARE = 0.2


class Views:
    """Tiles without a defect are kept: they are what false alarms are unlearned from."""

    def __init__(self, images: PreparedImages) -> None:
        self._images, self.channels, self.extent = images, images.channels, images.extent
        self._places = [
            (index, tile)
            for index, size in enumerate(images.sizes)
            for tile in images.preprocessing.tiles(size)
        ]
        self.sizes = [
            (right - left, bottom - top) for _, (left, top, right, bottom) in self._places
        ]
        self.objects = [_seen_in(tile, images.objects[index]) for index, tile in self._places]

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, view: int) -> Pixels:
        index, (left, top, right, bottom) = self._places[view]
        return self._images.rows(index, top, bottom)[:, left:right]


def _seen_in(tile: Rectangle, objects: Objects) -> Objects:
    """Without slivers. A defect that is longer than the tile counts by how much it fills it."""
    boxes = box_ops.clip(objects.boxes, *tile)
    corners = np.array(tile, np.float32)
    most_visible = np.minimum(box_ops.sizes(objects.boxes), box_ops.sizes(corners))
    kept = (box_ops.sizes(boxes) >= _LEAST_VISIBLE_SHARE * most_visible).all(axis=1)
    return Objects((boxes - corners[[0, 1, 0, 1]])[kept], objects.labels[kept])
