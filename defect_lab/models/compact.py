"""The project's own detector: a pretrained backbone under a slim neck and head."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, strided_conv
from defect_lab.models.detector import (
    AttentionFactory,
    Detector,
    Head,
    NeckFactory,
    RawOutputs,
    attention_or_identity,
    neck_channels,
    scale_channels,
)
from defect_lab.models.distribution_head import DistributionHead
from defect_lab.models.necks import PlainNeck

_CHANNELS = 64


def _node(in_channels: int, out_channels: int) -> nn.Module:
    return nn.Sequential(
        ConvNormAct(in_channels, out_channels), ConvNormAct(out_channels, out_channels, 3)
    )


class Compact(Detector):
    """`backbone` is called without arguments. Its module has `out_channels` and `strides`.

    `width` scales the neck and the head alone, so that the backbone's weights always fit.
    Left empty, those two slots hold 3×3 nodes on every level and YOLOv9's towers.
    """

    def __init__(
        self,
        num_classes: int,
        backbone: Callable[[], Any],
        image_size: int = 640,
        width: float = 1.0,
        p3_attention: AttentionFactory | None = None,
        p4_attention: AttentionFactory | None = None,
        p5_attention: AttentionFactory | None = None,
        neck: NeckFactory | None = None,
        head: Callable[..., Head] | None = None,
    ) -> None:
        super().__init__()
        self.backbone, channels = backbone(), scale_channels(_CHANNELS, width)
        self.laterals = nn.ModuleList(ConvNormAct(c, channels) for c in self.backbone.out_channels)
        self.p3_attention = attention_or_identity(p3_attention, channels)
        self.p4_attention = attention_or_identity(p4_attention, channels)
        self.p5_attention = attention_or_identity(p5_attention, channels)
        widths = (channels,) * 3
        self.neck = (
            neck(widths, width)
            if neck
            else PlainNeck(widths, widths, [_node] * 4, [strided_conv] * 2)
        )
        towers = partial(
            DistributionHead, least_box_width=channels, width_for_classes=partial(min, 100)
        )
        self.head = (head or towers)(
            neck_channels(self.neck), self.backbone.strides, num_classes, image_size
        )

    def forward(self, images: Tensor) -> RawOutputs:
        p3, p4, p5 = (fit(x) for fit, x in zip(self.laterals, self.backbone(images), strict=True))
        levels = self.p3_attention(p3), self.p4_attention(p4), self.p5_attention(p5)
        return {"main": self.head(self.neck(levels))}
