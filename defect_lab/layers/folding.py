"""Turns trained modules into their cheaper, equivalent inference form."""

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval


def fold_all(module: nn.Module) -> nn.Module:
    """Replaces, in place, every module that has a `fold` method by what that method returns."""
    fold = getattr(module, "fold", None)
    # A user's block may hold a child named `fold`, such as `nn.Fold`.
    if callable(fold) and not isinstance(fold, nn.Module):
        module = fold()
    for name, child in module.named_children():
        setattr(module, name, fold_all(child))
    return module


class FoldableSequence(nn.Sequential):
    """A sequence whose batch norms each directly follow a convolution."""

    def fold(self) -> nn.Module:
        layers: list[nn.Module] = []
        for layer in self:
            if isinstance(layer, nn.BatchNorm2d | nn.SyncBatchNorm):
                conv = layers.pop()
                assert isinstance(conv, nn.Conv2d)
                layer = fuse_conv_bn_eval(conv, layer)
            layers.append(layer)
        return nn.Sequential(*layers)
