"""Depthwise convolutions wider than 3×3, with a weight gradient that suits CPUs."""

from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_WIDEST_QUICK_KERNEL = 3


class WideDepthwiseConv(nn.Conv2d):
    """torch's CPU kernel for these weights' gradient takes ten times as long as the forward pass.

    That gradient is itself a depthwise convolution, of each input map with its output's gradient.
    """

    @staticmethod
    def suits(layer: nn.Module) -> bool:
        return (
            type(layer) is nn.Conv2d
            and layer.groups == layer.in_channels == layer.out_channels
            and layer.kernel_size[1] > _WIDEST_QUICK_KERNEL
            and layer.stride == layer.dilation == (1, 1)
            and layer.padding_mode == "zeros"
            and not isinstance(layer.padding, str)
        )

    @classmethod
    def sharing(cls, conv: Any) -> Self:
        """With the weights of a convolution that it `suits`."""
        shape = conv.in_channels, conv.out_channels, conv.kernel_size
        twin = cls(*shape, padding=conv.padding, groups=conv.groups, device="meta")
        twin.weight, twin.bias = conv.weight, conv.bias
        return twin

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or x.device.type != "cpu":
            return super().forward(x)
        bias = None if self.bias is None else self.bias.detach()
        output = self._conv_forward(x, self.weight.detach(), bias)
        return _WeightGradients.apply(output, x.detach(), self.padding, self.weight, self.bias)


class _WeightGradients(torch.autograd.Function):
    """Passes on the output of a convolution with detached weights, and gives them gradients."""

    @staticmethod
    def forward(ctx: Any, output: Tensor, x: Tensor, padding: Any, *weights: Any) -> Tensor:
        ctx.save_for_backward(x)
        ctx.padding = padding
        # Otherwise the result would be a view, on which no activation may work in place.
        ctx.mark_dirty(output)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x,) = ctx.saved_tensors
        count, channels, height, width = x.shape
        maps = x.to(gradient.dtype).permute(2, 3, 0, 1).reshape(1, height, width, -1)
        kernels = gradient.reshape(count * channels, 1, *gradient.shape[2:])
        each = F.conv2d(maps.permute(0, 3, 1, 2), kernels, padding=ctx.padding, groups=len(kernels))
        of_weight = each.view(count, channels, 1, *each.shape[2:]).float().sum(0)
        of_bias = gradient.sum((0, 2, 3)) if ctx.needs_input_grad[4] else None
        return gradient, None, None, of_weight, of_bias
