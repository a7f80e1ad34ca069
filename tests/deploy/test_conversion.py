"""`to_onnx` itself compares the result with torch, at other sizes than it traced."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

from defect_lab.deploy.conversion import to_onnx
from defect_lab.errors import UserError
from defect_lab.layers.adaptive_pooling import _means
from defect_lab.models.detector import Detector
from defect_lab.models.distance_head import DistanceHead
from defect_lab.studies.composition import Composer
from tests.support.rows import detector_of

_MODELS = [f"model={name}" for name in Composer([]).options("model")]
_COMPONENT_ROWS = "efc_yolo efc_ca efc_eca efc_simam efc_cbam efc_gam efc_weighted epsc_yolo"


class _Small(Detector):
    def __init__(self, block):
        super().__init__()
        self.block, self.stem = block, nn.Conv2d(3, 8, 8, 8)
        self.head = DistanceHead([8], [8], 2, 64)
        nn.init.normal_(self.head.levels[0].box_output.weight, std=30)

    def forward(self, images):
        return {"main": self.head([self.block(self.stem(images))])}


@pytest.mark.soak
@pytest.mark.parametrize(
    "row",
    [*_MODELS, *(f"ablation={r}" for r in _COMPONENT_ROWS.split()), "component=fusion_faster_a"],
)
def test_every_detector_and_component_exports(row):
    assert b"defect_lab/" not in to_onnx(detector_of(row).deployed())


def test_a_block_that_branches_on_size_is_refused():
    with pytest.raises(UserError, match="do not branch on sizes"):
        to_onnx(_Small(lambda x: x * 9 if x.shape[2] > 4 else x).deployed())


@given(st.integers(1, 12), st.integers(1, 12))
def test_the_exported_form_of_adaptive_pooling_is_torchs(length, count):
    x = torch.rand(1, 1, length, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(x @ _means(length, count, x).T, F.adaptive_avg_pool1d(x, count))
