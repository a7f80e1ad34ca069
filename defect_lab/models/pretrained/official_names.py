"""From the keys of released checkpoints, `model.<layer>.<part>`, to this package's names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

Layers = dict[int, str]
Parts = list[tuple[str, str]]


class Layout(NamedTuple):
    layers: Layers
    parts: Parts
    """Regular expressions and their replacements, applied in turn."""


def _numbered(numbers: Iterable[int], names: Sequence[str], prefix: str = "") -> Layers:
    return {number: prefix + name for number, name in zip(numbers, names, strict=True)}


_STAGES = [
    "stages.0.block",
    *(f"stages.{n}.{part}" for n in (1, 2, 3) for part in ("down", "block")),
]
_BACKBONE = ["stem.down1", "stem.down2", *_STAGES]
_NECK = ["top_down4", "top_down3", "down3", "bottom_up4", "down4", "bottom_up5"]
_TOWERS: Parts = [
    (r"(towers\.\d)\.0", r"\1.first"),
    (r"(towers\.\d)\.1", r"\1.second"),
    (r"(towers\.\d)\.2", r"\1.output"),
]
_PREDICTORS: Parts = [
    (r"head\.m\.(\d)", r"head.predictors.\1.conv"),
    (r"head\.ia\.(\d)\.implicit", r"head.predictors.\1.shift"),
    (r"head\.im\.(\d)\.implicit", r"head.predictors.\1.scale"),
]


def _plain(first: int = 0, gap: int = 0) -> Layers:
    """YOLOv8's numbering, from `first`, with `gap` more layers before the neck."""
    neck = (first + gap + number for number in (12, 15, 16, 18, 19, 21))
    layers = _numbered(range(first, first + 9), _BACKBONE, "backbone.") | {first + 9: "pooling"}
    return layers | _numbered(neck, _NECK, "neck.")


def _towers(head: str, box: str, classes: str) -> Parts:
    return [
        (rf"heads\.{box}", f"{head}.box_towers"),
        (rf"heads\.{classes}", f"{head}.class_towers"),
    ]


def _yolov3() -> Layout:
    layers = _numbered(
        range(11), ["stem.conv1", "stem.down1", "stem.unit", *_BACKBONE[1:]], "backbone."
    )
    neck = ["bodies.0", "bodies.0.2", "bodies.0.3", "bodies.0.4", "outputs.0", "reducers.0"]
    neck += [
        "bodies.1",
        "second_pair.1",
        "bodies.1.4",
        "outputs.1",
        "reducers.1",
        "bodies.2",
        "pairs",
    ]
    layers |= _numbered([*range(11, 17), *range(19, 24), 26, 27], neck, "neck.") | {28: "head"}
    parts = [
        (r"pairs\.0", "second_pair.2"),
        (r"pairs\.1\.cv1", "bodies.2.4"),
        (r"pairs\.1\.cv2", "outputs.2"),
        (r"(bodies\.\d)\.cv1", r"\1.0"),
        (r"(bodies\.\d)\.cv2", r"\1.1"),
        (r"second_pair\.(\d)\.cv1", r"bodies.\1.2"),
        (r"second_pair\.(\d)\.cv2", r"bodies.\1.3"),
        (r"stages\.0\.block\.cv", "stages.0.block.0.cv"),
    ]
    return Layout(layers, [*parts, ("cv1", "first"), ("cv2", "second"), *_PREDICTORS])


def _yolov5() -> Layout:
    neck = ["reduce5", _NECK[0], "reduce4", *_NECK[1:]]
    layers = _numbered(range(9), _BACKBONE, "backbone.") | {9: "pooling", 24: "head"}
    layers |= _numbered((10, 13, 14, 17, 18, 20, 21, 23), neck, "neck.")
    parts = [(r"m\.(\d)\.cv1", r"units.\1.first"), (r"m\.(\d)\.cv2", r"units.\1.second")]
    parts += [
        (r"pooling\.cv2", "pooling.merge"),
        ("cv1", "entry"),
        ("cv2", "bypass"),
        ("cv3", "merge"),
    ]
    return Layout(layers, [*_PREDICTORS, *parts])


def _elan(first: int, name: str, links: int = 4) -> Layers:
    parts = ["bypass", "entry", *(f"chain.{link}" for link in range(links)), "merge"]
    return _numbered([*range(first, first + links + 2), first + links + 3], parts, f"{name}.")


def _max_pool_down(first: int, name: str) -> Layers:
    return _numbered(range(first + 1, first + 4), ["pooled", "reduce", "strided"], f"{name}.")


_LATERALS = ["reduce5", "lateral4", "reduce4", "lateral3", "outputs.0", "outputs.1", "outputs.2"]
_NODES = [name for name in _NECK if not name.startswith("down")]


def _yolov7() -> Layout:
    layers = _numbered(range(4), ["conv1", "down1", "conv2", "down2"], "backbone.stem.")
    layers |= _numbered((52, 54, 64, 66, 102, 103, 104), _LATERALS, "neck.")
    layers |= {51: "pooling", 105: "head"} | _elan(4, "backbone.stages.0.block")
    layers |= _max_pool_down(76, "neck.down3") | _max_pool_down(89, "neck.down4")
    for stage, first in enumerate((12, 25, 38), start=1):
        layers |= _max_pool_down(first, f"backbone.stages.{stage}.down")
        layers |= _elan(first + 5, f"backbone.stages.{stage}.block")
    for first, node in zip((56, 68, 81, 94), _NODES, strict=True):
        layers |= _elan(first, f"neck.{node}")
    pooling = ["before.0", "bypass", "before.1", "before.2", "after.0", "after.1", "merge"]
    parts = [(rf"pooling\.cv{n}", f"pooling.{name}") for n, name in enumerate(pooling, start=1)]
    parts += [(r"(rbr_\w+)\.0", r"\1.conv"), (r"(rbr_\w+)\.1", r"\1.norm")]
    return Layout(layers, [*parts, ("rbr_dense", "dense"), ("rbr_1x1", "pointwise"), *_PREDICTORS])


