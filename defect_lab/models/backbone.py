"""The stem and four stages that YOLOv7 and YOLOv9 both start with."""

from collections import OrderedDict
from collections.abc import Sequence

from torch import Tensor, nn

from defect_lab.models.detector import BlockFactory


class StagedBackbone(nn.Module):
    """Gives the outputs of its last three stages: P3, P4 and P5.

    `stem` reaches stride 4 with `stem_channels` channels. Each stage after the first halves the
    resolution with `downsample`, to its entry in `down_widths`, before its `block`.
    """

    def __init__(
        self,
        stem: nn.Module,
        stem_channels: int,
        block: BlockFactory,
        downsample: BlockFactory,
        stage_widths: Sequence[int],
        down_widths: Sequence[int],
        extra_downsample: BlockFactory | None = None,
    ) -> None:
        super().__init__()
        self.stem = stem
        first = OrderedDict(block=block(stem_channels, stage_widths[0]))
        channels = stage_widths[0]
        if extra_downsample is not None:
            first["extra_down"] = extra_downsample(channels, down_widths[0])
            channels = down_widths[0]
        self.stages = nn.ModuleList([nn.Sequential(first)])
        for entry, out in zip(down_widths, stage_widths[1:], strict=True):
            parts = OrderedDict(down=downsample(channels, entry), block=block(entry, out))
            self.stages.append(nn.Sequential(parts))
            channels = out
        self.out_channels = tuple(stage_widths[1:])
        self.strides = (8, 16, 32) if extra_downsample is None else (16, 32, 64)

    def forward(self, images: Tensor) -> list[Tensor]:
        x, outputs = self.stem(images), []
        for stage in self.stages:
            x = stage(x)
            outputs.append(x)
        return outputs[1:]
