"""Six trainings: one study of ours, against a loop over the peer's command."""

import numpy as np

from benchmarks.bench import Bench, print_table
from benchmarks.trainings import score_peer, train_peer

_SEEDS = 6
_SIZE = 128
_EPOCHS = 4
# The peer's defaults are for long runs. Left on, they would cost it most of a short run's accuracy.
_SHORT_RUN = "mosaic=0", "scale=0.15", "translate=0.06", "flipud=0.5", "nbs=16", "warmup_epochs=1"


def run(bench: Bench) -> None:
    """The network, image size and batch are the same. Each tool has its own optimiser."""
    settings = "model=yolov8n.yaml", f"epochs={_EPOCHS}", *_SHORT_RUN
    loop = [
        train_peer(bench, f"loop{n}", *settings, f"seed={n}", size=_SIZE) for n in range(_SEEDS)
    ]
    scores = [score_peer(bench, training, _SIZE).model_dump() for training in loop]
    peer_seconds = sum(training.seconds for training in loop)
    results = [("Ultralytics", _EPOCHS, peer_seconds, scores)]
    row = "model=yolov8n", "model.width=1", f"recipe.image_size={_SIZE}", "recipe.validate_every=1"
    for epochs in (_EPOCHS, _EPOCHS // 2):
        sweep = f"recipe.epochs={epochs}", f"seed=range({_SEEDS})"
        done = bench.ours("train", *row, *sweep, *bench.data)
        results.append(("defect-lab", epochs, done.seconds, [c["val"] for c in done.json["cells"]]))
    print_table(
        f"{_SEEDS} trainings of YOLOv8n at {_SIZE} px. Scores are means on validation",
        ["Tool", "Epochs", "Seconds", "mAP50", "mAP50:95", "Time ratio"],
        [
            (tool, epochs, seconds, *means, peer_seconds / seconds)
            for tool, epochs, seconds, own in results
            for means in [100 * np.mean([(s["map50"], s["map50_95"]) for s in own], axis=0)]
        ],
    )
