import math

import pytest
import torch

from defect_lab.training.muon import orthogonalise
from defect_lab.training.optimisation import NormWarmup, Schedule, build_optimizer
from defect_lab.training.weight_average import WeightAverage
from tests.support.rows import config_of, detector_of


def test_yolov7s_schedule():
    schedule = Schedule(config_of("model=yolov7", "scale=paper").recipe, batches_per_epoch=100)
    assert (schedule.learning_rate(0), schedule.learning_rate(0, bias=True)) == (0, 0.1)
    assert [schedule.accumulation(seen) for seen in (0, 400, 1000)] == [1, 2, 4]
    rates = [schedule.learning_rate(100 * epoch) for epoch in (150, 300)]
    assert rates == pytest.approx([0.0055, 0.001])


def test_yolov9s_schedule():
    schedule = Schedule(config_of("model=yolov9c", "scale=paper").recipe, batches_per_epoch=100)
    assert (schedule.warmup_batches, schedule.accumulation(9999)) == (300, 1)
    assert schedule.learning_rate(100 * 75) == pytest.approx(0.01 - 0.0099 / 4)


def test_only_convolution_weights_decay():
    detector, recipe = detector_of("ablation=efc_yolo"), config_of("scale=paper").recipe
    groups = build_optimizer(detector, recipe).param_groups
    decays = {id(p): group["weight_decay"] for group in groups for p in group["params"]}
    for name, parameter in detector.named_parameters():
        is_kernel = name.endswith("weight") and parameter.ndim == 4
        assert decays[id(parameter)] == (0.0005 if is_kernel else 0), name


def test_the_average_ramps_up_and_covers_the_norms_statistics():
    live = detector_of("ablation=v7")
    average = WeightAverage(live, 0.9999, 2000)
    live.backbone.stem.conv1.norm.running_mean.fill_(1)
    average.update()
    moved = average.detector.backbone.stem.conv1.norm.running_mean[0].item()
    assert moved == pytest.approx(1 - 0.9999 * (1 - math.exp(-1 / 2000)))


@pytest.mark.parametrize("shape", [(2, 8, 72), (2, 64, 16)])
def test_orthogonalised_updates_have_singular_values_near_one(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    values = torch.linalg.svdvals(orthogonalise(matrices))
    assert 0.6 < values.min() < values.max() < 1.25


def test_the_norms_statistics_forget_their_start_at_once():
    warmup = NormWarmup(norm := torch.nn.BatchNorm2d(1, momentum=0.25))
    for seen, value in enumerate([10.0, 20.0, 30.0, 20.0, 60.0]):
        warmup.apply(seen)
        norm(torch.full((2, 1, 2, 2), value))
    assert (norm.running_mean.item(), norm.momentum) == pytest.approx((30, 0.25))
