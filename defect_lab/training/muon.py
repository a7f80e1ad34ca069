"""Muon ("An optimizer for hidden layers in neural networks", Jordan et al., 2024) for convolutions.

`torch.optim.Muon` takes matrices alone, one at a time and in bfloat16, which is slow on most CPUs.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
# Gives an orthogonal update the usual size of AdamW's, so that one learning rate serves both.
_UPDATE_SIZE = 0.2


class Muon(torch.optim.AdamW):
    """AdamW, except that groups marked `orthogonal` step along their orthogonalised momentum."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        loss = None
        if closure is not None:
            with torch.enable_grad():
                loss = closure()
        for group in self.param_groups:
            if group.get("orthogonal"):
                self._orthogonal_step(group)
        super().step()
        return loss

    def _orthogonal_step(self, group: dict[str, Any]) -> None:
        rate, momentum = group["lr"], group["betas"][0]
        by_shape = defaultdict(list)
        for weight in group["params"]:
            by_shape[weight.shape].append(weight)
        for shape, weights in by_shape.items():
            gradients = torch.stack([_take_gradient(weight).flatten(1) for weight in weights])
            # One buffer serves all weights of a shape. It is filed under the first of them.
            state = self.state[weights[0]]
            if not state:
                # AdamW expects a step count in every state that it loads.
                state.update(velocity=torch.zeros_like(gradients), step=torch.zeros(()))
            state["velocity"].lerp_(gradients, 1 - momentum)
            updates = orthogonalise(gradients.lerp_(state["velocity"], momentum)).float()
            size = rate * _UPDATE_SIZE * max(updates.shape[1:]) ** 0.5
            torch._foreach_mul_(weights, 1 - rate * group["weight_decay"])
            torch._foreach_add_(weights, updates.view(-1, *shape).unbind(), alpha=-size)


def _take_gradient(weight: Tensor) -> Tensor:
    """Leaves the weight without a gradient, so that AdamW passes over it."""
    gradient, weight.grad = weight.grad, None
    return torch.zeros_like(weight) if gradient is None else gradient


def orthogonalise(matrices: Tensor) -> Tensor:
    """Moves every singular value of (N, rows, columns) matrices near to one."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return (x.mT if tall else x).contiguous()
