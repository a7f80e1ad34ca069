"""From the keys of the official YOLOv7 and YOLOv9c checkpoints to this package's."""

import re


def _elan(first, name):
    parts = ["bypass", "entry", *(f"chain.{link}" for link in range(4)), None, "merge"]
    return {first + offset: f"{name}.{part}" for offset, part in enumerate(parts) if part}


def _max_pool_down(first, name):
    return {first + 1: f"{name}.pooled", first + 2: f"{name}.reduce", first + 3: f"{name}.strided"}


_V7_LAYERS = {
    **dict(enumerate(f"backbone.stem.{name}" for name in ("conv1", "down1", "conv2", "down2"))),
    **_elan(4, "backbone.stages.0.block"),
    **{
        number: name
        for stage, first in enumerate((12, 25, 38), start=1)
        for number, name in (
            _max_pool_down(first, f"backbone.stages.{stage}.down")
            | _elan(first + 5, f"backbone.stages.{stage}.block")
        ).items()
    },
    **{51: "pooling", 52: "neck.reduce5", 54: "neck.lateral4", **_elan(56, "neck.top_down4")},
    **{64: "neck.reduce4", 66: "neck.lateral3", **_elan(68, "neck.top_down3")},
    **_max_pool_down(76, "neck.down3") | _elan(81, "neck.bottom_up4"),
    **_max_pool_down(89, "neck.down4") | _elan(94, "neck.bottom_up5"),
    **{102 + level: f"neck.outputs.{level}" for level in range(3)},
    105: "head",
}
_SPP_CSP = ["before.0", "bypass", "before.1", "before.2", "after.0", "after.1", "merge"]
_V7_PARTS = [
    *((rf"pooling\.cv{number}", f"pooling.{name}") for number, name in enumerate(_SPP_CSP, 1)),
    (r"(rbr_\w+)\.0", r"\1.conv"),
    (r"(rbr_\w+)\.1", r"\1.norm"),
    ("rbr_dense", "dense"),
    ("rbr_1x1", "pointwise"),
    (r"head\.m\.(\d)", r"head.predictors.\1.conv"),
    (r"head\.ia\.(\d)\.implicit", r"head.predictors.\1.shift"),
    (r"head\.im\.(\d)\.implicit", r"head.predictors.\1.scale"),
]


def _v9_backbone(numbers, prefix):
    stages = (f"stages.{stage}.{part}" for stage in (1, 2, 3) for part in ("down", "block"))
    names = ["stem.down1", "stem.down2", "stages.0.block", *stages]
    return {number: f"{prefix}.{name}" for number, name in zip(numbers, names, strict=True)}


_V9_LAYERS = {
    **_v9_backbone(range(1, 10), "backbone"),
    **{10: "pooling", 13: "neck.top_down4", 16: "neck.top_down3", 17: "neck.down3"},
    **{19: "neck.bottom_up4", 20: "neck.down4", 22: "neck.bottom_up5"},
    **{23 + level: f"auxiliary.projections.{level}" for level in range(3)},
    **_v9_backbone((26, 27, 28, 29, 31, 32, 34, 35, 37), "auxiliary.backbone"),
    38: "heads",
}
_V9_PARTS = [
    (r"(projections\.\d)\.conv", r"\1"),
    (r"heads\.cv2", "auxiliary_head.box_towers"),
    (r"heads\.cv3", "auxiliary_head.class_towers"),
    (r"heads\.cv4", "head.box_towers"),
    (r"heads\.cv5", "head.class_towers"),
    *(
        (rf"(towers\.\d)\.{n}", rf"\1.{name}")
        for n, name in enumerate(("first", "second", "output"))
    ),
    (r"(\.down\d?)\.cv1", r"\1.strided"),
    (r"(\.down\d?)\.cv2", r"\1.pooled"),
    (r"\.m\.0\.cv1\.conv1", ".units.0.rep.dense"),
    (r"\.m\.0\.cv1\.conv2", ".units.0.rep.pointwise"),
    (r"\.m\.0\.cv2", ".units.0.conv"),
    (r"\.0\.cv2", ".0.bypass"),
    (r"\.0\.cv3|\.cv[45]", lambda match: match[0].rpartition(".")[0] + ".merge"),
    (r"\.cv([23])", lambda match: f".chain.{int(match[1]) - 2}"),
    (r"\.cv1", ".entry"),
]
_FAMILIES = {"yolov7": (_V7_LAYERS, _V7_PARTS), "yolov9c": (_V9_LAYERS, _V9_PARTS)}


def own_name(family, official):
    layers, parts = _FAMILIES[family]
    _, number, rest = official.split(".", 2)
    name = f"{layers[int(number)]}.{rest}".replace(".bn.", ".norm.")
    for pattern, replacement in parts:
        name = re.sub(pattern, replacement, name)
    return name
