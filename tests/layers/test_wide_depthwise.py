import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from defect_lab.layers.wide_depthwise import WideDepthwiseConv


def _gradients(conv, x, in_bfloat16=False):
    x = x.clone().requires_grad_()
    with torch.autocast("cpu", enabled=in_bfloat16):
        output = conv(x)
    output.sigmoid_().square().sum().backward()
    return [x.grad, *(parameter.grad for parameter in conv.parameters())]


@given(
    shape=st.tuples(st.integers(1, 3), st.integers(1, 20), st.integers(7, 12), st.integers(7, 12)),
    kernel=st.sampled_from([(7, 7), (5, 5), (1, 7), (4, 4)]),
    padded=st.booleans(),
    bias=st.booleans(),
    layout=st.sampled_from([torch.channels_last, torch.contiguous_format]),
)
def test_gradients_are_torchs(shape, kernel, padded, bias, layout):
    torch.manual_seed(0)
    channels, padding = shape[1], tuple(side // 2 * padded for side in kernel)
    plain = nn.Conv2d(channels, channels, kernel, padding=padding, groups=channels, bias=bias)
    assert WideDepthwiseConv.suits(plain)
    wide = WideDepthwiseConv.sharing(copy.deepcopy(plain))
    x = torch.randn(shape).contiguous(memory_format=layout)
    torch.testing.assert_close(_gradients(wide, x), _gradients(plain, x), rtol=1e-4, atol=1e-4)


def test_under_autocast_the_gradients_are_float32_and_near_the_exact_ones():
    torch.manual_seed(0)
    plain, x = nn.Conv2d(8, 8, 7, padding=3, groups=8), torch.randn(4, 8, 24, 16)
    found = _gradients(WideDepthwiseConv.sharing(copy.deepcopy(plain)), x, in_bfloat16=True)
    for own, exact in zip(found, _gradients(plain, x), strict=True):
        assert own.dtype == torch.float32
        assert (own - exact).norm() < 0.02 * exact.norm()


@pytest.mark.parametrize(
    "change",
    [{"stride": 2}, {"dilation": 2}, {"groups": 2}, {"padding": "same"}, {"kernel_size": 3}],
)
def test_other_convolutions_are_left_alone(change):
    assert not WideDepthwiseConv.suits(nn.Conv2d(4, 4, **{"kernel_size": 7, "groups": 4} | change))
