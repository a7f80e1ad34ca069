"""Gold-YOLO (Wang et al., 2023). Built from its description; not verified against the original."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from defect_lab.layers.adaptive_pooling import adaptive_average
from defect_lab.layers.conv import ConvNormAct, depthwise_conv, linear_conv
from defect_lab.layers.self_attention import PixelAttention, Transformer
from defect_lab.models.necks import join
from defect_lab.models.yolov6 import YOLOv6, rep_block


def _resized(x: Tensor, size: Sequence[int]) -> Tensor:
    if x.shape[2] * x.shape[3] > size[0] * size[1]:
        return adaptive_average(x, size)
    return x if tuple(x.shape[2:]) == tuple(size) else F.interpolate(x, size, mode="bilinear")


def _gathered(maps: Sequence[Tensor], size: Sequence[int]) -> Tensor:
    return join(*(_resized(x, size) for x in maps))


class Injection(nn.Module):
    """Gates a node's own map by the global one, adds that, and refines the sum."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.local = linear_conv(in_channels, out_channels)
        self.gate, self.shift = (linear_conv(out_channels, out_channels) for _ in range(2))
        self.block = rep_block(out_channels, out_channels)

    def forward(self, x: Tensor, whole: Tensor) -> Tensor:
        gate = _resized(F.hardsigmoid(self.gate(whole)), x.shape[2:])
        return self.block(self.local(x) * gate + _resized(self.shift(whole), x.shape[2:]))


def _transformer(channels: int) -> nn.Module:
    return Transformer(
        PixelAttention(channels, heads=4, key_width=8, value_width=16, positional=False),
        linear_conv(channels, channels),
        depthwise_conv(channels, nn.ReLU6),
        linear_conv(channels, channels),
    )


class GatherDistributeNeck(nn.Module):
    """Before each pass, all levels are gathered into one map that every node of the pass reads."""

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        in2, in3, in4, in5 = channels
        c3, c4, c5 = self.out_channels = in2, in3, in4
        self.gather_low = nn.Sequential(
            ConvNormAct(sum(channels), c4), rep_block(c4, c4, depth=3), ConvNormAct(c4, c3 + c4)
        )
        self.reduce5, self.lateral4 = ConvNormAct(in5, c4), ConvNormAct(in4, c4)
        self.reduce4, self.lateral3 = ConvNormAct(c4, c3), ConvNormAct(in3, c3)
        self.fuse4, self.fuse3 = ConvNormAct(3 * c4, c4), ConvNormAct(3 * c3, c3)
        self.top_down4, self.top_down3 = Injection(c4, c4), Injection(c3, c3)
        high = c3 + c4 + in5
        self.gather_high = nn.Sequential(
            _transformer(high), _transformer(high), nn.Conv2d(high, c4 + c5, 1)
        )
        self.bottom_up4, self.bottom_up5 = Injection(2 * c3, c4), Injection(2 * c4, c5)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        p2, p3, p4, p5 = features
        size3, size4, size5 = p3.shape[2:], p4.shape[2:], p5.shape[2:]
        low3, low4 = self.gather_low(_gathered(features, size4)).split(self.out_channels[:2], 1)
        reduced5 = self.reduce5(p5)
        fused4 = self.fuse4(_gathered([p3, self.lateral4(p4), reduced5], size4))
        middle4 = self.top_down4(fused4, low4)
        reduced4 = self.reduce4(middle4)
        out3 = self.top_down3(self.fuse3(_gathered([p2, self.lateral3(p3), reduced4], size3)), low3)

        size6 = [(side + 1) // 2 for side in size5]
        high = self.gather_high(_gathered([out3, middle4, p5], size6))
        high4, high5 = high.split(self.out_channels[1:], 1)
        out4 = self.bottom_up4(_gathered([out3, reduced4], size4), high4)
        return [out3, out4, self.bottom_up5(_gathered([out4, reduced5], size5), high5)]


class GoldYOLO(YOLOv6):
    def build_neck(self, channels: Sequence[int]) -> nn.Module:
        return GatherDistributeNeck(channels)
