"""YOLOv10 (Wang et al., 2024)."""

import copy
from collections import OrderedDict
from functools import partial

from torch import Tensor, nn

from defect_lab.layers.compact_blocks import InvertedUnit, decoupled_down, separable_conv
from defect_lab.layers.conv import strided_conv
from defect_lab.layers.cross_stage import ChainedStage
from defect_lab.layers.pyramid_pooling import SppElan
from defect_lab.layers.self_attention import PartialSelfAttention
from defect_lab.models.backbone import StagedBackbone, plain_stem
from defect_lab.models.baseline import Baseline, Parts
from defect_lab.models.detector import RawOutputs
from defect_lab.models.necks import PlainNeck
from defect_lab.models.yolov5 import DEPTHS
from defect_lab.models.yolov8 import neck_unit, residual_unit, stage_widths, ungrouped_head


class YOLOv10(Baseline):
    """The auxiliary head trains the network. The main one learns one cell per box, for no NMS."""

    sizes = tuple(DEPTHS)

    def parts(self, size: str, width: float) -> Parts:
        (first, *widths), depth = stage_widths(size, width), DEPTHS[size]
        inverted = partial(InvertedUnit, large_kernel=size != "m")
        units = [*[residual_unit] * 3, residual_unit if size == "n" else inverted]
        blocks = [
            partial(ChainedStage, unit=unit, depth=depth * repeats)
            for unit, repeats in zip(units, (1, 2, 2, 1), strict=True)
        ]
        stem, top = plain_stem(first, widths[0]), widths[-1]
        downs = [strided_conv, decoupled_down, decoupled_down]
        backbone = StagedBackbone(stem, widths[0], blocks, downs, widths, widths[1:])
        pooling = OrderedDict(pyramid=SppElan(top, top), attention=PartialSelfAttention(top))
        units = [neck_unit, neck_unit, inverted if size == "m" else neck_unit, inverted]
        nodes = [partial(ChainedStage, unit=unit, depth=depth) for unit in units]
        neck = PlainNeck(widths[1:], widths[1:], nodes, downs[:2])
        head = partial(ungrouped_head(width), class_conv=separable_conv)
        return Parts(backbone, nn.Sequential(pooling), top, neck, head)

    def add_auxiliary(self) -> None:
        self.auxiliary_head = copy.deepcopy(self.head)
        # The published counts hold these constants once.
        self.auxiliary_head.bins = self.head.bins

    def forward(self, images: Tensor) -> RawOutputs:
        features = self.fused(self.backbone(images))
        outputs = {"main": self.head([x.detach() for x in features])}
        if hasattr(self, "auxiliary_head"):
            outputs["auxiliary"] = self.auxiliary_head(features)
        return outputs