def _yolov7_tiny() -> Layout:
    layers = _numbered((0, 1), _BACKBONE[:2], "backbone.") | {77: "head"}
    layers |= _numbered((29, 30, 35, 37), ["bypass", "entry", "after", "merge"], "pooling.")
    layers |= _numbered(
        (38, 40, 48, 50, 74, 75, 76, 58, 66), [*_LATERALS, "down3", "down4"], "neck."
    )
    blocks = [*(f"backbone.stages.{n}.block" for n in range(4)), *(f"neck.{n}" for n in _NODES)]
    for first, block in zip((2, 9, 16, 23, 42, 52, 60, 68), blocks, strict=True):
        layers |= _elan(first, block, links=2)
    return Layout(layers, _PREDICTORS)


_CHAINED: Parts = [
    (r"\.m\.(\d)\.cv1", r".chain.\1.first"),
    (r"\.m\.(\d)\.cv2", r".chain.\1.second"),
]
_CHAINED += [("cv1", "entry"), ("cv2", "merge")]


def _yolov8() -> Layout:
    return Layout(_plain() | {22: "heads"}, [*_towers("head", "cv2", "cv3"), *_TOWERS, *_CHAINED])


def _yolov10() -> Layout:
    layers = _plain(gap=1) | {9: "pooling.pyramid", 10: "pooling.attention", 23: "heads"}
    parts = [
        *_towers("auxiliary_head", "cv2", "cv3"),
        *_towers("head", "one2one_cv2", "one2one_cv3"),
        *_TOWERS,
        (r"(\.down\d?)\.cv1", r"\1.widen"),
        (r"(\.down\d?)\.cv2", r"\1.strided"),
        (r"\.m\.(\d)\.cv1\.(\d)", r".chain.\1.steps.\2"),
        (r"(steps\.2)\.conv1\.", r"\1.pointwise."),
        (r"(steps\.2)\.conv\.(conv|norm)\.", r"\1.dense.\2."),
        (r"attn\.pe", "attn.position"),
        (r"attn\.proj", "attn.project"),
        ("attn", "transformer.attention"),
        ("ffn", "transformer.feed_forward"),
    ]
    return Layout(layers, [*parts, *_CHAINED])


def _yolov9(layers: Layers, is_dual: bool) -> Layout:
    heads = _towers("head", "cv2", "cv3")
    if is_dual:
        heads = [*_towers("auxiliary_head", "cv2", "cv3"), *_towers("head", "cv4", "cv5")]
    parts = [
        (r"(projections\.\d)\.conv", r"\1"),
        (r"(\.down\d?)\.cv1", r"\1.strided"),
        (r"(\.down\d?)\.cv2", r"\1.pooled"),
        (r"\.m\.(\d)\.cv1\.conv1", r".units.\1.rep.dense"),
        (r"\.m\.(\d)\.cv1\.conv2", r".units.\1.rep.pointwise"),
        (r"\.m\.(\d)\.cv2", r".units.\1.conv"),
        (r"(cv\d\.0)\.cv2", r"\1.bypass"),
        (r"(cv\d\.0)\.cv3", r"\1.merge"),
        ("cv[45]", "merge"),
        ("cv2", "chain.0"),
        ("cv3", "chain.1"),
        ("cv1", "entry"),
    ]
    return Layout(layers, [*heads, *_TOWERS, *parts])


def _yolov9c() -> Layout:
    layers = _plain(first=1) | _numbered((23, 24, 25), ["0", "1", "2"], "auxiliary.projections.")
    layers |= _numbered((26, 27, 28, 29, 31, 32, 34, 35, 37), _BACKBONE, "auxiliary.backbone.")
    return _yolov9(layers | {38: "heads"}, is_dual=True)


def _yolov9_small() -> Layout:
    auxiliary = _numbered((22, 25, 28), ["pooling", *_NECK[:2]], "auxiliary.")
    return _yolov9(_plain() | auxiliary | {29: "heads"}, is_dual=True)


_YOLOV9_CONVERTED = _yolov9(_plain() | {22: "heads"}, is_dual=False)

LAYOUTS: Mapping[str, Sequence[Layout]] = {
    "YOLOv3": [_yolov3()],
    "YOLOv5": [_yolov5()],
    "YOLOv7": [_yolov7()],
    "YOLOv7Tiny": [_yolov7_tiny()],
    "YOLOv8": [_yolov8()],
    "YOLOv9c": [_yolov9c(), _YOLOV9_CONVERTED],
    "YOLOv9Small": [_yolov9_small(), _YOLOV9_CONVERTED],
    "YOLOv10": [_yolov10()],
}
"""By the name of the family's class."""


def own_name(layout: Layout, official: str) -> str:
    """A key that the layout does not know stays as it is."""
    found = re.fullmatch(r"model\.(\d+)\.(.+)", official)
    if found is None or int(found[1]) not in layout.layers:
        return official
    name = f"{layout.layers[int(found[1])]}.{found[2]}".replace(".bn.", ".norm.")
    for pattern, replacement in layout.parts:
        name = re.sub(pattern, replacement, name)
    return name
