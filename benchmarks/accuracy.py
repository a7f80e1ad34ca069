"""Time and validation accuracy of `model=compact`, against the peer's pretrained YOLOv5n."""

import numpy as np
import torch

from benchmarks.bench import Bench, print_table
from benchmarks.trainings import score_peer, train_ours, train_peer
from defect_lab.models.pretrained.reading import read_tensors
from defect_lab.runs.initial_weights import find_weights
from defect_lab.runs.workspace import Workspace
from defect_lab.studies.composition import Composer

_SEEDS = (0, 1, 2)
_PEER_EPOCHS = 30
_BEST = "model=compact", "recipe=compact_long", "model.backbone.name=convnext_pico.d1_in1k"


def run_long(bench: Bench) -> None:
    """It needs no peer."""
    _fetch_backbone(bench, *_BEST)
    done = bench.ours("train", *_BEST, *bench.data)
    print_table(
        f"{' '.join(_BEST)}, in {done.seconds:.0f} s",
        ["Part", "mAP50", "mAP50:95"],
        [(p, *(100 * done.json[p][m] for m in ("map50", "map50_95"))) for p in ("val", "test")],
    )


def _fetch_backbone(bench: Bench, *row: str) -> None:
    """So that no side's time includes a download."""
    find_weights(Composer(row).config.weights, Workspace(bench.workspace))


def run(bench: Bench) -> None:
    workspace = Workspace(bench.workspace)
    source = (
        bench.yolov5n or Composer(["model=yolov5n"]).values(["model=yolov5n"])["official_weights"]
    )
    released = workspace.weights_file(find_weights(str(source), workspace).digest)
    torch.save(read_tensors(released, "yolov5n.pt"), bench.folder / "tensors.pt")
    bench.peer("tensors.pt", "pretrained.pt", script="peer_weights.py")
    _fetch_backbone(bench, "model=compact")

    peer = train_peer(bench, "pretrained", "model=pretrained.pt", f"epochs={_PEER_EPOCHS}")
    results = {"Ultralytics YOLOv5n": (peer, score_peer(bench, peer))}
    for seed in _SEEDS:
        results[f"compact, seed {seed}"] = train_ours(bench, "model=compact", f"seed={seed}")
    lines = {
        name: (training.seconds, 100 * val.map50, 100 * val.map50_95)
        for name, (training, val) in results.items()
    }
    lines["compact, mean"] = tuple(np.mean(list(lines.values())[1:], axis=0))
    print_table(
        "Whole commands, one at a time. Scores are on validation",
        ["Training", "Seconds", "mAP50", "mAP50:95", "Time ratio"],
        [(name, *line, peer.seconds / line[0]) for name, line in lines.items()],
    )
