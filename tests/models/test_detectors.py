import pytest
import torch
from torch import nn

from defect_lab.errors import UserError
from tests.support.rows import detector_of

_EVERY_BLOCK = [
    "ablation=v7",
    "ablation=efc_yolo",
    "component=[fusion_faster_a,ema,cisba]",
    "ablation=v9c",
    "ablation=epsc_yolo",
    "component=[gam,weighted_bifpn]",
    *(f"model={name}" for name in ("yolov5n", "yolov6n", "gold_yolo_n", "yolov9t", "yolov10s")),
]


@pytest.mark.parametrize("row", _EVERY_BLOCK)
def test_the_deployed_form_gives_the_same_outputs(row):
    torch.manual_seed(0)
    detector, images = detector_of(row, "scale=smoke").double(), torch.rand(4, 3, 128, 192).double()
    for parameter in detector.head.parameters():
        if not parameter.any():
            nn.init.normal_(parameter)
    for norm in (module for module in detector.modules() if isinstance(module, nn.BatchNorm2d)):
        norm.momentum = 1.0
        nn.init.uniform_(norm.weight, 0.3, 0.6)
        nn.init.uniform_(norm.bias, -0.5, 0.5)
    with torch.no_grad():
        detector.train()(images)
        expected, deployed = detector.eval()(images)["main"], detector.deployed()
        outputs = deployed(images)
    assert list(outputs) == ["main"]
    assert not any(isinstance(module, nn.BatchNorm2d) for module in deployed.modules())
    assert (expected[0][0] - expected[0][1]).abs().max() > 0.05
    torch.testing.assert_close(outputs["main"], expected, atol=1e-7, rtol=1e-7)


@pytest.mark.parametrize("row", ["ablation=efc_yolo", "ablation=epsc_yolo"])
@pytest.mark.parametrize("width", [0.03, 0.1, 0.19, 0.33, 0.7])
def test_any_width(row, width):
    with torch.device("meta"):
        detector = detector_of(row, "scale=smoke", f"model.width={width}", classes=1)
        boxes, scores = detector.head.decode(detector.eval()(torch.empty(1, 3, 64, 128))["main"])
    assert (boxes.shape[2], scores.shape[2], boxes.shape[1]) == (4, 1, scores.shape[1])


@pytest.mark.parametrize(
    ("plain", "changed", "slot"),
    [("v7", "v7_sca", "p5_attention."), ("v9c", "v9c_ema", "backbone.stem.attention.")],
)
def test_a_component_changes_no_initial_weight_outside_its_slot(plain, changed, slot):
    base, other = (detector_of(f"ablation={row}").state_dict() for row in (plain, changed))
    assert {name.startswith(slot) for name in other.keys() - base.keys()} == {True}
    assert all(torch.equal(base[name], other[name]) for name in base)
    reseeded, first = detector_of(f"ablation={plain}", seed=1).state_dict(), next(iter(base))
    assert not torch.equal(base[first], reseeded[first])


def test_an_image_size_that_the_stride_does_not_divide():
    with pytest.raises(UserError, match=r"stride, 64, does not divide. Use 128 or 192"):
        detector_of("ablation=v7_ff", "recipe.image_size=160")


def test_a_slot_that_the_model_lacks():
    with pytest.raises(UserError, match="YOLOv7 has no slot `auxiliary_stem_conv`"):
        detector_of("model=yolov7", "component=[pyconv]")
