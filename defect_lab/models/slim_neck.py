"""A neck that spends its few operations on the coarse maps, where they are cheap."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from defect_lab.layers.conv import ConvNormAct, strided_conv
from defect_lab.models.necks import PlainNeck, join

_POOL_SIDES = (3, 5, 9)


class _ResidualNode(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.merge = ConvNormAct(in_channels, out_channels)
        self.refine = ConvNormAct(out_channels, out_channels, 3)

    def forward(self, x: Tensor) -> Tensor:
        x = self.merge(x)
        return x + self.refine(x)


class SlimNeck(PlainNeck):
    """P5 is pooled for context, and P3's node is a 1×1 alone. It keeps its inputs' widths."""

    def __init__(self, in_channels: Sequence[int], width: float) -> None:
        nodes = _ResidualNode, ConvNormAct, _ResidualNode, _ResidualNode
        super().__init__(in_channels, in_channels, nodes, [strided_conv] * 2)
        self.context = ConvNormAct((1 + len(_POOL_SIDES)) * in_channels[2], in_channels[2])

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = features
        pooled = (F.max_pool2d(p5, side, 1, side // 2) for side in _POOL_SIDES)
        return super().forward((p3, p4, self.context(join(p5, *pooled))))
