"""Finds defects in images that are given as arrays."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from defect_lab.deploy.bundle import Model
from defect_lab.deploy.parallel import map_in_chunks
from defect_lab.deploy.runtimes import Engine
from defect_lab.errors import UnreadableImage, UserError
from defect_lab.evaluation.matching import above
from defect_lab.ops.boxes import Detections
from defect_lab.ops.detection import Forward
from defect_lab.ops.preprocessing import Pixels, eight_bit, size_of
from defect_lab.ops.tiling import PARTNER_SCORE_SHARE

Image = NDArray[np.uint8 | np.uint16]
"""(height, width) or (height, width, 1) for grey, (height, width, 3) for RGB."""

_FOURTEEN_BITS, _SIXTEEN_BITS = 2**14 - 1, 2**16 - 1


class Defect(NamedTuple):
    label: str
    score: float
    box: tuple[float, float, float, float]
    """x1, y1, x2, y2, in pixels of the image that was given."""


class Predictor:
    """Comes from `open_bundle` or `open_run`. Threads may share one.

    `threshold` replaces every class's own. `white_level` is the value of white in 16-bit images.
    """

    def __init__(
        self,
        model: Model,
        engine: Engine,
        threshold: float | None = None,
        white_level: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.model, self.threads, self._white_level = model, threads or cpu_count(), white_level
        self.thresholds = {
            name: model.thresholds[name] if threshold is None else threshold
            for name in model.classes
        }
        self._thresholds = np.array(list(self.thresholds.values()), np.float32)
        self._engine, self._forwards = engine, dict[int, Forward]()
        self._lock = threading.Lock()
        # Boxes this weak can change none that is kept, so suppression need not look at them.
        pipeline, weakest = model.pipeline, 0.999 * min(self.thresholds.values())
        weakest *= PARTNER_SCORE_SHARE if pipeline.preprocessing.tiling else 1
        floor = max(weakest, pipeline.suppression.score_floor)
        self._pipeline = replace(
            pipeline, suppression=replace(pipeline.suppression, score_floor=floor)
        )

    def predict(self, image: Image) -> list[Defect]:
        """One image's defects, best first, with all threads working on it."""
        return self.defects(self.detect([self.pixels(image)])[0])

    def predict_each(self, images: Iterable[Image]) -> Iterator[list[Defect]]:
        """In order, with the threads working on different images. It reads only a little ahead."""
        # Copied, since a camera's driver may fill one buffer again and again.
        found = self.detect_each(self.pixels(image).copy() for image in images)
        return map(self.defects, found)

    def detect_each(self, images: Iterable[Pixels]) -> Iterator[Detections]:
        def work(chunk: list[Pixels]) -> list[Detections]:
            return self.detect(chunk, callers=self.threads)

        return map_in_chunks(work, images, lambda image: image.nbytes, self.threads)

    def detect(self, images: Sequence[Pixels], callers: int = 1) -> list[Detections]:
        """Above the thresholds. `callers` threads share the cores."""
        with self._lock:
            if callers not in self._forwards:
                self._forwards[callers] = self._engine(callers, max(self.threads // callers, 1))
        resized = [self._pipeline.preprocessing(image) for image in images]
        found = self._pipeline.detect(self._forwards[callers], resized, list(map(size_of, images)))
        return [above(own, self._thresholds[own.labels]) for own in found]

    def defects(self, found: Detections) -> list[Defect]:
        rows = zip(*(column.tolist() for column in found), strict=True)
        return [Defect(self.model.classes[label], score, tuple(box)) for box, label, score in rows]

    def pixels(self, image: Image) -> Pixels:
        """Checks an image, and brings it to 8 bits."""
        if not isinstance(image, np.ndarray) or image.dtype not in (np.uint8, np.uint16):
            kind = getattr(image, "dtype", type(image).__name__)
            raise UserError(f"An image must be a NumPy array of uint8 or uint16, not {kind}.")
        if not (image.size and image.ndim in (2, 3) and image.shape[2:] in ((), (1,), (3,))):
            raise UserError(
                f"An image must be (height, width) or (height, width, 3), not {image.shape}."
            )
        white = self._white(int(image.max())) if image.dtype == np.uint16 else 255
        return eight_bit(np.atleast_3d(np.ascontiguousarray(image)), white)

    def _white(self, peak: int) -> int:
        """A wrong guess would turn the image white or black, and so make it look defect-free."""
        trained = self.model.white_level
        if self._white_level is None and peak > _FOURTEEN_BITS:
            return _SIXTEEN_BITS
        white = self._white_level or (trained if trained > 255 else 0)
        if not white or peak > white:
            raise UnreadableImage(
                f"16-bit values up to {peak}, of unknown range; give the camera's white, such as "
                "white_level=4095"
            )
        return white
