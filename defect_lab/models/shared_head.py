"""A distribution head whose levels, boxes and classes all share one 3×3 convolution."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct
from defect_lab.models.distribution_head import BINS, BOX_CHANNELS, BinnedHead, class_prior

# Boxes start about three cells from centre to side. Even bins would start them at 7.5.
_PRIOR_SLOPE = -0.3


class SharedHead(BinnedHead):
    """Each level keeps its own norm and output, as in RTMDet (2022)."""

    def __init__(
        self, in_channels: Sequence[int], strides: Sequence[int], num_classes: int, image_size: int
    ) -> None:
        super().__init__(strides, num_classes)
        hidden, self._image_size = in_channels[0], image_size
        towers = [ConvNormAct(channels, hidden, 3) for channels in in_channels]
        for tower in towers:
            if tower.conv.in_channels == hidden:
                tower.conv = towers[0].conv
        self.towers = nn.ModuleList(towers)
        self.outputs = nn.ModuleList(
            nn.Conv2d(hidden, BOX_CHANNELS + num_classes, 1) for _ in strides
        )
        self.reset_parameters()

    @torch.no_grad()
    def reset_parameters(self) -> None:
        for output, stride in zip(self.outputs, self.strides, strict=True):
            bias = output.get_parameter("bias")
            bias[:BOX_CHANNELS] = _PRIOR_SLOPE * torch.arange(BINS).repeat(4)
            bias[BOX_CHANNELS:] = class_prior(self.num_classes, self._image_size / stride)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        levels = zip(self.towers, self.outputs, features, strict=True)
        return [output(tower(x)) for tower, output, x in levels]
