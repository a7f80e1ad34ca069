"""From a decoded image to network input, and from network boxes back to the image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from defect_lab.ops.boxes import Floats, Rectangle, Size, clip
from defect_lab.ops.tiling import Tiling, cut

Pixels = NDArray[np.uint8]
"""(height, width, channels), with one channel for grey and three for RGB."""

PADDING_GREY = 114
_STANDARD_DEVIATION = 32
# Without a floor, the sensor noise of a blank image would be stretched into texture.
_LEAST_DEVIATION = 2.0


@dataclass(frozen=True)
class Preprocessing:
    """Resizes the longer side to `image_size`, keeping the aspect. With `tiling`, a tile's side.

    `standardise` gives every image the same mean and contrast, which removes the lighting.
    """

    image_size: int
    standardise: bool = False
    tiling: Tiling | None = None

    def original_side(self, size: Size) -> int:
        """The length in an image of this size that becomes `image_size`."""
        return min(max(size), self.tiling.size) if self.tiling else max(size)

    def resized(self, size: Size) -> Size:
        scale = self.image_size / self.original_side(size)
        return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))

    def tiles(self, resized: Size) -> list[Rectangle]:
        """The parts of a resized image that the network sees, one at a time."""
        if self.tiling is None:
            return [(0, 0, *resized)]
        return cut(resized, self.image_size, self.tiling.overlap)

    def tile_counts(self, sizes: Iterable[Size]) -> list[int]:
        """For images of these original sizes."""
        return [len(self.tiles(self.resized(size))) for size in sizes]

    def extent(self, sizes: Iterable[Size]) -> Size:
        """The smallest size that holds each tile of these images, once resized."""
        widths, heights = zip(*map(self.resized, set(sizes)), strict=True)
        return min(max(widths), self.image_size), min(max(heights), self.image_size)

    def __call__(self, image: Pixels) -> Pixels:
        height, width, channels = image.shape
        size = self.resized((width, height))
        method = cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR
        pixels = cv2.resize(image, size, interpolation=method).reshape(size[1], size[0], channels)
        if not self.standardise:
            return pixels.astype(np.uint8, copy=False)
        mean, deviation = (value.item() for value in cv2.meanStdDev(pixels.reshape(size[1], -1)))
        gain = _STANDARD_DEVIATION / max(deviation, _LEAST_DEVIATION)
        table = np.clip(np.rint((np.arange(256) - mean) * gain + PADDING_GREY), 0, 255)
        return (
            cv2.LUT(pixels, table.astype(np.uint8))
            .astype(np.uint8, copy=False)
            .reshape(pixels.shape)
        )


def size_of(image: Pixels) -> Size:
    return image.shape[1], image.shape[0]


def padded(size: Size, stride: int) -> Size:
    """The smallest size that holds `size` and that `stride` divides."""
    return -(-size[0] // stride) * stride, -(-size[1] // stride) * stride


def pad_and_stack(images: Sequence[Pixels], size: Size) -> Pixels:
    """(N, height, width, 3), with each image at the top left of a grey canvas."""
    batch = np.full((len(images), size[1], size[0], 3), PADDING_GREY, np.uint8)
    for canvas, image in zip(batch, images, strict=True):
        # NumPy would broadcast one channel to three a pixel at a time.
        rgb = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.shape[2] == 1 else image
        canvas[: image.shape[0], : image.shape[1]] = rgb
    return batch


def rescale_boxes(boxes: Floats, source: Size, target: Size) -> Floats:
    """Moves (n, 4) boxes from an image of size `source` to the same image at size `target`."""
    scale = np.array([target[0] / source[0], target[1] / source[1]] * 2, np.float32)
    return clip(boxes * scale, 0, 0, *target)


def eight_bit(values: NDArray[np.uint8 | np.uint16], white: int) -> Pixels:
    if values.dtype == np.uint16:
        values = np.atleast_3d(cv2.convertScaleAbs(values, alpha=255 / white))
    return values.astype(np.uint8, copy=False)
