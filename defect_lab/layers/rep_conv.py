"""RepConv, from "RepVGG: Making VGG-style ConvNets Great Again" (Ding et al., 2021)."""

import copy
from collections import OrderedDict

from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

from defect_lab.layers.conv import ConvNormAct, batch_norm


class RepConv(nn.Module):
    """Parallel convolutions of two `sizes` that fold into one.

    `identity` adds a third branch, a batch norm of the input, where the shapes allow it. A
    `stride` needs the second size to be 1.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        stride: int = 1,
        groups: int = 1,
        sizes: tuple[int, int] = (3, 1),
        identity: bool = False,
    ) -> None:
        super().__init__()
        self.stride, self.margin = stride, (sizes[0] - sizes[1]) // 2
        self.dense = ConvNormAct(in_channels, out_channels, sizes[0], stride, groups, nn.Identity)
        # It reads every `stride`th pixel in place of striding: on AVX2, torch 2.13 corrupts memory
        # in the backward pass of a strided channels-last 1×1 with three input channels.
        self.pointwise = ConvNormAct(in_channels, out_channels, sizes[1], 1, groups, nn.Identity)
        has_identity = identity and (in_channels, stride) == (out_channels, 1)
        self.identity = batch_norm(in_channels) if has_identity else None
        self.act = nn.SiLU()

    def forward(self, x: Tensor) -> Tensor:
        y = self.dense(x) + self.pointwise(
            x if self.stride == 1 else x[..., :: self.stride, :: self.stride]
        )
        return self.act(y if self.identity is None else y + self.identity(x))

    def fold(self) -> nn.Module:
        conv, smaller = self.dense.folded_conv(), [self.pointwise.folded_conv()]
        if self.identity is not None:
            passing = copy.deepcopy(self.pointwise.conv)
            nn.init.dirac_(passing.weight, passing.groups)
            smaller.append(fuse_conv_bn_eval(passing, self.identity))
        for branch in smaller:
            assert conv.bias is not None
            assert branch.bias is not None
            conv.weight = nn.Parameter(conv.weight + F.pad(branch.weight, [self.margin] * 4))
            conv.bias = nn.Parameter(conv.bias + branch.bias)
        return nn.Sequential(OrderedDict(conv=conv, act=self.act))
