"""From resized images to their detections. Evaluation, prediction and bundles all run this."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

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

_PIXELS_PER_BATCH = 8 * 640 * 640
_IMAGES_PER_BATCH = 64


@dataclass(frozen=True)
class Pipeline:
    """All that surrounds a network whose input sides must be multiples of `stride`."""

    stride: int
    preprocessing: Preprocessing
    suppression: Suppression

    def detect(
        self, forward: Forward, images: Sequence[Pixels], original_sizes: Sequence[Size]
    ) -> list[Detections]:
        """`images` have been through `preprocessing`. Boxes are in the original images' pixels."""
        tiles = [self.preprocessing.tiles(size_of(image)) for image in images]
        views = [
            image[top:bottom, left:right]
            for image, own in zip(images, tiles, strict=True)
            for left, top, right, bottom in own
        ]
        by_view: dict[int, Detections] = {}
        for batch in self.batches([size_of(view) for view in views]):
            canvas = padded(size_of(views[batch[0]]), self.stride)
            outputs = forward(pad_and_stack([views[index] for index in batch], canvas))
            by_view.update(zip(batch, self.suppression(*outputs), strict=True))
        in_order, results = (by_view[index] for index in range(len(views))), []
        for image, own, size in zip(images, tiles, original_sizes, strict=True):
            found = join([next(in_order) for _ in own], own, self.suppression.max_detections)
            results.append(found._replace(boxes=rescale_boxes(found.boxes, size_of(image), size)))
        return results

    def batches(self, sizes: Sequence[Size]) -> list[list[int]]:
        """Indices of images that pad to one size, so that no result depends on its company."""
        by_canvas = defaultdict(list)
        for index, size in enumerate(sizes):
            by_canvas[padded(size, self.stride)].append(index)
        batches = []
        for (width, height), indices in by_canvas.items():
            step = min(max(_PIXELS_PER_BATCH // (width * height), 1), _IMAGES_PER_BATCH)
            batches += [indices[start : start + step] for start in range(0, len(indices), step)]
        return batches
