"""Differentiable overlaps of xyxy boxes. Leading dimensions broadcast."""

import math

import torch
from torch import Tensor

_EPS = 1e-7


def iou(a: Tensor, b: Tensor) -> Tensor:
    (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = a.unbind(-1), b.unbind(-1)
    width = (ax2.minimum(bx2) - ax1.maximum(bx1)).clamp(min=0)
    height = (ay2.minimum(by2) - ay1.maximum(by1)).clamp(min=0)
    shared = width * height
    return shared / ((ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1) - shared + _EPS)


def complete_iou(a: Tensor, b: Tensor) -> Tensor:
    """IoU less penalties for distance and aspect ("Distance-IoU Loss", Zheng et al., 2020)."""
    (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = a.unbind(-1), b.unbind(-1)
    overlap = iou(a, b)
    hull_width = ax2.maximum(bx2) - ax1.minimum(bx1)
    hull_height = ay2.maximum(by2) - ay1.minimum(by1)
    distance = ((ax1 + ax2 - (bx1 + bx2)).square() + (ay1 + ay2 - (by1 + by2)).square()) / 4
    a_angle = torch.atan((ax2 - ax1) / (ay2 - ay1 + _EPS))
    b_angle = torch.atan((bx2 - bx1) / (by2 - by1 + _EPS))
    aspect = (4 / math.pi**2) * (a_angle - b_angle).square()
    trade_off = (aspect / (1 + _EPS - overlap + aspect)).detach()
    diagonal = hull_width.square() + hull_height.square() + _EPS
    return overlap - distance / diagonal - trade_off * aspect


def generalised_iou(a: Tensor, b: Tensor) -> Tensor:
    """IoU less the empty share of the enclosing box (Rezatofighi et al., 2019)."""
    overlap = iou(a, b)
    hull = _area(a[..., :2].minimum(b[..., :2]), a[..., 2:].maximum(b[..., 2:])) + _EPS
    areas = _area(*a.chunk(2, dim=-1)) + _area(*b.chunk(2, dim=-1))
    return overlap - (hull - areas / (1 + overlap)) / hull


def _area(top_left: Tensor, bottom_right: Tensor) -> Tensor:
    # The gradient of `prod` would make the host wait for a GPU.
    width, height = (bottom_right - top_left).unbind(-1)
    return width * height
