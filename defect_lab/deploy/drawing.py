"""Draws defects on their image."""

from collections.abc import Sequence

import cv2
import numpy as np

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
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_LONGEST_JPEG_SIDE = 65500


def annotated(
    image: Pixels, defects: Sequence[Defect], classes: Sequence[str]
) -> tuple[str, bytes]:
    """The extension and the content of an image file."""
    canvas = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.shape[2] == 1 else cv2.COLOR_RGB2BGR)
    height, width, _ = image.shape
    line = max(round(min(height, width) / 400), 1)
    for label, score, box in reversed(defects):
        colour, text = _COLOURS[classes.index(label) % len(_COLOURS)], f"{label} {score:.2f}"
        x1, y1, x2, y2 = np.rint(box).astype(int).tolist()
        cv2.rectangle(canvas, (x1, y1), (x2 - 1, y2 - 1), colour, line)
        (length, rise), drop = cv2.getTextSize(text, _FONT, 0.35 * line, 1)
        left, top = max(min(x1, width - length), 0), max(y1 - rise - drop, 0)
        cv2.rectangle(canvas, (left, top), (left + length, top + rise + drop), colour, cv2.FILLED)
        cv2.putText(canvas, text, (left, top + rise), _FONT, 0.35 * line, (0, 0, 0), 1, cv2.LINE_AA)
    suffix = ".jpg" if max(height, width) <= _LONGEST_JPEG_SIDE else ".png"
    return suffix, cv2.imencode(suffix, canvas)[1].tobytes()
