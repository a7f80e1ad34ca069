import copy
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from defect_lab.losses.targets import Targets
from defect_lab.runs.spec import TRAINING_REVISION
from defect_lab.training.cuda_graph import is_replayable
from defect_lab.training.fit import build_trainer
from tests.support.commands import TINY, add_block
from tests.support.gradient_probe import first_update, module_of, summed_by_hand
from tests.support.rows import EFC_ROWS, EPSC_ROWS, config_of

_ACCUMULATING = [*TINY, "recipe.nominal_batch_size=16", "recipe.warmup.epochs=0"]


def _assert_same(actual, expected):
    actual, expected = (
        torch.cat([g.flatten() for g in side.values()]) for side in (actual, expected)
    )
    assert (actual - expected).norm() < 1e-4 * expected.norm()


@pytest.mark.parametrize("row", ["ablation=v7", "ablation=v9c"])
def test_accumulated_gradients_are_the_sum_over_images(tmp_path, row):
    actual, _ = first_update(module_of(tmp_path, row, *_ACCUMULATING))
    _assert_same(actual, summed_by_hand(module_of(tmp_path, row, *_ACCUMULATING), 2, 1))


def test_two_ranks_give_the_sum_over_ranks(tmp_path):
    torchrun = [
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    probe = ["-m", "tests.support.gradient_probe", tmp_path, *_ACCUMULATING]
    subprocess.run(
        [sys.executable, "-m", *torchrun, *probe], cwd=Path(__file__).parents[2], check=True
    )
    _assert_same(*torch.load(tmp_path / "gradients.pt"))


def _assert_learning(gradients):
    assert all(gradient.isfinite().all() for gradient in gradients.values())
    assert next(iter(gradients.values())).any()


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(row, marks=() if row.endswith("_yolo") else pytest.mark.soak)
        for row in EFC_ROWS + EPSC_ROWS
    ],
)
def test_a_step_at_the_papers_scale(tmp_path, row):
    module = module_of(tmp_path, f"ablation={row}", *TINY, "scale=paper", "recipe.batch_size=1")
    assert module.batches.canvas == (640, 640)
    _assert_learning(first_update(module)[0])
    assert module.average.updates == 1


@pytest.mark.parametrize(
    "row",
    [
        *(
            f"model=yolov{name}"
            for name in ("3", "4m_mish", "5n", "6n", "7_tiny", "8n", "9t", "10n")
        ),
        "model=gold_yolo_n",
        *(f"ablation=efc_{name}" for name in ("ca", "eca", "simam", "cbam", "gam", "weighted")),
    ],
)
def test_a_step_of_the_comparison_rows(tmp_path, row):
    gradients, _ = first_update(
        module_of(tmp_path, row, *TINY, "component=ema" if "model" in row else "seed=0")
    )
    assert all(gradient.isfinite().all() for gradient in gradients.values())
    assert any(gradient.any() for gradient in gradients.values())


@pytest.mark.parametrize("row", ["efc_yolo", "epsc_yolo"])
def test_a_step_in_mixed_precision(tmp_path, row):
    module = module_of(tmp_path, f"ablation={row}", *TINY, "recipe.batch_size=2")
    _assert_learning(first_update(module, "bfloat16")[0])


@pytest.mark.parametrize("model", ["yolov7", "yolov5n", "yolov6n", "yolov10n"])
def test_boxes_left_in_unused_slots_change_no_loss(tmp_path, model):
    module = module_of(tmp_path, f"model={model}", *TINY)
    images, targets = module.batches.draw(0, 0, torch.device("cpu"))
    stale = Targets(targets.boxes.flip(0), targets.labels.flip(0), torch.zeros_like(targets.valid))
    wider = Targets(*(torch.cat(pair, dim=1) for pair in zip(targets, stale, strict=True)))
    outputs = module.detector(images)
    torch.testing.assert_close(module.loss(outputs, wider), module.loss(outputs, targets))


def test_a_users_block_is_never_replayed(tmp_path):
    add_block(tmp_path, "counting", "pass")
    for component, expected in (("sca", True), ("counting", False)):
        network = config_of(f"component={component}", f"workspace={tmp_path}").network
        assert is_replayable(network) == expected


_PINNED = {1: {"efc_yolo": (0.167964, 0.17295), "epsc_yolo": (28.0855, 32.868)}}


@pytest.mark.parametrize("row", ["efc_yolo", "epsc_yolo"])
def test_pinned_losses(tmp_path, row):
    """If a change moves these on purpose, raise TRAINING_REVISION, so old runs are not reused."""
    recipe = ["recipe=yolov7", "recipe.image_size=128", "recipe.warmup.bias_learning_rate=0.001"]
    module = module_of(tmp_path, f"ablation={row}", *TINY, *recipe)
    first, mean = _PINNED[TRAINING_REVISION][row]
    images, targets = module.batches.draw(0, 0, torch.device("cpu"))
    terms = module.loss(copy.deepcopy(module.detector)(images), targets)
    assert sum(terms.values()).item() == pytest.approx(first, rel=1e-4)
    build_trainer(torch.device("cpu"), "float32", 1, []).fit(module)
    # Assignment is discrete, so rounding alone moves the later losses by up to 0.7%.
    assert sum(module.mean_losses().values()) == pytest.approx(mean, rel=0.015)
