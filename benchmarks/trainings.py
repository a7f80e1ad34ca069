"""One training by either tool, scored by defect-lab's evaluator."""

import json
import shutil
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import cpu_count

from benchmarks.bench import Bench
from defect_lab.data.dataset import PARTS
from defect_lab.evaluation.figures import Metrics
from defect_lab.evaluation.hardware import choose_device, choose_precision
from defect_lab.evaluation.scoring import score
from defect_lab.ops.boxes import Detections
from defect_lab.runs.workspace import Workspace

IMAGE_SIZE = 224
_DEVICE = choose_device("auto")
ON_GPU, PRECISION = _DEVICE.type == "cuda", choose_precision("auto", _DEVICE)


class Training(NamedTuple):
    seconds: float
    """The whole command's."""
    epoch_seconds: float
    """Validation included."""
    model: str
    """A run's id, or the peer's checkpoint."""


def train_ours(bench: Bench, *arguments: object) -> tuple[Training, Metrics]:
    done = bench.ours("train", *arguments, *bench.data)
    history = Workspace(bench.workspace).run(done.json["run"]).history()
    start = history.epochs[0].ended_at - history.epochs[0].seconds
    epoch = _typical_epoch([epoch.ended_at - start for epoch in history.epochs])
    return Training(done.seconds, epoch, done.json["run"]), Metrics(**done.json["val"])


def train_peer(bench: Bench, name: str, *arguments: object, size: int = IMAGE_SIZE) -> Training:
    best_settings = "cache=ram", "plots=False", "deterministic=False", f"workers={cpu_count()}"
    # It refuses bfloat16 on a CPU.
    mixed = ["amp=bf16"] * (ON_GPU and PRECISION == "bfloat16")
    common = _common(bench, name, size)
    done = bench.peer("train", *common, "batch=16", *best_settings, *mixed, *arguments)
    folder = bench.folder / "peer" / name
    ends = pd.read_csv(folder / "results.csv")["time"]
    return Training(done.seconds, _typical_epoch(list(ends)), str(folder / "weights/best.pt"))


def score_peer(bench: Bench, training: Training) -> Metrics:
    """On validation, from the boxes that its own `val` gives."""
    name, dataset = f"{Path(training.model).parents[1].name}_val", bench.dataset
    bench.peer("val", f"model={training.model}", *_common(bench, name), "save_json", "plots=False")
    file, rows = bench.folder / "peer" / name / "predictions.json", defaultdict(list)
    for box in json.loads(file.read_bytes()) if file.exists() else ():
        x, y, width, height = box["bbox"]
        row = x, y, x + width, y + height, box["category_id"] - 1, box["score"]
        rows[box["file_name"]].append(row)
    samples, found = dataset.part("val"), []
    for sample in samples:
        own = np.array(rows[Path(sample.file).name], np.float32).reshape(-1, 6)
        found.append(Detections(own[:, :4], own[:, 4].astype(np.int64), own[:, 5]))
    return score([dataset.objects(sample) for sample in samples], found, dataset.classes)


@cache
def peer_data(bench: Bench) -> Path:
    """The same images, boxes and split, in YOLO's format."""
    dataset, root = bench.dataset, bench.folder / "yolo"
    for sample in dataset.samples:
        image = root / "images" / sample.part / Path(sample.file).name
        label = root / "labels" / sample.part / f"{image.stem}.txt"
        for file in (image, label):
            file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(dataset.root / sample.file, image)
        boxes, labels = dataset.objects(sample)
        low, high = boxes[:, :2] / sample.size, boxes[:, 2:] / sample.size
        np.savetxt(label, np.column_stack([labels, (low + high) / 2, high - low]), "%g")
    parts = {part: f"images/{part}" for part in PARTS}
    file = root / "data.yaml"
    file.write_text(json.dumps({"path": str(root), **parts, "names": dataset.classes}))
    return file


def _typical_epoch(ends: list[float]) -> float:
    """The median from one epoch's end to the next, which takes in the checkpoint too."""
    return float(np.median(np.diff(ends))) if len(ends) > 1 else ends[0]


def _common(bench: Bench, name: str, size: int = IMAGE_SIZE) -> list[str]:
    place = f"project={bench.folder / 'peer'}", f"name={name}"
    return [f"data={peer_data(bench)}", f"imgsz={size}", *place]
