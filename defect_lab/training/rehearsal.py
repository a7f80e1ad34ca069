"""Tries a model before it trains: does it run, how fast, and in how much memory?"""

import time

import numpy as np
import torch
from torch import Tensor, nn

from defect_lab.data.batches import pad_targets
from defect_lab.errors import UserError
from defect_lab.evaluation.hardware import autocast
from defect_lab.models.detector import Detector
from defect_lab.ops.boxes import Objects, Size
from defect_lab.runs.building import build_loss
from defect_lab.runs.spec import RunSpec

_PIXELS = {"cpu": 8 * 256 * 256, "cuda": 8 * 640 * 640}
_LONG_STEP_SECONDS = 2.0
_PROCESS_BYTES = 2**30
# Weights, gradients, two optimiser moments, the average, the best weights and their checkpoint.
_COPIES_OF_WEIGHTS = 12
_ALLOCATOR_SLACK = 1.5


def check_inference(detector: Detector, canvas: Size) -> None:
    pixels = next(detector.parameters()).new_zeros(1, canvas[1], canvas[0], 3).permute(0, 3, 1, 2)
    deployed, without_output = detector.deployed(), []

    def note_missing_output(module: nn.Module, inputs: object, output: object) -> None:
        if output is None:
            without_output.append(type(module).__name__)

    try:
        with torch.no_grad(), nn.modules.module.register_module_forward_hook(note_missing_output):
            deployed.detect(pixels)
    except Exception:
        # It is the next layer that fails, and its message does not name the cause.
        if without_output:
            raise UserError(f"{without_output[-1]}.forward returns nothing.") from None
        raise


def rehearse_training(
    spec: RunSpec, detector: Detector, canvas: Size, precision: str
) -> tuple[float, int]:
    """Seconds per image, and bytes of host memory for a batch, scaled up from a few images."""
    device, recipe = next(detector.parameters()).device, spec.recipe
    count = min(max(_PIXELS[device.type] // (canvas[0] * canvas[1]), 2), max(recipe.batch_size, 2))
    pixels = torch.rand(count, canvas[1], canvas[0], 3, device=device).permute(0, 3, 1, 2)
    box = np.array([[*canvas, *canvas]], np.float32) * np.float32(0.25)
    box[:, 2:] *= 2
    targets = pad_targets([Objects(box, np.zeros(1, np.int64))] * count, device)
    loss = build_loss(spec.network, detector, recipe.image_size)
    kept: dict[int, int] = {}

    def keep(tensor: Tensor) -> Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    for _ in range(2):
        kept.clear()
        start = time.perf_counter()
        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            with autocast(precision, device):
                outputs = detector(pixels)
            total = torch.stack(list(loss(outputs, targets).values())).sum()
        total.backward()
        if device.type == "cuda":
            torch.cuda.synchronize()
        seconds = time.perf_counter() - start
        if device.type == "cpu" and seconds > _LONG_STEP_SECONDS:
            break
    weights = sum(parameter.nbytes for parameter in detector.parameters())
    activations = max(sum(kept.values()) - weights, 0) * recipe.batch_size / count
    on_host = _ALLOCATOR_SLACK * activations * (device.type == "cpu")
    return seconds / count, int(_PROCESS_BYTES + _COPIES_OF_WEIGHTS * weights + on_host)
