"""Any convolutional network of timm as a backbone."""

import copy
import difflib
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import ExitStack
from itertools import pairwise
from typing import Any, NamedTuple, Self

import timm
import torch
from timm.layers import GELU, BatchNormAct2d
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from defect_lab.errors import UserError
from defect_lab.layers.gelu import ChannelsLastGelu
from defect_lab.layers.wide_depthwise import WideDepthwiseConv

_STRIDES = (8, 16, 32)
_PROBE_SIDE = 64
_SPLIT_NORM = "split_norm"


class _Call(NamedTuple):
    name: str
    layer: Any
    input: Tensor
    output: Tensor


class TimmBackbone(nn.Module):
    """Gives the maps at strides 8, 16 and 32. Its weights come from `weights=`, like any others.

    Layers up to `frozen_stride` keep their initial weights, which spares their backward pass.
    """

    network: Any
    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, frozen_stride: int = 0) -> None:
        super().__init__()
        if not timm.is_model(name):
            close = difflib.get_close_matches(name.partition(".")[0], timm.list_models(), 1)
            raise UserError(f"timm has no model {name}." + "".join(f" Try {c}." for c in close))
        self.network = timm.create_model(name, pretrained=False, features_only=True)
        info, settings = self.network.feature_info, self.network.pretrained_cfg
        levels = {stride: level for level, stride in enumerate(info.reduction())}
        if not set(_STRIDES) <= set(levels):
            raise UserError(f"{name} has the strides {list(levels)}; a backbone needs {_STRIDES}.")
        self._levels, self.strides = [levels[stride] for stride in _STRIDES], _STRIDES
        self.out_channels = tuple(info.channels()[level] for level in self._levels)
        for buffer, key in (("mean", "mean"), ("deviation", "std")):
            self.register_buffer(buffer, torch.tensor(settings[key]).view(1, 3, 1, 1), False)
        _replace_layers(self.network)
        calls = self._trace()
        fine = [n for n, c in enumerate(calls) if c.output.shape[2] * frozen_stride >= _PROBE_SIDE]
        self._frozen = [call.name for call in calls[: max(fine, default=-1) + 1]]
        for layer in self._frozen:
            self.network.get_submodule(layer).requires_grad_(False)
        self.train()

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = self.network((images - self.mean) / self.deviation)
        return [maps[level] for level in self._levels]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen:
            self.network.get_submodule(layer).eval()
        return self

    def in_own_names(self, released: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """The tensors of timm's checkpoint that this part of its network has."""

        def plain(name: str) -> str:
            # timm's feature extractors turn some dots into underscores.
            return name.replace(f".{_SPLIT_NORM}.", ".").replace("_", ".")

        own = {plain(name): f"network.{name}" for name in self.network.state_dict()}
        found = {own[key]: value for name, value in released.items() if (key := plain(name)) in own}
        return found if len(found) == len(own) else {}

    def fold(self) -> nn.Module:
        """Folds each norm that reads a convolution, unless something else reads that too."""
        twin = copy.deepcopy(self)
        for first, second in pairwise(twin._trace()):
            conv, norm = first.layer, second.layer
            is_pair = isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
            if is_pair and second.input is first.output:
                twin.network.set_submodule(first.name, fuse_conv_bn_eval(conv, norm))
                twin.network.set_submodule(second.name, nn.Identity())
        pairs = zip(twin(self._probe()), self(self._probe()), strict=True)
        return twin if all((a - b).norm() <= 1e-2 * b.norm() for a, b in pairs) else self

    def _probe(self) -> Tensor:
        ramp = torch.linspace(0, 999, 3 * _PROBE_SIDE**2, device=self.mean.device)
        return (ramp.square() % 1).view(1, 3, _PROBE_SIDE, _PROBE_SIDE)

    @torch.no_grad()
    def _trace(self) -> list[_Call]:
        """The layers that have weights, in the order in which they run."""
        calls: list[_Call] = []
        names = {m: n for n, m in self.network.named_modules() if list(m.parameters(recurse=False))}

        def note(layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
            calls.append(_Call(names[layer], layer, inputs[0], output))

        with ExitStack() as hooks:
            for layer in names:
                hooks.enter_context(layer.register_forward_hook(note))
            self.network.eval()(self._probe())
        self.network.train(self.training)
        return calls


def _replace_layers(network: nn.Module) -> None:
    for name, layer in list(network.named_modules()):
        if isinstance(layer, GELU):
            network.set_submodule(name, ChannelsLastGelu())
        elif WideDepthwiseConv.suits(layer):
            network.set_submodule(name, WideDepthwiseConv.sharing(layer))
        elif isinstance(layer, nn.LayerNorm):
            layer.register_forward_pre_hook(_in_float32)
        elif isinstance(layer, BatchNormAct2d):
            # timm joins norm and activation. Synchronising that norm would drop the activation.
            norm = nn.BatchNorm2d(layer.num_features, layer.eps, layer.momentum)
            parts = OrderedDict({_SPLIT_NORM: norm, "act": layer.act})
            network.set_submodule(name, nn.Sequential(parts))


def _in_float32(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """As autocast has it on a GPU. In bfloat16, a CPU takes three times as long on narrow maps."""
    return inputs[0].float()
