"""Decoding image files."""

import io
import warnings
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from defect_lab.data import limits
from defect_lab.errors import UnreadableImage, UserError

# The product has its own limit, and names the file when it applies.
Image.MAX_IMAGE_PIXELS = None
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")


class Decoded(NamedTuple):
    values: NDArray[np.uint8 | np.uint16]
    """(height, width, 1 or 3), upright, RGB. A colour file with grey content has one channel."""
    orientation: int
    """The EXIF orientation that was applied; 1 is none."""


def decode(data: bytes, name: str) -> Decoded:
    """Pillow reads the header. OpenCV decodes, because it keeps all 16 bits of colour files."""
    try:
        with warnings.catch_warnings(action="ignore"):
            header = Image.open(io.BytesIO(data), formats=_FORMATS)
            width, height = header.size
            if width * height > limits.PIXELS_PER_IMAGE:
                raise UserError(
                    f"{name} has {width}×{height} pixels, and the limit is "
                    f"{limits.PIXELS_PER_IMAGE:,}. Cut it into smaller images."
                )
            # Asking a PNG for absent EXIF data would decode all of it.
            has_exif = header.format != "PNG" or "exif" in header.info
            orientation = header.getexif().get(ExifTags.Base.Orientation, 1) if has_exif else 1
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        values = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except OSError, SyntaxError, ValueError, cv2.error:
        raise UnreadableImage("not a JPEG, PNG, BMP, TIFF or WebP image") from None
    if values is None:
        raise UnreadableImage("cut off or corrupt")
    if values.dtype not in (np.uint8, np.uint16):
        raise UnreadableImage(f"{values.dtype} pixels; save it with 8 or 16 unsigned bits")
    if values.ndim == 3:
        blue, green, red = cv2.split(values)[:3]
        is_grey = np.array_equal(blue, green) and np.array_equal(blue, red)
        values = blue if is_grey else cv2.merge([red, green, blue])
    return Decoded(np.atleast_3d(values), orientation if orientation in range(1, 9) else 1)


def page_count(data: bytes) -> int:
    """Of a file that `decode` has read, which gives the first page alone."""
    # The further images of a JPEG are a camera's previews.
    if data.startswith(b"\xff\xd8"):
        return 1
    try:
        return getattr(Image.open(io.BytesIO(data), formats=_FORMATS), "n_frames", 1)
    except OSError, SyntaxError, TypeError, ValueError:
        raise UnreadableImage("cut off or corrupt") from None


def white_level(peak: int) -> int:
    """The largest value of the smallest sensor depth that can give `peak`.

    Cameras store 10, 12 or 14 bits in 16-bit files, which would look black if scaled as 16.
    """
    return next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if peak < 2**bits)
