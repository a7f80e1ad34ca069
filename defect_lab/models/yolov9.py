"""YOLOv9c (Wang, Yeh and Liao, 2024), the baseline of EPSC-YOLO."""

from collections.abc import Sequence
from functools import partial

from torch import Tensor, nn
from torch.nn import functional as F

from defect_lab.layers.conv import strided_conv
from defect_lab.layers.downsample import AverageDown
from defect_lab.layers.gelan import Gelan
from defect_lab.layers.pyramid_pooling import SppElan
from defect_lab.models.backbone import StagedBackbone, plain_stem
from defect_lab.models.detector import (
    AttentionFactory,
    BlockFactory,
    Detector,
    NeckFactory,
    RawOutputs,
    attention_or_identity,
    neck_channels,
    scale_channels,
)
from defect_lab.models.distribution_head import DistributionHead, least_box_width
from defect_lab.models.necks import GelanNeck


def _backbone(
    width: float,
    stem_conv: BlockFactory,
    stem_attention: AttentionFactory | None = None,
    stage_block: BlockFactory = Gelan,
) -> StagedBackbone:
    scaled = partial(scale_channels, width=width)
    stem = plain_stem(scaled(64), scaled(128), second=stem_conv)
    stem.attention = attention_or_identity(stem_attention, scaled(128))
    return StagedBackbone(
        stem,
        scaled(128),
        stage_block,
        AverageDown,
        stage_widths=[scaled(channels) for channels in (256, 512, 512, 512)],
        down_widths=[scaled(channels) for channels in (256, 512, 512)],
    )


class AuxiliaryBranch(nn.Module):
    """Programmable gradient information: a second backbone that the first one's levels feed.

    After each downsampling it adds a projection of every main level that is as coarse or coarser.
    """

    def __init__(self, main_channels: Sequence[int], width: float, stem_conv: BlockFactory) -> None:
        super().__init__()
        self.backbone = _backbone(width, stem_conv)
        self.slice_widths = [scale_channels(channels, width) for channels in (256, 512, 512)]
        self.projections = nn.ModuleList(
            nn.Conv2d(channels, sum(self.slice_widths[: level + 1]), 1)
            for level, channels in enumerate(main_channels)
        )

    def forward(self, images: Tensor, main_levels: Sequence[Tensor]) -> list[Tensor]:
        slices = [
            projection(main_levels[level]).split(self.slice_widths[: level + 1], dim=1)
            for level, projection in enumerate(self.projections)
        ]
        first, *later = self.backbone.stages
        x, outputs = first(self.backbone.stem(images)), []
        for level, stage in enumerate(later):
            down, block = stage.children()
            x = down(x) + slices[level][level]
            for coarser in slices[level + 1 :]:
                x = x + F.interpolate(coarser[level], size=x.shape[2:], mode="nearest")
            x = block(x)
            outputs.append(x)
        return outputs


class YOLOv9c(Detector):
    """`p5_attention` precedes the pyramid pooling, where EPSC-YOLO puts CISBA.

    The auxiliary branch reads the backbone before any of the P3 to P5 attention slots.
    """

    def __init__(
        self,
        num_classes: int,
        image_size: int = 640,
        width: float = 1.0,
        stem_conv: BlockFactory = strided_conv,
        stem_attention: AttentionFactory | None = None,
        stage_block: BlockFactory = Gelan,
        p3_attention: AttentionFactory | None = None,
        p4_attention: AttentionFactory | None = None,
        p5_attention: AttentionFactory | None = None,
        neck: NeckFactory = GelanNeck,
        auxiliary_stem_conv: BlockFactory = strided_conv,
        auxiliary: bool = True,
    ) -> None:
        super().__init__()
        self.backbone = _backbone(width, stem_conv, stem_attention, stage_block)
        c3, c4, c5 = self.backbone.out_channels
        self.p3_attention = attention_or_identity(p3_attention, c3)
        self.p4_attention = attention_or_identity(p4_attention, c4)
        self.p5_attention = attention_or_identity(p5_attention, c5)
        self.pooling = SppElan(c5, c5)
        self.neck = neck((c3, c4, c5), width)
        head = partial(
            DistributionHead,
            strides=self.backbone.strides,
            num_classes=num_classes,
            image_size=image_size,
            least_box_width=least_box_width(width),
        )
        self.head = head(neck_channels(self.neck))
        if auxiliary:
            self.auxiliary = AuxiliaryBranch((c3, c4, c5), width, auxiliary_stem_conv)
            self.auxiliary_head = head(self.auxiliary.backbone.out_channels)

    def forward(self, images: Tensor) -> RawOutputs:
        p3, p4, p5 = self.backbone(images)
        levels = self.p3_attention(p3), self.p4_attention(p4), self.pooling(self.p5_attention(p5))
        outputs = {"main": self.head(self.neck(levels))}
        if hasattr(self, "auxiliary"):
            outputs["auxiliary"] = self.auxiliary_head(self.auxiliary(images, (p3, p4, p5)))
        return outputs
