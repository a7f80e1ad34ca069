"""From resized images to their detections. Evaluation, prediction and bundles all run this."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from defect_lab.ops.boxes import Detections, Floats, Size
from defect_lab.ops.preprocessing import (
    Pixels,
    Preprocessing,
    pad_and_stack,
    padded,
    rescale_boxes,
    size_of,
)
from defect_lab.ops.suppression import Suppression
from defect_lab.ops.tiling import join

Forward = Callable[[Pixels], tuple[Floats, Floats]]
"""From (N, H, W, 3) RGB bytes to boxes (N, A, 4) and scores (N, A, classes), not suppressed."""

_IMAGES_PER_BATCH = 64


class Batching(NamedTuple):
    """How the work is cut up, which changes no result."""

    pixels: int = 8 * 640 * 640
    map: Callable[..., Iterator[Any]] = map
    """Runs what comes before and after the network. With a pool's `map`, the three overlap."""


ONE_BY_ONE = Batching()


@dataclass(frozen=True)
class Pipeline:
    """All that surrounds a network whose input sides must be multiples of `stride`."""

    stride: int
    preprocessing: Preprocessing
    suppression: Suppression

    def detect(
        self,
        forward: Forward,
        images: Sequence[Pixels],
        original_sizes: Sequence[Size],
        batching: Batching = ONE_BY_ONE,
    ) -> list[Detections]:
        """`images` have been through `preprocessing`. Boxes are in the original images' pixels."""
        tiles = [self.preprocessing.tiles(size_of(image)) for image in images]
        views = [
            image[top:bottom, left:right]
            for image, own in zip(images, tiles, strict=True)
            for left, top, right, bottom in own
        ]
        batches = self.batches([size_of(view) for view in views], batching)
        stacks = batching.map(self._stack, ([views[i] for i in batch] for batch in batches))
        suppressed = batching.map(lambda raw: self.suppression(*raw), map(forward, stacks))
        by_view: dict[int, Detections] = {}
        for batch, of_batch in zip(batches, suppressed, strict=True):
            by_view.update(zip(batch, of_batch, strict=True))
        in_order, results = (by_view[index] for index in range(len(views))), []
        for image, own, size in zip(images, tiles, original_sizes, strict=True):
            found = join([next(in_order) for _ in own], own, self.suppression.max_detections)
            results.append(found._replace(boxes=rescale_boxes(found.boxes, size_of(image), size)))
        return results

    def batches(self, sizes: Sequence[Size], batching: Batching = ONE_BY_ONE) -> list[list[int]]:
        """Indices of images that pad to one size, so that no result depends on its company."""
        by_canvas = defaultdict(list)
        for index, size in enumerate(sizes):
            by_canvas[padded(size, self.stride)].append(index)
        batches = []
        for (width, height), indices in by_canvas.items():
            step = min(max(batching.pixels // (width * height), 1), _IMAGES_PER_BATCH)
            batches += [indices[start : start + step] for start in range(0, len(indices), step)]
        return batches

    def _stack(self, views: Sequence[Pixels]) -> Pixels:
        return pad_and_stack(views, padded(size_of(views[0]), self.stride))
