"""Augmented training batches, drawn on the device that trains."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from defect_lab.data.colour import scale_hsv
from defect_lab.data.scenes import Augmentation, Tile, draw_scene, place_objects
from defect_lab.data.views import Views
from defect_lab.losses.targets import Targets
from defect_lab.ops.boxes import Objects, Size
from defect_lab.ops.preprocessing import PADDING_GREY, padded, rescale_boxes
from defect_lab.seeds import derive_seed

_RESIDENT_MEMORY_SHARE = 0.05


class TrainingBatches:
    """A batch depends on the seed, the epoch and the step alone.

    So a resumed run sees the batches that it would have seen, and ranks split one global batch.
    """

    def __init__(
        self,
        images: Views,
        settings: Augmentation,
        batch_size: int,
        epochs: int,
        stride: int,
        seed: int,
    ) -> None:
        self.images, self.settings, self.batch_size, self.seed = images, settings, batch_size, seed
        self.mosaic_epochs = epochs - settings.last_epochs_without_mosaic
        self.canvas = padded(images.extent, stride)
        self._stride, self._epochs = stride, epochs
        self._resident: dict[int, Tensor] = {}
        self._resident_bytes = 0

    def __len__(self) -> int:
        return math.ceil(len(self.images) / self.batch_size)

    def draw(
        self, epoch: int, step: int, device: torch.device, rank: int = 0, ranks: int = 1
    ) -> tuple[Tensor, Targets]:
        """This rank's share of a batch: (N, 3, H, W) images in 0–1, and their targets."""
        order = self._rng("order", epoch).permutation(len(self.images))
        # The last batch wraps around, so that every batch has one shape.
        places = range(step * self.batch_size, (step + 1) * self.batch_size)[rank::ranks]
        shape = len(places), self.images.channels, self.canvas[1], self.canvas[0]
        pixels = torch.empty(shape, device=device)
        jitter = np.array([self.settings.hue, self.settings.saturation, self.settings.value])
        objects, gains = [], []
        for canvas, place in zip(pixels, places, strict=True):
            rng = self._rng("augmentation", epoch, place)
            objects.append(self._augment(rng, int(order[place % len(order)]), epoch, canvas))
            gains.append(1 + jitter * rng.uniform(-1, 1, 3))
        pixels /= 255
        if (size := self._size(epoch)) != self.canvas:
            pixels = F.interpolate(pixels, size[::-1], mode="bilinear", antialias=True)
            objects = [o._replace(boxes=rescale_boxes(o.boxes, self.canvas, size)) for o in objects]
        if jitter.any():
            pixels = scale_hsv(pixels, _upload(np.array(gains, np.float32), device))
        pixels = pixels.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
        return pixels, pad_targets(objects, device)

    def _size(self, epoch: int) -> Size:
        share = self.settings.size_share(epoch, self._epochs)
        columns, rows = (max(round(share * side / self._stride), 1) for side in self.canvas)
        return columns * self._stride, rows * self._stride

    def _rng(self, *stream: str | int) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.seed, *stream))

    def _augment(self, rng: np.random.Generator, image: int, epoch: int, canvas: Tensor) -> Objects:
        settings, sizes = self.settings, self.images.sizes
        mosaic = rng.random() < settings.mosaic and epoch < self.mosaic_epochs
        tiles = draw_scene(rng, image, mosaic, sizes, self.canvas, settings)
        self._paint(canvas, tiles)
        if rng.random() < settings.mixup and epoch < self.mosaic_epochs:
            other = int(rng.integers(len(sizes)))
            overlay = draw_scene(rng, other, mosaic, sizes, self.canvas, settings)
            canvas.lerp_(self._paint(torch.empty_like(canvas), overlay), rng.beta(8, 8))
            tiles += overlay

        placed = [
            place_objects(tile, self.images.objects[tile.image], settings.most_box_aspect)
            for tile in tiles
        ]
        boxes = np.concatenate([np.empty((0, 4), np.float32), *(part.boxes for part in placed)])
        labels = np.concatenate([np.empty(0, np.int64), *(part.labels for part in placed)])
        for axis, chance in enumerate((settings.horizontal_flip, settings.vertical_flip)):
            if rng.random() < chance:
                canvas.copy_(canvas.flip(2 - axis))
                boxes[:, [axis, axis + 2]] = self.canvas[axis] - boxes[:, [axis + 2, axis]]
        return Objects(boxes, labels)

    def _paint(self, canvas: Tensor, tiles: list[Tile]) -> Tensor:
        canvas.fill_(PADDING_GREY)
        for image, (x1, y1, x2, y2), (left, top, right, bottom) in tiles:
            crop = self._view(image, canvas.device)[y1:y2, x1:x2]
            crop = crop.permute(2, 0, 1)[None].float().contiguous()
            resized = F.interpolate(crop, (bottom - top, right - left), mode="bilinear")
            canvas[:, top:bottom, left:right] = resized[0]
        return canvas

    def _view(self, index: int, device: torch.device) -> Tensor:
        """Stays on the device while there is room, so that later epochs upload no pixels."""
        if (view := self._resident.get(index)) is None:
            view = _upload(self.images[index], device)
            if self._resident_bytes + view.nbytes <= _room_for_images(device):
                self._resident[index] = view
                self._resident_bytes += view.nbytes
        return view


@cache
def _room_for_images(device: torch.device) -> float:
    """On a CPU, the system's file cache holds them, once for all jobs."""
    if device.type != "cuda":
        return 0
    return _RESIDENT_MEMORY_SHARE * torch.cuda.get_device_properties(device).total_memory


def _upload(array: np.ndarray, device: torch.device) -> Tensor:
    """A blocking copy would wait for all that the GPU still has to do."""
    return torch.from_numpy(array).to(device, non_blocking=True)


def pad_targets(objects: list[Objects], device: torch.device) -> Targets:
    counts = np.array([len(labels) for _, labels in objects])
    valid = np.arange(max(counts.max(), 1)) < counts[:, None]
    # Padding is a unit square, whose aspect and overlaps are finite.
    boxes = np.tile(np.array([0, 0, 1, 1], np.float32), (*valid.shape, 1))
    labels = np.zeros(valid.shape, np.int64)
    boxes[valid], labels[valid] = (np.concatenate(column) for column in zip(*objects, strict=True))
    return Targets(*(_upload(array, device) for array in (boxes, labels, valid)))
