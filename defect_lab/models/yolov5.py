"""YOLOv5 (Jocher, 2020), in its anchor-based release 6."""

from collections.abc import Sequence
from functools import partial

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, strided_conv
from defect_lab.layers.cross_stage import Bottleneck, CrossStage
from defect_lab.layers.pyramid_pooling import SppElan
from defect_lab.models.anchor_head import SMALL_ANCHORS_AT_640, AnchorHead, Predictor
from defect_lab.models.backbone import StagedBackbone, plain_stem
from defect_lab.models.baseline import Baseline, Parts
from defect_lab.models.detector import BlockFactory, scale_channels
from defect_lab.models.necks import join, upsample

FIRST_WIDTHS = {"n": 16, "s": 32, "m": 48}
DEPTHS = {"n": 1, "s": 1, "m": 2}


class ReducingNeck(nn.Module):
    """A 1×1 narrows each map before it is upsampled, and the bottom-up pass joins those maps."""

    def __init__(self, channels: Sequence[int], node: BlockFactory) -> None:
        super().__init__()
        c3, c4, c5 = self.out_channels = tuple(channels)
        self.reduce5, self.top_down4 = ConvNormAct(c5, c4), node(2 * c4, c4)
        self.reduce4, self.top_down3 = ConvNormAct(c4, c3), node(2 * c3, c3)
        self.down3, self.bottom_up4 = strided_conv(c3, c3), node(2 * c3, c4)
        self.down4, self.bottom_up5 = strided_conv(c4, c4), node(2 * c4, c5)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = features
        reduced5 = self.reduce5(p5)
        reduced4 = self.reduce4(self.top_down4(join(upsample(reduced5), p4)))
        out3 = self.top_down3(join(upsample(reduced4), p3))
        out4 = self.bottom_up4(join(self.down3(out3), reduced4))
        return [out3, out4, self.bottom_up5(join(self.down4(out4), reduced5))]


class YOLOv5(Baseline):
    sizes = tuple(FIRST_WIDTHS)

    def parts(self, size: str, width: float) -> Parts:
        first, *widths = (scale_channels(FIRST_WIDTHS[size] * 2**n, width) for n in range(5))
        stem = plain_stem(first, widths[0], partial(ConvNormAct, kernel_size=6, stride=2))
        blocks = [
            partial(CrossStage, unit=Bottleneck, depth=DEPTHS[size] * n) for n in (1, 2, 3, 1)
        ]
        backbone = StagedBackbone(stem, widths[0], blocks, strided_conv, widths, widths[1:])
        node = partial(CrossStage, unit=partial(Bottleneck, residual=False), depth=DEPTHS[size])
        head = partial(AnchorHead, predictor=Predictor, anchors=SMALL_ANCHORS_AT_640)
        top = widths[-1]
        return Parts(backbone, SppElan(top, top), top, ReducingNeck(widths[1:], node), head)
