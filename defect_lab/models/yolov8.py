"""YOLOv8 (Jocher, Chaurasia and Qiu, 2023)."""

from functools import partial

from defect_lab.layers.conv import strided_conv
from defect_lab.layers.cross_stage import Bottleneck, ChainedStage
from defect_lab.layers.pyramid_pooling import SppElan
from defect_lab.models.backbone import StagedBackbone, plain_stem
from defect_lab.models.baseline import Baseline, Parts
from defect_lab.models.detector import scale_channels
from defect_lab.models.distribution_head import DistributionHead, least_box_width
from defect_lab.models.necks import PlainNeck
from defect_lab.models.yolov5 import DEPTHS, FIRST_WIDTHS

_WIDEST = 576
residual_unit = partial(Bottleneck, first_size=3)
neck_unit = partial(Bottleneck, first_size=3, residual=False)


def stage_widths(size: str, width: float) -> list[int]:
    """The stem's first convolution, then the four stages."""
    return [scale_channels(min(FIRST_WIDTHS[size] * 2**n, _WIDEST), width) for n in range(5)]


def ungrouped_head(width: float) -> partial[DistributionHead]:
    return partial(
        DistributionHead,
        least_box_width=least_box_width(width),
        box_groups=1,
        width_for_classes=lambda count: min(count, 100),
    )


class YOLOv8(Baseline):
    sizes = tuple(FIRST_WIDTHS)

    def parts(self, size: str, width: float) -> Parts:
        (first, *widths), depth = stage_widths(size, width), DEPTHS[size]
        blocks = [partial(ChainedStage, unit=residual_unit, depth=depth * n) for n in (1, 2, 2, 1)]
        stem, top = plain_stem(first, widths[0]), widths[-1]
        backbone = StagedBackbone(stem, widths[0], blocks, strided_conv, widths, widths[1:])
        nodes = [partial(ChainedStage, unit=neck_unit, depth=depth)] * 4
        neck = PlainNeck(widths[1:], widths[1:], nodes, [strided_conv] * 2)
        return Parts(backbone, SppElan(top, top), top, neck, ungrouped_head(width))
