"""Parameter counts and floating-point operations."""

import copy

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from defect_lab.evaluation.figures import Cost
from defect_lab.models.detector import Detector
from defect_lab.ops.boxes import Size

# Four multiply-adds per output, the convention that reproduces the published baselines.
_BATCH_NORM_FLOPS = 8


def measure_cost(detector: Detector, size: Size, tiles: int = 1) -> Cost:
    """For a frame of `tiles` inputs of this `size`."""
    trained = copy.deepcopy(detector).eval().requires_grad_(False)
    deployed = detector.deployed()
    return Cost(
        params=_parameters(trained),
        gflops=tiles * _gflops(trained, size),
        deployed_params=_parameters(deployed),
        deployed_gflops=tiles * _gflops(deployed, size),
        input_size=size,
    )


def _parameters(detector: Detector) -> int:
    return sum(parameter.numel() for parameter in detector.parameters())


def _gflops(detector: Detector, size: Size) -> float:
    """Convolutions, matrix products and batch norm, for one image."""
    normalised: list[int] = []

    def count(module: nn.Module, inputs: object, output: Tensor) -> None:
        normalised.append(output.numel())

    for module in detector.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.register_forward_hook(count)
    image = next(detector.parameters()).new_zeros(1, size[1], size[0], 3).permute(0, 3, 1, 2)
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        detector(image)
    return (counter.get_total_flops() + _BATCH_NORM_FLOPS * sum(normalised)) / 1e9
