"""YOLOv3 (Redmon and Farhadi, 2018)."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, strided_conv
from defect_lab.layers.cross_stage import Bottleneck
from defect_lab.models.anchor_head import SMALL_ANCHORS_AT_640, AnchorHead, Predictor
from defect_lab.models.backbone import StagedBackbone
from defect_lab.models.baseline import Baseline, Parts
from defect_lab.models.detector import scale_channels
from defect_lab.models.necks import join, upsample


def darknet_stem(first: int, second: int, third: int) -> nn.Module:
    layers = OrderedDict(
        conv1=ConvNormAct(3, first, 3),
        down1=strided_conv(first, second),
        unit=Bottleneck(second, squeeze=2),
        down2=strided_conv(second, third),
    )
    return nn.Sequential(layers)


def _residuals(in_channels: int, out_channels: int, depth: int) -> nn.Module:
    return nn.Sequential(*(Bottleneck(out_channels, squeeze=2) for _ in range(depth)))


class TopDownNeck(nn.Module):
    """Three pairs of a 1×1 and a 3×3 per level, coarsest first. The third 1×1 feeds the next."""

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        self.out_channels = tuple(channels)
        self.bodies, self.outputs, self.reducers = (nn.ModuleList() for _ in range(3))
        passed = 0
        for wide in reversed(channels):
            narrow, entry = wide // 2, wide + passed
            steps = [(entry, narrow, 1), *[(narrow, wide, 3), (wide, narrow, 1)] * 2]
            self.bodies.append(nn.Sequential(*(ConvNormAct(*step) for step in steps)))
            self.outputs.append(ConvNormAct(narrow, wide, 3))
            passed = narrow // 2
            if len(self.bodies) < len(channels):
                self.reducers.append(ConvNormAct(narrow, passed))

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        inner = [self.bodies[0](features[-1])]
        for level, reducer in enumerate(self.reducers, start=1):
            inner.append(
                self.bodies[level](join(upsample(reducer(inner[-1])), features[-1 - level]))
            )
        return [output(x) for output, x in zip(self.outputs, inner, strict=True)][::-1]


class YOLOv3(Baseline):
    sizes = ("full",)

    def parts(self, size: str, width: float) -> Parts:
        widths = [scale_channels(32 * 2**step, width) for step in range(6)]
        blocks = [partial(_residuals, depth=depth) for depth in (2, 8, 8, 4)]
        stem = darknet_stem(*widths[:3])
        backbone = StagedBackbone(stem, widths[2], blocks, strided_conv, widths[2:], widths[3:])
        head = partial(AnchorHead, predictor=Predictor, anchors=SMALL_ANCHORS_AT_640)
        return Parts(backbone, nn.Identity(), widths[-1], TopDownNeck(widths[3:]), head)
