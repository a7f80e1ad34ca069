"""Draws defects on their image."""

import shutil
import subprocess
from collections.abc import Sequence
from functools import cache, lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from defect_lab.deploy.predictor import Defect
from defect_lab.ops.preprocessing import Pixels

# Okabe and Ito's colours, which stay apart for colour-blind readers. Blue, green, red.
_COLOURS = (
    (0, 159, 230),
    (233, 180, 86),
    (115, 158, 0),
    (66, 228, 240),
    (167, 121, 204),
    (0, 94, 213),
    (178, 114, 0),
)
_LONGEST_JPEG_SIDE = 65500


def annotated(
    image: Pixels, defects: Sequence[Defect], classes: Sequence[str]
) -> tuple[str, bytes]:
    """The extension and the content of an image file."""
    canvas = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.shape[2] == 1 else cv2.COLOR_RGB2BGR)
    height, width, _ = image.shape
    line, tags = max(round(min(height, width) / 400), 1), []
    for label, score, box in reversed(defects):
        number, (x1, y1, x2, y2) = classes.index(label), np.rint(box).astype(int).tolist()
        cv2.rectangle(canvas, (x1, y1), (x2 - 1, y2 - 1), _colour(number), line)
        tags.append((_tag(label, number, f"{score:.2f}", 11 * line)[:height, :width], x1, y1))
    for tag, x, y in tags:
        left, top = min(x, width - tag.shape[1]), max(y - len(tag), 0)
        canvas[top : top + len(tag), left : left + tag.shape[1]] = tag
    suffix = ".jpg" if max(height, width) <= _LONGEST_JPEG_SIDE else ".png"
    return suffix, cv2.imencode(suffix, canvas)[1].tobytes()


def _colour(number: int) -> tuple[int, int, int]:
    return _COLOURS[number % len(_COLOURS)]


@lru_cache(2048)
def _tag(label: str, number: int, score: str, size: int) -> Pixels:
    """A name that no font can show gives way to its place in the list of classes."""
    file = None if label.isascii() else _font_file(label)
    font = ImageFont.truetype(file, size) if file else ImageFont.load_default(size)
    text = f"{label if file or label.isascii() else f'class {number + 1}'} {score}"
    tag = Image.new("RGB", (int(font.getlength(text)) + 3, size * 4 // 3), _colour(number))
    ImageDraw.Draw(tag).text((1, 0), text, "black", font)
    return np.asarray(tag)


@cache
def _font_file(text: str) -> str | None:
    """An installed font that has all of these characters, and digits."""
    if not shutil.which("fc-list"):
        return None
    characters = " ".join(f"{ord(character):x}" for character in text + "0.")
    query = ["fc-list", "--format=%{file}\n", f":charset={characters}:scalable=true:weight=80"]
    return min(subprocess.check_output(query, text=True).splitlines(), default=None)
