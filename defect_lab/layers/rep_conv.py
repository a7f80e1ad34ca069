"""RepConv, from "RepVGG: Making VGG-style ConvNets Great Again" (Ding et al., 2021)."""

from collections import OrderedDict

from torch import Tensor, nn
from torch.nn import functional as F

from defect_lab.layers.conv import ConvNormAct


class RepConv(nn.Module):
    """Parallel 3×3 and 1×1 branches that fold into one convolution. No identity branch."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.dense = ConvNormAct(in_channels, out_channels, 3, activation=nn.Identity)
        self.pointwise = ConvNormAct(in_channels, out_channels, 1, activation=nn.Identity)
        self.act = nn.SiLU()

    def forward(self, x: Tensor) -> Tensor:
        return self.act(self.dense(x) + self.pointwise(x))

    def fold(self) -> nn.Module:
        conv, pointwise = self.dense.folded_conv(), self.pointwise.folded_conv()
        assert conv.bias is not None
        assert pointwise.bias is not None
        conv.weight = nn.Parameter(conv.weight + F.pad(pointwise.weight, (1, 1, 1, 1)))
        conv.bias = nn.Parameter(conv.bias + pointwise.bias)
        return nn.Sequential(OrderedDict(conv=conv, act=self.act))
