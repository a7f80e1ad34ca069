"""Counts at 640 px and six classes, as measured on the official graphs and the papers' blocks."""

import pytest
import torch

from defect_lab.evaluation.cost import measure_cost
from tests.support.rows import detector_of


def _cost(*overrides, classes=6):
    with torch.device("meta"):
        return measure_cost(detector_of(*overrides, "scale=paper", classes=classes), (640, 640))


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


@pytest.mark.parametrize(
    ("model", "params", "gflops"),
    [
        ("yolov3", 61_550_659, 155.34),
        ("yolov4m_mish", 24_377_451, 53.44),
        ("yolov5n", 1_772_035, 4.24),
        ("yolov5s", 7_035_811, 15.99),
        ("yolov5m", 20_891_523, 48.28),
        ("yolov7_tiny", 6_028_518, 13.22),
        ("yolov8n", 3_012_018, 8.20),
        ("yolov8s", 11_137_922, 28.65),
        ("yolov8m", 25_859_794, 79.07),
        ("yolov9t", 2_661_236, 11.04),
        ("yolov9s", 9_747_236, 39.62),
        ("yolov10n", 2_709_380, 8.40),
        ("yolov10s", 8_070_996, 24.79),
        ("yolov10m", 16_491_076, 63.99),
    ],
)
def test_comparison_detectors(model, params, gflops):
    cost = _cost(f"model={model}")
    assert cost.params == params
    # The official counter leaves out the matrix products of self-attention.
    assert cost.gflops == pytest.approx(gflops, rel=0.01 if "v10" in model else 0.002)


@pytest.mark.parametrize(
    ("model", "millions", "gflops"),
    [
        ("yolov6n", 4.7, 11.4),
        ("yolov6s", 18.5, 45.3),
        ("gold_yolo_n", 5.6, 12.1),
        ("gold_yolo_s", 21.5, 46.0),
    ],
)
def test_detectors_with_published_costs_alone(model, millions, gflops):
    cost = _cost(f"model={model}", classes=80)
    assert (cost.deployed_params / 1e6, cost.deployed_gflops) == pytest.approx(
        (millions, gflops), rel=0.05
    )
