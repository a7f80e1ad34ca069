"""Seconds per epoch with the same network, image size, batch and kinds of augmentation."""

from functools import cache

from benchmarks.bench import Bench, print_table
from benchmarks.trainings import IMAGE_SIZE, ON_GPU, PRECISION, Training, train_ours, train_peer

_EPOCHS = {"yolov8n": 4, "yolov9c": 3 if ON_GPU else 1}
# Ultralytics' YOLOv9c has no auxiliary branch.
_CHANGES = {"yolov9c": ["+model.auxiliary=false"]}


@cache
def ours(bench: Bench, network: str, size: int, precision: str) -> Training:
    row = f"model={network}", "scale=paper", *_CHANGES.get(network, ())
    recipe = "recipe=like_peer", f"recipe.epochs={_EPOCHS[network]}", f"recipe.image_size={size}"
    # A run's identity leaves out its precision, so each precision takes a seed of its own.
    own = f"trainer.precision={precision}", f"seed={len(precision)}"
    return train_ours(bench, *row, *recipe, *own, f"trainer.cuda_graphs={ON_GPU}")[0]


@cache
def peer(bench: Bench, network: str, size: int) -> Training:
    arguments = f"model={network}.yaml", f"epochs={_EPOCHS[network]}", "close_mosaic=0"
    return train_peer(bench, f"{network}_{size}", *arguments, size=size)


def run(bench: Bench, network: str) -> None:
    sizes, precisions = [IMAGE_SIZE], [PRECISION]
    if ON_GPU:
        sizes.append(640)
    elif PRECISION != "float32":
        # The peer mixes precisions on GPUs alone.
        precisions.append("float32")
    print_table(
        f"{network}: seconds per epoch, validation included",
        ["Pixels", "Our precision", "Ultralytics", "defect-lab", "Ratio"],
        [
            (size, precision, theirs, own, theirs / own)
            for size in sizes
            for theirs in [peer(bench, network, size).epoch_seconds]
            for precision in precisions
            for own in [ours(bench, network, size, precision).epoch_seconds]
        ],
    )
