"""The papers' blocks against their definitions, written the plain way."""

import pytest
import torch
from torch.nn import functional as F

from defect_lab.layers.cisba import Cisba
from defect_lab.layers.coordinate_attention import ShortcutCoordinateAttention
from defect_lab.layers.eca import Eca
from defect_lab.layers.ema_attention import EmaAttention
from defect_lab.layers.fusion_faster import PartialConv
from defect_lab.layers.involution import Involution
from defect_lab.layers.pyconv import pyconv2, pyconv3
from defect_lab.layers.simam import SimAm


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda: EmaAttention(128), 176),
        (lambda: pyconv3(64, 128), 56_576),
        (lambda: pyconv2(64, 128), 62_720),
        (lambda: Cisba(512), 135_810),
        (lambda: Cisba(512, kernel_size=7), 300_930),
        (lambda: ShortcutCoordinateAttention(512), 107_616),
    ],
)
def test_parameter_counts(build, count):
    assert sum(parameter.numel() for parameter in build().parameters()) == count


def test_involution_equals_the_unfolded_sum():
    block, x = Involution(32).eval(), torch.randn(2, 32, 5, 7)
    kernels = block.generate(block.reduce(x)).reshape(2, 2, 1, 9, 5, 7)
    neighbours = F.unfold(x, 3, padding=1).view(2, 2, 16, 9, 5, 7)
    torch.testing.assert_close(block(x), (kernels * neighbours).sum(dim=3).view_as(x))


def test_ema_equals_one_group_at_a_time():
    block, x = EmaAttention(16), torch.randn(2, 16, 5, 7)
    groups = []
    for group in x.split(4, dim=1):
        rows, columns = (block.axis_gate(group.mean(axis, keepdim=True)) for axis in (3, 2))
        p, q = block.norm(group * rows.sigmoid() * columns.sigmoid()), block.local(group)
        weights = sum(
            torch.einsum("nc,nchw->nhw", a.mean((2, 3)).softmax(1), b) for a, b in ((p, q), (q, p))
        )
        groups.append(group * weights[:, None].sigmoid())
    torch.testing.assert_close(block(x), torch.cat(groups, dim=1))


def test_partial_convolution_passes_three_quarters_unchanged():
    x = torch.randn(1, 16, 4, 4)
    assert (PartialConv(16)(x) == x).all(dim=(0, 2, 3)).tolist() == [False] * 4 + [True] * 12


def test_simam_follows_its_energy():
    x = torch.randn(2, 3, 4, 5)
    energy = (x - x.mean((2, 3), keepdim=True)) ** 2 / (4 * (x.var((2, 3), keepdim=True) + 1e-4))
    torch.testing.assert_close(SimAm(3)(x), x * (energy + 0.5).sigmoid())


def test_eca_sizes_its_kernel_by_the_channels():
    assert [Eca(channels).conv.kernel_size[0] for channels in (64, 128, 512)] == [3, 5, 5]
