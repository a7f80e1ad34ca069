"""YOLOv6 3.0 (Li et al., 2023). Built from its description; not verified against the original."""

from collections.abc import Sequence
from functools import partial

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, strided_conv
from defect_lab.layers.pyramid_pooling import SppCsp
from defect_lab.layers.rep_conv import RepConv
from defect_lab.models.backbone import StagedBackbone, plain_stem
from defect_lab.models.baseline import Baseline, Parts
from defect_lab.models.detector import scale_channels
from defect_lab.models.distance_head import DistanceHead
from defect_lab.models.necks import join

_FIRST_WIDTHS = {"n": 16, "s": 32}


def rep_block(in_channels: int, out_channels: int, depth: int = 4) -> nn.Module:
    inputs = [in_channels, *[out_channels] * (depth - 1)]
    return nn.Sequential(*(RepConv(channels, out_channels, identity=True) for channels in inputs))


class ThreeLevelFusion(nn.Module):
    """BiC: merges a level with the coarser and the finer one."""

    def __init__(self, finer: int, same: int, out_channels: int) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(out_channels, out_channels, 2, stride=2)
        self.same = ConvNormAct(same, out_channels)
        self.down = nn.Sequential(
            ConvNormAct(finer, out_channels), strided_conv(out_channels, out_channels)
        )
        self.merge = ConvNormAct(3 * out_channels, out_channels)

    def forward(self, finer: Tensor, same: Tensor, coarser: Tensor) -> Tensor:
        return self.merge(join(self.up(coarser), self.same(same), self.down(finer)))


class BiFusionNeck(nn.Module):
    """Reads P2 as well."""

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        in2, in3, in4, in5 = channels
        c3, c4, c5 = self.out_channels = in2, in3, in4
        self.reduce5, self.fuse4 = ConvNormAct(in5, c4), ThreeLevelFusion(in3, in4, c4)
        self.reduce4, self.fuse3 = ConvNormAct(c4, c3), ThreeLevelFusion(in2, in3, c3)
        self.top_down4, self.top_down3 = rep_block(c4, c4), rep_block(c3, c3)
        self.down3, self.bottom_up4 = strided_conv(c3, c3), rep_block(2 * c3, c4)
        self.down4, self.bottom_up5 = strided_conv(c4, c4), rep_block(2 * c4, c5)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        p2, p3, p4, p5 = features
        reduced5 = self.reduce5(p5)
        reduced4 = self.reduce4(self.top_down4(self.fuse4(p3, p4, reduced5)))
        out3 = self.top_down3(self.fuse3(p2, p3, reduced4))
        out4 = self.bottom_up4(join(self.down3(out3), reduced4))
        return [out3, out4, self.bottom_up5(join(self.down4(out4), reduced5))]


class YOLOv6(Baseline):
    sizes = tuple(_FIRST_WIDTHS)

    def parts(self, size: str, width: float) -> Parts:
        first, *widths = (scale_channels(_FIRST_WIDTHS[size] * 2**n, width) for n in range(5))
        down = partial(RepConv, stride=2)
        blocks = [partial(rep_block, depth=depth) for depth in (2, 4, 6, 2)]
        stem, top = plain_stem(first, widths[0], down, down), widths[-1]
        backbone = StagedBackbone(stem, widths[0], blocks, down, widths, widths[1:], with_p2=True)
        pooling = SppCsp(top, top, hidden=top // 2)
        return Parts(backbone, pooling, top, self.build_neck(widths), DistanceHead, nn.ReLU)

    def build_neck(self, channels: Sequence[int]) -> nn.Module:
        return BiFusionNeck(channels)
