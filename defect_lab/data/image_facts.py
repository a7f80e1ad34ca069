"""What the audit needs to know of each image, found once per file."""

import hashlib
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import cpu_count
from pydantic import ConfigDict, TypeAdapter, ValidationError
from tqdm import tqdm

from defect_lab.data.copies import signature
from defect_lab.data.images import decode
from defect_lab.errors import UnreadableImage
from defect_lab.files import atomic_write, digest_of
from defect_lab.ops.boxes import Size

_CACHE_FORMAT = 1
# A file this fresh could change again without its time stamps moving.
_SETTLING_NS = 2 * 10**9


class ImageFacts(NamedTuple):
    problem: str = ""
    """Why the image cannot be read, if so."""
    digest: str = ""
    size: Size = (0, 0)
    orientation: int = 1
    peak: int = 0
    """The highest value of a 16-bit image; zero for an 8-bit one."""
    signature: bytes = b""


_Cache = TypeAdapter(
    dict[str, tuple[str, ImageFacts]],
    config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"),
)


def inspect_images(root: Path, files: Sequence[str], cache: Path) -> dict[str, ImageFacts]:
    """Decodes the files that are new, or whose size, inode, or change times have moved."""
    store = cache / "facts" / f"{digest_of([_CACHE_FORMAT, str(root)])[:24]}.json"
    try:
        known = _Cache.validate_json(store.read_bytes())
    except FileNotFoundError, ValidationError:
        known = {}
    stamps = {file: _stamp(root / file) for file in files}
    stale = [file for file in files if not stamps[file] or known.get(file, "?")[0] != stamps[file]]
    if stale:
        pool = ThreadPoolExecutor(cpu_count())
        try:
            results = pool.map(lambda file: _inspect(root, file), stale)
            progress = tqdm(results, "Reading images", len(stale), False, delay=1, disable=None)
            for file, facts in zip(stale, progress, strict=True):
                known[file] = stamps[file], facts
        finally:
            pool.shutdown(cancel_futures=True)
        with atomic_write(store) as out:
            out.write(_Cache.dump_json({file: known[file] for file in files}))
    return {file: known[file][1] for file in files}


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLING_NS:
        return ""
    return f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"


def _inspect(root: Path, file: str) -> ImageFacts:
    try:
        data = (root / file).read_bytes()
        values, orientation = decode(data, file)
    except OSError as error:
        return ImageFacts(problem=error.strerror or str(error))
    except UnreadableImage as error:
        return ImageFacts(problem=str(error))
    return ImageFacts(
        digest=hashlib.sha256(data).hexdigest(),
        size=(values.shape[1], values.shape[0]),
        orientation=orientation,
        peak=int(values.max()) if values.dtype == np.uint16 else 0,
        signature=signature(values),
    )
