"""Cell coordinates of a feature map."""

import torch
from torch import Tensor


def cell_indices(height: int, width: int, device: torch.device) -> Tensor:
    """(height × width, 2) float x, y of every cell, row by row."""
    xs = torch.arange(width, device=device, dtype=torch.float32)
    ys = torch.arange(height, device=device, dtype=torch.float32)
    return torch.stack(torch.meshgrid(xs, ys, indexing="xy"), dim=-1).flatten(0, 1)
