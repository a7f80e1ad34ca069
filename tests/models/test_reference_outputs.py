"""Checkpoints in the official layouts, against outputs of the official implementations."""

import json

import numpy as np
import pytest
import torch

from defect_lab.models.pretrained.loading import in_own_names, load
from defect_lab.models.pretrained.reading import read_tensors
from tests.support.reference_weights import official_module
from tests.support.rows import detector_of


def _loaded(shared, tmp_path, layout, *overrides):
    torch.save({"model": official_module(shared, layout), "ema": None}, tmp_path / "released.pt")
    detector = detector_of("scale=paper", *overrides, classes=80)
    tensors = in_own_names(read_tensors(tmp_path / "released.pt", "released.pt"), detector)
    (tmp_path / "released.pt").unlink()
    return detector, load(tensors, detector)


@pytest.mark.parametrize(
    "family",
    [
        "yolov3",
        "yolov5n",
        "yolov5m",
        "yolov7",
        "yolov7_tiny",
        "yolov8n",
        "yolov8m",
        "yolov9c",
        "yolov10n",
    ],
)
def test_forward_outputs(shared, tmp_path, family):
    expected = json.loads((shared / "reference/forward_outputs.json").read_text())[family]
    detector, loaded = _loaded(shared, tmp_path, family, f"model={family}")
    assert loaded == (1, [])
    pixels = np.random.RandomState(12345).random_sample((2, 3, 128, 128))
    with torch.no_grad():
        outputs = detector.train()(torch.from_numpy(pixels).float())
    heads = [outputs[name] for name in ("auxiliary", "main") if name in outputs]
    if family.startswith(("yolov8", "yolov10")):
        heads = [[half.mT for half in detector.head.join_levels(maps)] for maps in heads]
    for raw, wanted in zip((raw for maps in heads for raw in maps), expected, strict=True):
        assert list(raw.shape) == wanted["shape"]
        places = np.linspace(0, raw.numel() - 1, 64).round().astype(int)
        np.testing.assert_allclose(raw.flatten()[places], wanted["values"], atol=0.002)


@pytest.mark.parametrize("family", ["yolov9t", "yolov9s", "yolov10s", "yolov10m"])
def test_layouts_without_reference_outputs_load_whole(shared, tmp_path, family):
    assert _loaded(shared, tmp_path, family, f"model={family}")[1] == (1, [])


def test_a_converted_yolov9c_fills_the_main_branch(shared, tmp_path):
    _, loaded = _loaded(shared, tmp_path, "yolov9c_main_only", "model=yolov9c")
    assert loaded == (pytest.approx(25_498_752 / 51_182_080), [])


def test_a_component_loses_only_the_layers_whose_input_it_widens(shared, tmp_path):
    _, loaded = _loaded(shared, tmp_path, "yolov7", "ablation=v7_sca_bi")
    assert loaded.reshaped == ["neck.bottom_up4.bypass.conv", "neck.bottom_up4.entry.conv"]
    new = 107_616 + 2 * 768 * 256
    assert loaded.share == pytest.approx(1 - new / (37_622_682 + 107_616 + 131_072))
