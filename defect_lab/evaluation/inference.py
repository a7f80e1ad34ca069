"""Runs a deployed detector over prepared images."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from defect_lab.data.prepared import PreparedImages
from defect_lab.models.detector import Detector
from defect_lab.ops.boxes import Detections
from defect_lab.ops.preprocessing import Pixels, pad_and_stack, padded, rescale_boxes
from defect_lab.ops.suppression import Suppression

_PIXELS_PER_BATCH = 8 * 640 * 640
_IMAGES_PER_BATCH = 64


@torch.inference_mode()
def detect(detector: Detector, images: Sequence[Pixels], suppress: Suppression) -> list[Detections]:
    """One batch, whose images all pad to one size. Boxes are in the pixels of `images`."""
    height, width, _ = images[0].shape
    batch = pad_and_stack(images, padded((width, height), detector.stride))
    pixels = torch.from_numpy(batch).to(next(detector.parameters()).device)
    boxes, scores = detector.detect(pixels.permute(0, 3, 1, 2) / 255)
    return suppress(boxes.cpu().numpy(), scores.cpu().numpy())


def detect_all(
    detector: Detector, images: PreparedImages, suppress: Suppression, rank: int = 0, ranks: int = 1
) -> dict[int, Detections]:
    """This rank's share of the images, by index, with boxes in the original images' pixels.

    Ranks take whole batches, so each image is seen once, in the same company on any count of ranks.
    """
    found = {}
    for batch in _batches(images, detector.stride)[rank::ranks]:
        results = detect(detector, [images[index] for index in batch], suppress)
        for index, result in zip(batch, results, strict=True):
            boxes = rescale_boxes(result.boxes, images.sizes[index], images.samples[index].size)
            found[index] = result._replace(boxes=boxes)
    return dict(sorted(found.items()))


def _batches(images: PreparedImages, stride: int) -> list[list[int]]:
    by_canvas = defaultdict(list)
    for index, size in enumerate(images.sizes):
        by_canvas[padded(size, stride)].append(index)
    batches = []
    for (width, height), indices in by_canvas.items():
        step = min(max(_PIXELS_PER_BATCH // (width * height), 1), _IMAGES_PER_BATCH)
        batches += [indices[start : start + step] for start in range(0, len(indices), step)]
    return batches
