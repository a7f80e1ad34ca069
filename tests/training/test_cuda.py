"""`make test-gpu` runs these. All other tests are kept from seeing a GPU."""

import pytest
import torch
from pytorch_lightning import Callback

from defect_lab.runs.workspace import Workspace
from defect_lab.training.fit import build_trainer
from tests.support.commands import TINY, epochs_done, lab_json, started, wait_until
from tests.support.gradient_probe import module_of

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and `make test-gpu`"),
]

# Shapes and counts of boxes change after the first recording, and gradients wait for others.
_CHANGING = [
    "recipe.epochs=20",
    "recipe.image_size=128",
    "recipe.augmentation.first_size_share=0.2",
    "recipe.augmentation.mosaic=1",
    "recipe.augmentation.least_zoom=0.4",
    "recipe.nominal_batch_size=16",
]


def _flat_gradients(weights):
    return torch.cat([weight.grad.flatten() for weight in weights if weight.grad is not None])


def _replay_errors(module, precision):
    """Trains, and repeats each replayed pass the plain way."""
    module.use_cuda_graphs()
    replayed, weights, errors = module.replayed, list(module.detector.parameters()), []

    def compared(images, targets):
        waiting = [None if weight.grad is None else weight.grad.clone() for weight in weights]
        terms = replayed(images, targets)
        if replayed.recording:
            actual = _flat_gradients(weights)
            for weight, gradient in zip(weights, waiting, strict=True):
                weight.grad = gradient
            torch.testing.assert_close(
                terms, module._differentiate(images, targets), rtol=1e-3, atol=1e-5
            )
            expected = _flat_gradients(weights)
            errors.append((actual - expected).norm() / expected.norm())
        return terms

    module.replayed = compared
    build_trainer(torch.device("cuda"), precision, 20, [_EpochCount()]).fit(module)
    return torch.stack(errors)


class _EpochCount(Callback):
    def on_train_epoch_end(self, trainer, pl_module):
        pl_module.epoch += 1


@pytest.mark.parametrize(
    ("row", "precision"),
    [
        ("ablation=efc_yolo", "bfloat16"),
        ("ablation=epsc_yolo", "bfloat16"),
        ("ablation=efc_cbam", "float32"),
        ("model=yolov8n", "float16"),
        ("model=yolov5n", "bfloat16"),
        ("model=yolov10n", "bfloat16"),
        ("model=gold_yolo_n", "bfloat16"),
        ("model=compact weights=null", "bfloat16"),
    ],
)
def test_a_replay_gives_the_plain_gradients(tmp_path, row, precision):
    errors = _replay_errors(module_of(tmp_path, *row.split(), *TINY, *_CHANGING), precision)
    # In float16, the scaler finds its scale by letting some gradients overflow.
    errors = errors[errors.isfinite()] if precision == "float16" else errors
    assert len(errors) > 15
    assert errors.max() < 0.03


@pytest.mark.parametrize("graphs", [False, True])
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_a_killed_training_goes_on_and_learns(tmp_path, precision, graphs):
    train = "train", "model=yolov8n", "data=generated", "recipe.epochs=8", "recipe.image_size=128"
    train += f"trainer.precision={precision}", f"trainer.cuda_graphs={graphs}"
    with started(tmp_path, *train):
        wait_until(lambda: epochs_done(tmp_path) >= 2)
    result = lab_json(tmp_path, *train)
    first, second = Workspace(tmp_path).run(result["run"]).provenance().attempts
    assert first.hardware == torch.cuda.get_device_name()
    assert second.first_epoch >= 2
    assert result["val"]["map50"] > 0.7

    suppression = "suppression.iou=0.499"
    on_gpu = lab_json(tmp_path, "evaluate", f"run={result['run']}", suppression)
    on_cpu = lab_json(
        tmp_path, "evaluate", f"run={result['run']}", f"{suppression}9", CUDA_VISIBLE_DEVICES=""
    )
    assert on_cpu["val"]["map50"] == pytest.approx(on_gpu["val"]["map50"], abs=0.002)
