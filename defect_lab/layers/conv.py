"""Convolution, batch norm and activation: the unit that every detector is made of."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

Activation = Callable[[], nn.Module]

batch_norm = partial(nn.BatchNorm2d, eps=1e-3, momentum=0.03)


def dense(maps: Tensor) -> Tensor:
    """Channels-last, and without the gaps that a slice of channels has."""
    return maps.contiguous(memory_format=torch.channels_last)


class ConvNormAct(nn.Module):
    """A bias-free convolution with "same" padding, then batch norm, then an activation."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int = 1,
        stride: int = 1,
        groups: int = 1,
        activation: Activation = nn.SiLU,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding=(kernel_size - 1) // 2,
            groups=groups,
            bias=False,
        )
        self.norm = batch_norm(out_channels)
        self.act = activation()

    def forward(self, x: Tensor) -> Tensor:
        y = self.act(self.norm(self.conv(x)))
        if y.requires_grad and y.is_cpu:
            # A concatenation hands back slices, for which the activation has no vectorised kernel.
            y.register_hook(lambda gradient: None if gradient is None else dense(gradient))
        return y

    def folded_conv(self) -> nn.Conv2d:
        """One convolution that equals the convolution and its norm in evaluation mode."""
        return fuse_conv_bn_eval(self.conv, self.norm)

    def fold(self) -> nn.Module:
        return nn.Sequential(OrderedDict(conv=self.folded_conv(), act=self.act))


def strided_conv(in_channels: int, out_channels: int) -> nn.Module:
    """The 3×3 convolution that halves the resolution."""
    return ConvNormAct(in_channels, out_channels, 3, stride=2)


def linear_conv(in_channels: int, out_channels: int) -> nn.Module:
    """A 1×1 and its norm, without an activation."""
    return ConvNormAct(in_channels, out_channels, activation=nn.Identity)


def depthwise_conv(channels: int, activation: Activation = nn.SiLU) -> nn.Module:
    return ConvNormAct(channels, channels, 3, groups=channels, activation=activation)
