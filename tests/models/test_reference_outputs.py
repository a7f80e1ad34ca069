"""The baselines against outputs of the official implementations."""

import json

import numpy as np
import pytest
import torch

from tests.support.official_names import own_name
from tests.support.rows import detector_of

_LEFT_ALONE = ("num_batches_tracked", "running_", "anchor", "dfl")


def _weights(position, key, shape):
    noise = np.random.RandomState(position).standard_normal(shape)
    if key.endswith("implicit"):
        return 0.1 * noise + (".im." in key)
    if len(shape) > 1:
        return noise / np.sqrt(noise[0].size)
    return 0.1 * noise + key.endswith("weight")


@pytest.mark.parametrize("family", ["yolov7", "yolov9c"])
def test_forward_outputs(shared, family):
    shapes = json.loads((shared / f"reference/tensor_shapes/{family}.json").read_text())
    expected = json.loads((shared / "reference/forward_outputs.json").read_text())[family]
    detector = detector_of(f"model={family}", "scale=paper", classes=80).train()
    unset = {name: tensor for name, tensor in detector.named_parameters() if tensor.requires_grad}
    pixels = np.random.RandomState(12345).random_sample((2, 3, 128, 128))
    with torch.no_grad():
        for position, (key, shape) in enumerate(shapes.items()):
            if not any(word in key for word in _LEFT_ALONE):
                tensor = unset.pop(own_name(family, key))
                assert list(tensor.shape) == shape, key
                tensor.copy_(torch.from_numpy(_weights(position, key, shape)))
        outputs = detector(torch.from_numpy(pixels).float())
    assert not unset
    for raw, wanted in zip(outputs.get("auxiliary", []) + outputs["main"], expected, strict=True):
        assert list(raw.shape) == wanted["shape"]
        places = np.linspace(0, raw.numel() - 1, 64).round().astype(int)
        np.testing.assert_allclose(raw.flatten()[places], wanted["values"], atol=0.002)
