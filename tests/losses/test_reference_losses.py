"""Both losses against values from the official implementations."""

import numpy as np
import pytest
import torch

from defect_lab.data.batches import pad_targets
from defect_lab.losses import targets as targets_module
from defect_lab.losses.ota import OtaLoss
from defect_lab.losses.task_aligned import TaskAlignedLoss
from defect_lab.models.anchor_head import AnchorHead
from defect_lab.models.distribution_head import DistributionHead
from defect_lab.ops.boxes import Objects

_HEAD = (8, 8, 8), (8, 16, 32), 6, 96


@pytest.fixture(autouse=True, params=[2**23, 1], ids=["whole batch", "image by image"])
def _chunking(request, monkeypatch):
    monkeypatch.setattr(targets_module, "_ELEMENTS_AT_ONCE", request.param)


def _targets(rows):
    objects = []
    for image in range(3):
        own = rows[rows[:, 0] == image]
        centre, half = own[:, 2:4] * 96, own[:, 4:] * 48
        objects.append(Objects(np.hstack([centre - half, centre + half]), own[:, 1].astype(int)))
    return pad_targets(objects, torch.device("cpu"))


def _maps(reference, name):
    return [
        torch.tensor(reference[f"{name}_{level}"]).float().requires_grad_() for level in range(3)
    ]


def _check_terms(terms, reference):
    total = 3 * sum(terms.values())
    total.backward()
    np.testing.assert_allclose([term.item() for term in terms.values()], reference["terms"], 1e-4)
    assert total.item() == pytest.approx(reference["total"], rel=1e-4)


def test_yolov7(shared):
    reference, head = np.load(shared / "reference/loss_yolov7.npz"), AnchorHead(*_HEAD)
    head.anchors.copy_(torch.tensor(reference["anchors_px"]))
    maps = _maps(reference, "pred")
    _check_terms(OtaLoss(head, 96)({"main": maps}, _targets(reference["targets"])), reference)
    for level, raw in enumerate(maps):
        np.testing.assert_allclose(raw.grad, reference[f"grad_{level}"], rtol=1e-3, atol=1e-7)


def test_yolov9(shared):
    reference = np.load(shared / "reference/loss_yolov9.npz")
    outputs = {"main": _maps(reference, "main"), "auxiliary": _maps(reference, "aux")}
    loss = TaskAlignedLoss(DistributionHead(*_HEAD))
    _check_terms(loss(outputs, _targets(reference["targets"])), reference)
    for name, maps in zip(("main", "aux"), outputs.values(), strict=True):
        norms = [raw.grad.norm().item() for raw in maps]
        np.testing.assert_allclose(norms, reference[f"{name}_grad_norms"], 1e-4)


@pytest.mark.parametrize("is_anchored", [True, False])
def test_a_defect_free_batch_teaches_background_alone(is_anchored):
    head = (AnchorHead if is_anchored else DistributionHead)(*_HEAD)
    loss = OtaLoss(head, 96) if is_anchored else TaskAlignedLoss(head)
    maps = head([torch.randn(3, 8, side, side) for side in (12, 6, 3)])
    terms = loss({"main": maps}, _targets(np.zeros((0, 6), np.float32)))
    sum(terms.values()).backward()
    assert [name for name in terms if terms[name] != 0] == [
        "objectness" if is_anchored else "class"
    ]
    assert all(p.grad.isfinite().all() for p in head.parameters() if p.requires_grad)
