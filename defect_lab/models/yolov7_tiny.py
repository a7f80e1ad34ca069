"""YOLOv7-tiny (Wang, Bochkovskiy and Liao, 2023)."""

from functools import partial

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, strided_conv
from defect_lab.layers.elan import Elan
from defect_lab.layers.pyramid_pooling import pool_pyramid
from defect_lab.models.anchor_head import SMALL_ANCHORS_AT_640, AnchorHead
from defect_lab.models.backbone import StagedBackbone, plain_stem
from defect_lab.models.baseline import Baseline, Parts
from defect_lab.models.detector import scale_channels
from defect_lab.models.necks import LateralNeck, join


class TinyPooling(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.bypass, self.entry = (ConvNormAct(in_channels, out_channels) for _ in range(2))
        self.after = ConvNormAct(4 * out_channels, out_channels)
        self.merge = ConvNormAct(2 * out_channels, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        widest_first = pool_pyramid(self.entry(x)).chunk(4, dim=1)[::-1]
        return self.merge(join(self.after(join(*widest_first)), self.bypass(x)))


def _max_pool(in_channels: int, out_channels: int) -> nn.Module:
    return nn.MaxPool2d(2)


class YOLOv7Tiny(Baseline):
    sizes = ("tiny",)

    def parts(self, size: str, width: float) -> Parts:
        first, *widths = (scale_channels(32 * 2**step, width) for step in range(5))
        block, stem = partial(Elan, tiny=True), plain_stem(first, widths[0])
        backbone = StagedBackbone(stem, widths[0], block, _max_pool, widths, widths[:-1])
        pooled, output = widths[2], partial(ConvNormAct, kernel_size=3)
        neck = LateralNeck((*widths[1:3], pooled), widths[:3], block, strided_conv, output)
        head = partial(AnchorHead, anchors=SMALL_ANCHORS_AT_640)
        pooling = TinyPooling(widths[3], pooled)
        return Parts(backbone, pooling, pooled, neck, head, partial(nn.LeakyReLU, 0.1))
