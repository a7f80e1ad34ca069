"""Colour jitter on a whole batch."""

import torch
from torch import Tensor


def scale_hsv(images: Tensor, gains: Tensor) -> Tensor:
    """Multiplies hue, saturation and value of (N, 1 or 3, H, W) images in 0–1 by (N, 3) gains."""
    hue_gain, saturation_gain, value_gain = gains[:, :, None, None, None].unbind(1)
    value = images.amax(dim=1, keepdim=True)
    new_value = (value * value_gain).clamp(max=1)
    if images.shape[1] == 1:
        return new_value
    chroma = value - images.amin(dim=1, keepdim=True)
    saturation = (chroma / value.clamp(min=1e-6) * saturation_gain).clamp(max=1)
    red, green, blue = (images / chroma.clamp(min=1e-6)).chunk(3, dim=1)
    is_red, is_green, _ = (images == value).chunk(3, dim=1)
    sextant = torch.where(is_green, 2 + blue - red, 4 + red - green)
    sextant = torch.where(is_red, green - blue, sextant) % 6 * hue_gain
    phase = (sextant + torch.arange(5, 0, -2, device=images.device)[:, None, None]) % 6
    return new_value * (1 - saturation * phase.minimum(4 - phase).clamp(0, 1))
