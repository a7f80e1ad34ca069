"""Runs a deployed detector over prepared images."""

import torch
from torch import Tensor, nn

from defect_lab.data.prepared import PreparedImages
from defect_lab.models.detector import Detector
from defect_lab.ops.boxes import Detections, Floats
from defect_lab.ops.detection import Pipeline
from defect_lab.ops.preprocessing import Pixels
from defect_lab.ops.suppression import Suppression


class OnBytes(nn.Module):
    """A deployed detector with the input that `ops.detection.Forward` describes."""

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector, self.device = detector, next(detector.parameters()).device

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.detector.detect(images.permute(0, 3, 1, 2).float() / 255)

    @torch.inference_mode()
    def on_arrays(self, images: Pixels) -> tuple[Floats, Floats]:
        boxes, scores = self(torch.from_numpy(images).to(self.device))
        return boxes.cpu().numpy(), scores.cpu().numpy()


def detect_all(
    detector: Detector, images: PreparedImages, suppress: Suppression, rank: int = 0, ranks: int = 1
) -> dict[int, Detections]:
    """This rank's share of the images, by index, with boxes in the original images' pixels.

    Ranks take whole batches, so each image is seen once, in the same company on any count of ranks.
    """
    pipeline = Pipeline(detector.stride, images.preprocessing, suppress)
    forward, found = OnBytes(detector).on_arrays, dict[int, Detections]()
    for batch in pipeline.batches(images.sizes)[rank::ranks]:
        pixels, sizes = [images[i] for i in batch], [images.samples[i].size for i in batch]
        found.update(zip(batch, pipeline.detect(forward, pixels, sizes), strict=True))
    return dict(sorted(found.items()))
