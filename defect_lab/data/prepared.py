"""Images decoded and resized once, in a cache file that parallel jobs share."""

import hashlib
import os
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
from filelock import FileLock

from defect_lab.data.dataset import Dataset, Part, Sample
from defect_lab.data.images import decode
from defect_lab.errors import UserError
from defect_lab.files import atomic_write, digest_of, remove_partial_files
from defect_lab.ops.preprocessing import Pixels, Preprocessing, eight_bit, rescale_boxes

_CACHE_FORMAT = 1


class PreparedImages:
    """One part of a data set at the network's resolution.

    The file holds each image's pixels and then one byte per image, its channel count. Images are
    read on demand, so memory does not grow with the set: the system's file cache does the rest.
    """

    def __init__(
        self,
        dataset: Dataset,
        part: Part,
        preprocessing: Preprocessing,
        cache: Path,
        threads: int = 1,
    ) -> None:
        self.samples, self.preprocessing = dataset.part(part), preprocessing
        self.sizes = [preprocessing.resized(sample.size) for sample in self.samples]
        self.extent = preprocessing.extent(sample.size for sample in self.samples)
        self.truth = [dataset.objects(sample) for sample in self.samples]
        self.objects = [
            truth._replace(boxes=rescale_boxes(truth.boxes, sample.size, size))
            for truth, sample, size in zip(self.truth, self.samples, self.sizes, strict=True)
        ]
        content = [sample.digest for sample in self.samples]
        key = digest_of([_CACHE_FORMAT, asdict(preprocessing), dataset.white_level, content])
        path = cache / "pixels" / key[:24] / "pixels"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name("lock")):
            if not path.exists():
                _write(path, dataset, self.samples, preprocessing, threads)

        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)
        self._channels = os.pread(self._file, len(self), path.stat().st_size - len(self))
        self.channels = max(self._channels)
        lengths = np.prod(self.sizes, axis=1) * np.array(list(self._channels))
        self._offsets = (np.cumsum(lengths) - lengths).tolist()

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Pixels:
        return self.rows(index, 0, self.sizes[index][1])

    def rows(self, index: int, top: int, bottom: int) -> Pixels:
        pixels = np.empty((bottom - top, self.sizes[index][0], self._channels[index]), np.uint8)
        start = self._offsets[index] + top * pixels.strides[0]
        if os.preadv(self._file, [pixels.data], start) != pixels.size:
            raise UserError("The image cache is cut off. Delete the workspace's `cache` folder.")
        return pixels


def read_sample(dataset: Dataset, sample: Sample) -> Pixels:
    try:
        data = (dataset.root / sample.file).read_bytes()
    except FileNotFoundError:
        data = b""
    if hashlib.sha256(data).hexdigest() != sample.digest:
        raise UserError(f"{sample.file} has changed since it was read. Run the command again.")
    return eight_bit(decode(data, sample.file).values, dataset.white_level)


def _write(
    path: Path,
    dataset: Dataset,
    samples: Sequence[Sample],
    preprocessing: Preprocessing,
    threads: int,
) -> None:
    remove_partial_files(path.parent)
    channels = bytearray()
    with ThreadPoolExecutor(threads) as pool, atomic_write(path) as file:
        # A few at a time, or a slow disk would let decoded images pile up.
        for pixels in pool.map(
            lambda sample: preprocessing(read_sample(dataset, sample)),
            samples,
            buffersize=8 * threads,
        ):
            file.write(pixels.tobytes())
            channels.append(pixels.shape[2])
        file.write(channels)
