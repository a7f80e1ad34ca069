"""YOLOv7 (Wang, Bochkovskiy and Liao, 2023), the baseline of EFC-YOLO."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, strided_conv
from defect_lab.layers.downsample import MaxPoolDown
from defect_lab.layers.elan import Elan
from defect_lab.layers.pyramid_pooling import SppCsp
from defect_lab.models.anchor_head import AnchorHead
from defect_lab.models.backbone import StagedBackbone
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
from defect_lab.models.necks import ElanNeck


class YOLOv7(Detector):
    """`p5_attention` follows the pyramid pooling, where EFC-YOLO puts SCA.

    `stage_widths` are the four stages' outputs at full width. `extra_downsample` halves the
    resolution once more after the first stage, which gives strides 16, 32 and 64.
    """

    def __init__(
        self,
        num_classes: int,
        image_size: int = 640,
        width: float = 1.0,
        stem_conv: BlockFactory = strided_conv,
        stem_attention: AttentionFactory | None = None,
        stage_block: BlockFactory = Elan,
        stage_widths: Sequence[int] = (256, 512, 1024, 1024),
        extra_downsample: BlockFactory | None = None,
        p3_attention: AttentionFactory | None = None,
        p4_attention: AttentionFactory | None = None,
        p5_attention: AttentionFactory | None = None,
        neck: NeckFactory = ElanNeck,
    ) -> None:
        super().__init__()
        scaled = partial(scale_channels, width=width)
        stem = OrderedDict(
            conv1=ConvNormAct(3, scaled(32), 3),
            down1=strided_conv(scaled(32), scaled(64)),
            conv2=ConvNormAct(scaled(64), scaled(64), 3),
            down2=stem_conv(scaled(64), scaled(128)),
            attention=attention_or_identity(stem_attention, scaled(128)),
        )
        self.backbone = StagedBackbone(
            nn.Sequential(stem),
            scaled(128),
            stage_block,
            MaxPoolDown,
            stage_widths=[scaled(channels) for channels in stage_widths],
            down_widths=[scaled(channels) for channels in (256, 512, 1024)],
            extra_downsample=extra_downsample,
        )
        c3, c4, c5 = self.backbone.out_channels
        self.pooling = SppCsp(c5, scaled(512))
        self.p3_attention = attention_or_identity(p3_attention, c3)
        self.p4_attention = attention_or_identity(p4_attention, c4)
        self.p5_attention = attention_or_identity(p5_attention, scaled(512))
        self.neck = neck((c3, c4, scaled(512)), width)
        self.head = AnchorHead(
            neck_channels(self.neck), self.backbone.strides, num_classes, image_size
        )

    def forward(self, images: Tensor) -> RawOutputs:
        p3, p4, p5 = self.backbone(images)
        levels = self.p3_attention(p3), self.p4_attention(p4), self.p5_attention(self.pooling(p5))
        return {"main": self.head(self.neck(levels))}
