"""The stem and four stages that every family starts with."""

from collections import OrderedDict
from collections.abc import Sequence

from torch import Tensor, nn

from defect_lab.layers.conv import strided_conv
from defect_lab.models.detector import BlockFactory


def plain_stem(
    hidden: int,
    out_channels: int,
    first: BlockFactory = strided_conv,
    second: BlockFactory = strided_conv,
) -> nn.Module:
    return nn.Sequential(OrderedDict(down1=first(3, hidden), down2=second(hidden, out_channels)))


class StagedBackbone(nn.Module):
    """Gives the outputs of its last three stages: P3, P4 and P5, and `with_p2` the first too.

    `stem` reaches stride 4 with `stem_channels` channels. Each stage after the first halves the
    resolution with `downsample`, to its entry in `down_widths`, before its `block`. Either
    factory can be a list, with one per stage.
    """

    def __init__(
        self,
        stem: nn.Module,
        stem_channels: int,
        block: BlockFactory | Sequence[BlockFactory],
        downsample: BlockFactory | Sequence[BlockFactory],
        stage_widths: Sequence[int],
        down_widths: Sequence[int],
        extra_downsample: BlockFactory | None = None,
        with_p2: bool = False,
    ) -> None:
        super().__init__()
        self.stem, self.stem_channels, self._first_output = stem, stem_channels, 1 - with_p2
        blocks = [block] * 4 if callable(block) else block
        downs = [downsample] * 3 if callable(downsample) else downsample
        first = OrderedDict(block=blocks[0](stem_channels, stage_widths[0]))
        channels = stage_widths[0]
        if extra_downsample is not None:
            first["extra_down"] = extra_downsample(channels, down_widths[0])
            channels = down_widths[0]
        self.stages = nn.ModuleList([nn.Sequential(first)])
        for stage, (entry, out) in enumerate(zip(down_widths, stage_widths[1:], strict=True)):
            parts = OrderedDict(
                down=downs[stage](channels, entry), block=blocks[stage + 1](entry, out)
            )
            self.stages.append(nn.Sequential(parts))
            channels = out
        self.out_channels = tuple(stage_widths[self._first_output :])
        self.strides = (8, 16, 32) if extra_downsample is None else (16, 32, 64)

    def forward(self, images: Tensor) -> list[Tensor]:
        x, outputs = self.stem(images), []
        for stage in self.stages:
            x = stage(x)
            outputs.append(x)
        return outputs[self._first_output :]
