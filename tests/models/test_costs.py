"""Counts at 640 px and six classes, as measured on the official graphs and the papers' blocks."""

import pytest
import torch

from defect_lab.evaluation.cost import measure_cost
from tests.support.rows import detector_of


def _cost(*overrides):
    with torch.device("meta"):
        return measure_cost(detector_of(*overrides, "scale=paper"), (640, 640))


@pytest.mark.parametrize(
    ("row", "params", "gflops"),
    [
        ("ablation=v7", 37_223_526, 105.20),
        ("ablation=v7_sca", 37_331_142, 105.25),
        ("ablation=v7_bi", 37_354_598, 105.62),
        ("ablation=v7_sca_bi", 37_462_214, 105.67),
        ("ablation=v7_ff", 31_895_910, 39.56),
        ("ablation=v7_ff_sca", 32_003_526, 39.58),
        ("ablation=v7_ff_bi", 32_026_982, 39.67),
        ("ablation=efc_yolo", 32_134_598, 39.68),
        ("component=[fusion_faster_a]", 31_617_126, 78.57),
        ("component=[fusion_faster_a,sca,bifpn]", 31_855_814, 79.04),
        ("ablation=v9c", 51_011_140, 238.91),
        ("ablation=epsc_yolo", 51_118_454, 237.8),
    ],
)
def test_as_trained(row, params, gflops):
    cost = _cost(row)
    assert cost.params == params
    assert cost.gflops == pytest.approx(gflops, rel=0.002)


@pytest.mark.parametrize(
    ("row", "params", "gflops"),
    # The official count of fused YOLOv7 still includes its 1,891 folded implicit values.
    [("ablation=v7", 36_508_742 - 1_891, 103.24), ("ablation=v9c", 25_231_714, 101.82)],
)
def test_as_deployed(row, params, gflops):
    cost = _cost(row)
    assert cost.deployed_params == params
    assert cost.deployed_gflops == pytest.approx(gflops, rel=0.002)
