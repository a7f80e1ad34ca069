"""An exponential moving average of a detector."""

import copy
import math

import torch
from torch import Tensor, nn

from defect_lab.models.detector import Detector


class WeightAverage:
    """Averages weights and batch-norm statistics, with a decay that ramps up from zero.

    Lightning's own callback has no ramp, so a short run would end near its initial weights.
    """

    def __init__(self, live: Detector, decay: float, ramp_steps: float) -> None:
        self.decay, self.ramp_steps, self.updates = decay, ramp_steps, 0
        self.detector = copy.deepcopy(live).eval().requires_grad_(False)
        self.tensors, self._live_tensors = _float_tensors(self.detector), _float_tensors(live)

    def update(self) -> None:
        self.updates += 1
        decay = self.decay * (1 - math.exp(-self.updates / self.ramp_steps))
        torch._foreach_lerp_(self.tensors, self._live_tensors, 1 - decay)


def _float_tensors(module: nn.Module) -> list[Tensor]:
    """Each once, though a weight that layers share has several names."""
    distinct = dict.fromkeys(module.state_dict(keep_vars=True).values())
    return [tensor.detach() for tensor in distinct if tensor.is_floating_point()]
