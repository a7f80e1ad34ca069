"""Adaptive average pooling that can be exported for any size of image."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F


def adaptive_average(x: Tensor, size: Sequence[int]) -> Tensor:
    """`adaptive_avg_pool2d`, whose own export would keep the windows of the traced size."""
    if not torch.compiler.is_exporting():
        return F.adaptive_avg_pool2d(x, (size[0], size[1]))
    return _means(x.shape[2], size[0], x) @ x @ _means(x.shape[3], size[1], x).T


def _means(length: int, count: int, like: Tensor) -> Tensor:
    """(count, length). Each row averages the places that its share of the length touches."""
    places = torch.arange(length, device=like.device)
    windows = torch.arange(count, device=like.device)[:, None]
    inside = ((places + 1) * count > windows * length) & (places * count < (windows + 1) * length)
    return inside.to(like.dtype) / inside.sum(dim=1, keepdim=True)
