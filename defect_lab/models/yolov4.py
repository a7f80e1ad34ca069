"""YOLOv4 (Bochkovskiy, Wang and Liao, 2020) in the scaled form with Mish that EFC-YOLO compares.

Where the original normalises a concatenation, each half has its own batch norm, which is the same.
"""

from functools import partial

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, batch_norm, strided_conv
from defect_lab.layers.cross_stage import Bottleneck, CrossStage
from defect_lab.layers.pyramid_pooling import SppCsp
from defect_lab.models.anchor_head import AnchorHead, Predictor
from defect_lab.models.backbone import StagedBackbone
from defect_lab.models.baseline import Baseline, Parts
from defect_lab.models.detector import scale_channels
from defect_lab.models.necks import LateralNeck, join
from defect_lab.models.yolov3 import darknet_stem


def _stage(in_channels: int, out_channels: int, depth: int) -> nn.Module:
    stage = CrossStage(in_channels, out_channels, Bottleneck, depth)
    stage.units.append(ConvNormAct(out_channels // 2, out_channels // 2))
    return stage


class NeckNode(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.entry = ConvNormAct(in_channels, out_channels)
        unit = Bottleneck(out_channels, residual=False)
        self.main = nn.Sequential(unit, batch_norm(out_channels), nn.Mish())
        self.bypass = ConvNormAct(out_channels, out_channels)
        self.merge = ConvNormAct(2 * out_channels, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        return self.merge(join(self.main(x), self.bypass(x)))


class YOLOv4(Baseline):
    sizes = ("m",)

    def parts(self, size: str, width: float) -> Parts:
        widths = [scale_channels(24 * 2**step, width) for step in range(6)]
        blocks = [partial(_stage, depth=depth) for depth in (1, 5, 5, 3)]
        stem = darknet_stem(*widths[:3])
        backbone = StagedBackbone(stem, widths[2], blocks, strided_conv, widths[2:], widths[3:])
        pooled = widths[4]
        pooling = SppCsp(widths[5], pooled)
        pooling.after.extend([batch_norm(pooled), nn.Mish()])
        output = partial(ConvNormAct, kernel_size=3)
        neck = LateralNeck((*widths[3:5], pooled), widths[2:5], NeckNode, strided_conv, output)
        head = partial(AnchorHead, predictor=Predictor)
        return Parts(backbone, pooling, pooled, neck, head, nn.Mish)
