"""The frame of the detectors that the papers compare with."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from torch import Tensor, nn

from defect_lab.errors import UserError
from defect_lab.layers.conv import Activation
from defect_lab.models.backbone import StagedBackbone
from defect_lab.models.detector import (
    AttentionFactory,
    Detector,
    Head,
    RawOutputs,
    attention_or_identity,
    neck_channels,
)


class Parts(NamedTuple):
    backbone: StagedBackbone
    pooling: nn.Module
    pooled_channels: int
    neck: nn.Module
    head: Callable[..., Head]
    activation: Activation = nn.SiLU


class Baseline(Detector):
    """A family gives its `parts`, and gets YOLOv7's attention slots.

    `width` multiplies the channels of the published `size`.
    """

    sizes: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        num_classes: int,
        size: str,
        image_size: int = 640,
        width: float = 1.0,
        stem_attention: AttentionFactory | None = None,
        p3_attention: AttentionFactory | None = None,
        p4_attention: AttentionFactory | None = None,
        p5_attention: AttentionFactory | None = None,
    ) -> None:
        super().__init__()
        if size not in self.sizes:
            raise UserError(
                f"model.size is {size}; {type(self).__name__} has {', '.join(self.sizes)}."
            )
        self.backbone, self.pooling, c5, self.neck, head, activation = self.parts(size, width)
        for module in list(self.modules()):
            if isinstance(getattr(module, "act", None), nn.SiLU):
                module.act = activation()
        *_, c3, c4, _ = self.backbone.out_channels
        self.backbone.stem.attention = attention_or_identity(
            stem_attention, self.backbone.stem_channels
        )
        self.p3_attention = attention_or_identity(p3_attention, c3)
        self.p4_attention = attention_or_identity(p4_attention, c4)
        self.p5_attention = attention_or_identity(p5_attention, c5)
        self.head = head(neck_channels(self.neck), self.backbone.strides, num_classes, image_size)
        self.add_auxiliary()

    def parts(self, size: str, width: float) -> Parts:
        raise NotImplementedError

    def add_auxiliary(self) -> None:
        """For a family with parts that serve training alone."""

    def fused(self, levels: list[Tensor]) -> list[Tensor]:
        """The neck's outputs for the backbone's."""
        *finer, p3, p4, p5 = levels
        attended = self.p3_attention(p3), self.p4_attention(p4), self.p5_attention(self.pooling(p5))
        return self.neck((*finer, *attended))

    def forward(self, images: Tensor) -> RawOutputs:
        return {"main": self.head(self.fused(self.backbone(images)))}
