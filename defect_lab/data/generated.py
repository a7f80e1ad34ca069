"""Steel-like images with four kinds of defect, for demos, tests and benchmarks."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from joblib import cpu_count
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import tqdm

from defect_lab.data.archive import build_once
from defect_lab.data.settings import Generation
from defect_lab.files import digest_of
from defect_lab.ops.boxes import Floats
from defect_lab.seeds import derive_seed

_DRAWING_REVISION = 1


def _scratch(rng: Generator, x: Floats, y: Floats) -> Floats:
    """A bright, slightly bent line from corner to corner."""
    path = x * rng.choice([-1, 1]) + rng.uniform(-0.3, 0.3) * (1 - x**2)
    return np.exp(-(((y - path) / 0.14) ** 2))


def _stain(rng: Generator, x: Floats, y: Floats) -> NDArray[np.floating]:
    """A dark blot with a wavy edge."""
    edge = 0.95 + 0.08 * np.sin(rng.integers(3, 7) * np.arctan2(y, x) + rng.uniform(0, 6))
    return -np.clip((edge - np.hypot(x, y)) * 8, 0, 1)


def _pitting(rng: Generator, x: Floats, y: Floats) -> Floats:
    """A patch of bright and dark specks."""
    specks = rng.choice(np.array([-1, 1], np.float32), size=(9, 9))
    return cv2.resize(specks, (x.size, y.size), interpolation=cv2.INTER_NEAREST).astype(np.float32)


def _dent(rng: Generator, x: Floats, y: Floats) -> Floats:
    """A bright ring."""
    return np.exp(-(((np.hypot(x, y) - 0.85) / rng.uniform(0.1, 0.18)) ** 2))


_DEFECTS: dict[str, Callable[[Generator, Floats, Floats], Floats]] = {
    "dent": _dent,
    "pitting": _pitting,
    "scratch": _scratch,
    "stain": _stain,
}


def generated(settings: Generation, cache: Path) -> Path:
    """A folder of JPEG images and one COCO file."""
    key = digest_of([_DRAWING_REVISION, settings.model_dump()])[:24]
    return build_once(cache / "generated" / key, lambda folder: _draw_all(settings, folder))


def _draw_all(settings: Generation, folder: Path) -> None:
    names = [f"generated_{number:07}.jpg" for number in range(settings.count)]
    pool = ThreadPoolExecutor(cpu_count())
    try:
        drawn = pool.map(lambda n: _draw(settings, n, folder / names[n]), range(settings.count))
        progress = tqdm(drawn, "Drawing images", settings.count, False, delay=1, disable=None)
        annotations = [annotation for image in progress for annotation in image]
    finally:
        pool.shutdown(cancel_futures=True)
    labels = {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(names)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(_DEFECTS)],
        "annotations": annotations,
    }
    (folder / "labels.json").write_text(json.dumps(labels))


def _draw(settings: Generation, number: int, path: Path) -> list[dict[str, Any]]:
    rng = np.random.default_rng(derive_seed(settings.seed, "generated", number))
    frame = np.array([settings.width, settings.height])
    steel = _steel(rng, settings.width, settings.height)
    taken = np.zeros(steel.shape, bool)
    annotations = []
    for _ in range(0 if rng.random() < settings.defect_free_share else rng.integers(1, 4)):
        kind = int(rng.integers(len(_DEFECTS)))
        size = np.minimum(settings.defect_size * rng.uniform(0.6, 1.4, 2), frame).astype(int)
        left, top = rng.integers(0, frame - size + 1).tolist()
        width, height = size.tolist()
        area = np.s_[top : top + height, left : left + width]
        if taken[area].any():
            continue
        taken[area] = True
        x, y = (np.linspace(-1, 1, side, dtype=np.float32) for side in size)
        steel[area] += rng.uniform(35, 70) * list(_DEFECTS.values())[kind](rng, x, y[:, None])
        box = [left, top, width, height]
        annotations.append({"image_id": number, "category_id": kind, "bbox": box})
    path.write_bytes(cv2.imencode(".jpg", steel.clip(0, 255).astype(np.uint8))[1].tobytes())
    return annotations


def _steel(rng: Generator, width: int, height: int) -> Floats:
    """Uneven lighting, streaks along the rolling direction, and grain."""
    steel = rng.random((height, width), np.float32) * 12 + np.float32(rng.uniform(90, 150))
    for shape, depth in (((3, 3), 10), ((height // 24 + 2, width // 3), 4)):
        noise = depth * rng.standard_normal(shape, np.float32)
        steel += cv2.resize(noise, (width, height))
    return steel
