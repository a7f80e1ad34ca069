"""The labels of a batch, and what a loss makes of them."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from defect_lab.models.detector import RawOutputs

_ELEMENTS_AT_ONCE = 2**23


class Targets(NamedTuple):
    """Boxes padded to a common count G, so that assignment needs no loop over images."""

    boxes: Tensor
    """(N, G, 4) xyxy pixels."""
    labels: Tensor
    """(N, G) class indices."""
    valid: Tensor
    """(N, G), false for padding."""

    def select(self, images: slice) -> Targets:
        return Targets(self.boxes[images], self.labels[images], self.valid[images])


LossTerms = dict[str, Tensor]
"""Weighted terms by name. Their sum times the batch size is what the recipe differentiates."""

Loss = Callable[[RawOutputs, Targets], LossTerms]


def assign_in_chunks(
    assign: Callable[[slice], tuple[Tensor, Tensor]], images: int, pairs_per_image: int
) -> tuple[Tensor, Tensor]:
    """Runs an assignment on a few images at a time, since crowded ones have millions of pairs."""
    step = max(1, _ELEMENTS_AT_ONCE // pairs_per_image)
    parts = [assign(slice(start, start + step)) for start in range(0, images, step)]
    first, second = zip(*parts, strict=True)
    return torch.cat(first), torch.cat(second)


def gather_rows(values: Tensor, index: Tensor) -> Tensor:
    """`values[n, index[n, k]]`: (N, A, C) and (N, K) to (N, K, C)."""
    return values.gather(1, index[..., None].expand(-1, -1, values.shape[2]))
