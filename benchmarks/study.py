"""Six trainings: one study of ours, against a loop over the peer's command."""

import numpy as np

from benchmarks.bench import Bench, print_table
from benchmarks.trainings import IMAGE_SIZE, score_peer, train_peer

_SEEDS = 6
_EPOCHS = 3
# The peer's defaults are for long runs. Left on, they would cost it most of a short run's accuracy.
_SHORT_RUN = "mosaic=0", "scale=0.15", "translate=0.06", "flipud=0.5", "nbs=16", "warmup_epochs=1"


def run(bench: Bench) -> None:
    """The network, image size, batch and epochs are the same. Each tool has its own optimiser."""
    settings = "model=yolov8n.yaml", f"epochs={_EPOCHS}", *_SHORT_RUN
    loop = [train_peer(bench, f"loop{n}", *settings, f"seed={n}") for n in range(_SEEDS)]
    peer_seconds = sum(training.seconds for training in loop)
    peer_scores = [score_peer(bench, training).model_dump() for training in loop]
    recipe = (
        f"recipe.image_size={IMAGE_SIZE}",
        f"recipe.epochs={_EPOCHS}",
        "recipe.validate_every=1",
    )
    sweep = "model=yolov8n", "model.width=1", *recipe, f"seed=range({_SEEDS})"
    done = bench.ours("train", *sweep, *bench.data)
    results = [
        ("Ultralytics", peer_seconds, peer_scores),
        ("defect-lab", done.seconds, [cell["val"] for cell in done.json["cells"]]),
    ]
    print_table(
        f"{_SEEDS} trainings of YOLOv8n for {_EPOCHS} epochs. Scores are means on validation",
        ["Tool", "Seconds", "mAP50", "mAP50:95", "Time ratio"],
        [
            (tool, seconds, *means, peer_seconds / seconds)
            for tool, seconds, own in results
            for means in [100 * np.mean([(s["map50"], s["map50_95"]) for s in own], axis=0)]
        ],
    )
