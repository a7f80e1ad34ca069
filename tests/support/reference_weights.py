"""The seeded weights with which the official implementations gave the reference outputs."""

import json

import numpy as np
import torch

_LEFT_ALONE = ("num_batches_tracked", "running_", "anchor", "dfl")


def _weights(position, key, shape):
    noise = np.random.RandomState(position).standard_normal(shape)
    if key.endswith("implicit"):
        return 0.1 * noise + (".im." in key)
    if len(shape) > 1:
        return noise / np.sqrt(noise[0].size)
    return 0.1 * noise + key.endswith("weight")


def official_module(shared, family):
    """A tree of modules with the official keys, as a released checkpoint pickles it."""
    shapes = json.loads((shared / f"reference/tensor_shapes/{family}.json").read_text())
    root = torch.nn.Module()
    for position, (key, shape) in enumerate(shapes.items()):
        if not any(word in key for word in _LEFT_ALONE):
            node, (*path, leaf) = root, key.split(".")
            for name in path:
                node = node._modules.setdefault(name, torch.nn.Module())
            values = torch.from_numpy(_weights(position, key, shape)).float()
            node.register_parameter(leaf, torch.nn.Parameter(values))
    return root
