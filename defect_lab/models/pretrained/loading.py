"""Puts a checkpoint's tensors into a detector, by name."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from defect_lab.models.anchor_head import ImplicitPredictor
from defect_lab.models.detector import Detector
from defect_lab.models.pretrained.official_names import LAYOUTS, own_name


class Loaded(NamedTuple):
    share: float
    """Of the detector's parameters."""
    reshaped: list[str]
    """Layers that the checkpoint has in another shape, and that so start anew."""


def in_own_names(tensors: Mapping[str, Tensor], detector: Detector) -> dict[str, Tensor]:
    """By whichever of the family's released layouts fits best. A run's weights need none."""
    readings = [dict(tensors)]
    if translate := getattr(getattr(detector, "backbone", None), "in_own_names", None):
        readings.append({f"backbone.{name}": value for name, value in translate(tensors).items()})
    for layout in LAYOUTS.get(type(detector).__name__, ()):
        renamed = {own_name(layout, key): tensor for key, tensor in tensors.items()}
        if "head.anchors" in renamed and len(renamed["head.anchors"]) == len(detector.head.strides):
            # Released anchors are in cells.
            strides = torch.tensor(detector.head.strides).view(-1, 1, 1)
            renamed["head.anchors"] = renamed["head.anchors"].float() * strides
        readings.append(renamed)
    return max(readings, key=lambda reading: len(fitting(reading, detector)))


def fitting(tensors: Mapping[str, Tensor], detector: Detector) -> dict[str, Tensor]:
    shapes = {name: tensor.shape for name, tensor in detector.state_dict().items()}
    return {name: tensor for name, tensor in tensors.items() if shapes.get(name) == tensor.shape}


def load(tensors: Mapping[str, Tensor], detector: Detector) -> Loaded:
    taken = fitting(tensors, detector)
    for name, module in detector.named_modules():
        # Some released heads have their implicit vectors folded into the convolution.
        is_folded = f"{name}.conv.weight" in taken and f"{name}.shift" not in tensors
        if isinstance(module, ImplicitPredictor) and is_folded:
            taken[f"{name}.shift"] = torch.zeros_like(module.shift)
            taken[f"{name}.scale"] = torch.ones_like(module.scale)
    detector.load_state_dict(taken, strict=False)
    sizes = {name: p.numel() for name, p in detector.named_parameters() if p.requires_grad}
    layers = (name.rpartition(".")[0] for name in sizes if name in tensors and name not in taken)
    share = sum(size for name, size in sizes.items() if name in taken) / sum(sizes.values())
    return Loaded(share, list(dict.fromkeys(layers)))
