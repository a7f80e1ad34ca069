"""Runs a deployed detector over prepared images."""

from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import torch
from torch import Tensor, nn

from defect_lab.data.prepared import PreparedImages
from defect_lab.models.detector import Detector
from defect_lab.ops.boxes import Detections, Floats
from defect_lab.ops.detection import ONE_BY_ONE, Batching, Pipeline
from defect_lab.ops.preprocessing import Pixels
from defect_lab.ops.suppression import Suppression

_GPU_BYTES_PER_USUAL_BATCH = 10 * 2**30
_MOST_BATCHES_AT_ONCE = 8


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
    network, found = OnBytes(detector), dict[int, Detections]()
    batching, at_once = ONE_BY_ONE, 1
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        if network.device.type == "cuda":
            # Suppression takes one core far longer than the network takes a GPU.
            memory = torch.cuda.get_device_properties(network.device).total_memory
            room = batching.pixels * max(round(memory / _GPU_BYTES_PER_USUAL_BATCH), 1)
            batching, at_once = Batching(room, pool.map), _MOST_BATCHES_AT_ONCE
        own = pipeline.batches(images.sizes, batching)[rank::ranks]
        for batches in batched(own, at_once, strict=False):
            group = [index for batch in batches for index in batch]
            pixels, sizes = [images[i] for i in group], [images.samples[i].size for i in group]
            detections = pipeline.detect(network.on_arrays, pixels, sizes, batching)
            found.update(zip(group, detections, strict=True))
    return dict(sorted(found.items()))
