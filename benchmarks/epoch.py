"""Seconds per epoch with the same network, image size, batch and kinds of augmentation."""

from functools import cache

from benchmarks.bench import Bench, print_table
from benchmarks.trainings import Training, train_ours, train_peer
from defect_lab.evaluation.hardware import choose_device, choose_precision

_NETWORKS = {
    "yolov8n": (4, ()),
    # Ultralytics' YOLOv9c has no auxiliary branch.
    "yolov9c": (1, ("+model.auxiliary=false",)),
}


@cache
def ours(bench: Bench, network: str, precision: str) -> Training:
    epochs, changes = _NETWORKS[network]
    row = f"model={network}", "scale=paper", "recipe=like_peer", f"recipe.epochs={epochs}", *changes
    # A run's identity leaves out its precision, so each precision takes a seed of its own.
    return train_ours(bench, *row, f"trainer.precision={precision}", f"seed={len(precision)}")[0]


@cache
def peer(bench: Bench, network: str) -> Training:
    epochs = f"epochs={_NETWORKS[network][0]}"
    return train_peer(bench, network, f"model={network}.yaml", epochs, "close_mosaic=0")


def run(bench: Bench, network: str) -> None:
    theirs = peer(bench, network).epoch_seconds
    precisions = dict.fromkeys([choose_precision("auto", choose_device("auto")), "float32"])
    print_table(
        f"{network}: seconds per epoch, validation included",
        ["Our precision", "Ultralytics", "defect-lab", "Ratio"],
        [
            (precision, theirs, own, theirs / own)
            for precision in precisions
            for own in [ours(bench, network, precision).epoch_seconds]
        ],
    )
