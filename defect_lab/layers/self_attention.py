"""Self-attention between the pixels of a map, as YOLOv10 and Gold-YOLO use it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from defect_lab.layers.conv import ConvNormAct, dense, depthwise_conv, linear_conv


class PixelAttention(nn.Module):
    """With `positional`, a depthwise 3×3 of the values is added to what attention gives."""

    def __init__(
        self, channels: int, heads: int, key_width: int, value_width: int, positional: bool
    ) -> None:
        super().__init__()
        self.heads, self.widths = heads, [key_width, key_width, value_width]
        values = heads * value_width
        self.qkv = linear_conv(channels, heads * sum(self.widths))
        self.position = depthwise_conv(values, nn.Identity) if positional else None
        self.act = nn.Identity() if positional else nn.ReLU6()
        self.project = linear_conv(values, channels)

    def forward(self, x: Tensor) -> Tensor:
        by_head = self.qkv(x).flatten(2).unflatten(1, (self.heads, -1)).mT
        queries, keys, values = by_head.split(self.widths, dim=3)
        shape = x.shape[0], -1, *x.shape[2:]
        mixed = F.scaled_dot_product_attention(queries, keys, values).mT.reshape(shape)
        if self.position is not None:
            mixed = mixed + self.position(values.mT.reshape(shape))
        return self.project(self.act(dense(mixed)))


class Transformer(nn.Module):
    """Attention and a feed-forward network, each with a residual."""

    def __init__(self, attention: nn.Module, *feed_forward: nn.Module) -> None:
        super().__init__()
        self.attention, self.feed_forward = attention, nn.Sequential(*feed_forward)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(x)
        return x + self.feed_forward(x)


class PartialSelfAttention(nn.Module):
    """YOLOv10's PSA: a transformer on half of the channels, with a head for every 64."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        heads = max(count for count in range(1, max(half // 64, 1) + 1) if half % count == 0)
        self.entry, self.merge = ConvNormAct(channels, channels), ConvNormAct(channels, channels)
        self.transformer = Transformer(
            PixelAttention(half, heads, half // heads // 2, half // heads, positional=True),
            ConvNormAct(half, channels),
            linear_conv(channels, half),
        )

    def forward(self, x: Tensor) -> Tensor:
        kept, attended = self.entry(x).chunk(2, dim=1)
        return self.merge(torch.cat([kept, self.transformer(attended)], dim=1))
