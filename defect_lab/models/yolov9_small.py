"""YOLOv9 at its scales t and s (Wang, Yeh and Liao, 2024)."""

import copy
from collections import OrderedDict
from functools import partial

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, strided_conv
from defect_lab.layers.cross_stage import ChainedStage
from defect_lab.layers.gelan import Gelan
from defect_lab.layers.pyramid_pooling import SppElan
from defect_lab.models.backbone import StagedBackbone, plain_stem
from defect_lab.models.baseline import Baseline, Parts
from defect_lab.models.detector import BlockFactory, RawOutputs, scale_channels
from defect_lab.models.distribution_head import DistributionHead, least_box_width
from defect_lab.models.necks import PlainNeck, join, upsample

_SHARES = {"t": 0.5, "s": 1.0}


def _smoothed_down(in_channels: int, out_channels: int) -> nn.Module:
    smooth = nn.AvgPool2d(2, stride=1)
    return nn.Sequential(
        OrderedDict(smooth=smooth, strided=strided_conv(in_channels, out_channels))
    )


class AuxiliaryPath(nn.Module):
    """A second pooling and top-down pass over the backbone's levels."""

    def __init__(self, pooling: nn.Module, neck: PlainNeck) -> None:
        super().__init__()
        self.pooling, self.top_down4, self.top_down3 = (
            copy.deepcopy(part) for part in (pooling, neck.top_down4, neck.top_down3)
        )

    def forward(self, p3: Tensor, p4: Tensor, p5: Tensor) -> list[Tensor]:
        out5 = self.pooling(p5)
        out4 = self.top_down4(join(upsample(out5), p4))
        return [self.top_down3(join(upsample(out4), p3)), out4, out5]


class YOLOv9Small(Baseline):
    sizes = tuple(_SHARES)

    def parts(self, size: str, width: float) -> Parts:
        first, *widths, down3, down4 = (
            scale_channels(channels, width * _SHARES[size])
            for channels in (32, 64, 128, 192, 256, 96, 128)
        )
        plain = partial(ChainedStage, unit=lambda hidden: ConvNormAct(hidden, hidden, 3), depth=2)
        block, stem, top = partial(Gelan, depth=3), plain_stem(first, widths[0]), widths[-1]
        blocks: list[BlockFactory] = [plain, *[block] * 3]
        backbone = StagedBackbone(stem, widths[0], blocks, _smoothed_down, widths, widths[1:])
        neck = PlainNeck(widths[1:], widths[1:], [block] * 4, [_smoothed_down] * 2, (down3, down4))
        head = partial(DistributionHead, least_box_width=least_box_width(width))
        return Parts(backbone, SppElan(top, top), top, neck, head)

    def add_auxiliary(self) -> None:
        assert isinstance(self.neck, PlainNeck)
        self.auxiliary = AuxiliaryPath(self.pooling, self.neck)
        self.auxiliary_head = copy.deepcopy(self.head)

    def forward(self, images: Tensor) -> RawOutputs:
        levels = self.backbone(images)
        outputs = {"main": self.head(self.fused(levels))}
        if hasattr(self, "auxiliary"):
            outputs["auxiliary"] = self.auxiliary_head(self.auxiliary(*levels))
        return outputs
