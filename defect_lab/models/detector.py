"""What all detectors have in common."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn

from defect_lab.layers.folding import fold_all
from defect_lab.models.anchor_head import AnchorHead
from defect_lab.models.cell_head import CellHead

Head = AnchorHead | CellHead

RawOutputs = dict[str, list[Tensor]]
"""Each head's maps, finest first. `main` is the head that inference uses."""

AttentionFactory = Callable[[int], nn.Module]
"""Called with the channel count. The module keeps the shape of its input."""

BlockFactory = Callable[[int, int], nn.Module]
"""Called with the input and output channel counts."""

NeckFactory = Callable[[tuple[int, ...], float], nn.Module]
"""Called with the channel counts of P3 to P5 and the width. The module has `out_channels`."""


class Detector(nn.Module):
    """Maps images, (N, 3, H, W) RGB in 0–1, to `RawOutputs`.

    Children named `auxiliary` and `auxiliary_head` serve training alone.
    """

    head: Head

    @property
    def stride(self) -> int:
        """What both sides of an image must be multiples of."""
        return max(self.head.strides)

    def detect(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Float32 boxes (N, A, 4) as xyxy pixels and scores (N, A, classes), not yet suppressed."""
        maps = self(images)["main"]
        with torch.autocast(images.device.type, enabled=False):
            return self.head.decode([level.float() for level in maps])

    def deployed(self) -> Detector:
        """A copy for inference: norms and parallel branches folded, training-only parts gone."""
        twin = copy.deepcopy(self).eval()
        for name in ("auxiliary", "auxiliary_head"):
            if hasattr(twin, name):
                delattr(twin, name)
        with torch.no_grad():
            fold_all(twin)
        return channels_last(twin.eval().requires_grad_(False))


def channels_last(detector: Detector) -> Detector:
    """Moves 2-D convolutions alone, because `Module.to` fails on a block with 5-D weights."""
    for module in detector.modules():
        if isinstance(module, nn.Conv2d):
            module.weight.data = module.weight.data.to(memory_format=torch.channels_last)
    return detector


def scale_channels(channels: int, width: float) -> int:
    """`channels` times `width`, as a multiple of 8 so that blocks can split and group it."""
    return max(8, round(channels * width / 8) * 8)


def attention_or_identity(factory: AttentionFactory | None, channels: int) -> nn.Module:
    return nn.Identity() if factory is None else factory(channels)


def neck_channels(neck: nn.Module) -> tuple[int, ...]:
    channels = getattr(neck, "out_channels", None)
    if not isinstance(channels, tuple | list) or len(channels) != 3:
        raise TypeError(f"{type(neck).__name__} needs `out_channels`, a count for each of P3 to P5")
    return tuple(channels)
