import pytest
import timm
import torch
from safetensors.torch import save_file
from torch import nn

from defect_lab.errors import UserError
from defect_lab.files import digest_of
from defect_lab.models.compact import Compact
from defect_lab.models.pretrained.loading import in_own_names, load
from defect_lab.models.pretrained.reading import read_tensors
from defect_lab.models.shared_head import SharedHead
from defect_lab.models.slim_neck import SlimNeck
from defect_lab.models.timm_backbone import TimmBackbone
from defect_lab.runs.records import Transfer
from defect_lab.runs.workspace import Workspace
from defect_lab.training.weight_average import WeightAverage
from tests.support.commands import TINY, lab_json, weights_by_run

_IMAGES = torch.rand(2, 3, 64, 96, generator=torch.Generator().manual_seed(0))


def _with_statistics(network):
    with torch.no_grad():
        for _ in range(30):
            network.train()(_IMAGES)
    return network.eval()


@pytest.mark.parametrize("name", ["mobilenetv4_conv_small", "resnet10t", "convnext_atto"])
def test_it_gives_timms_maps_whether_folded_or_synchronised(tmp_path, name):
    original = _with_statistics(timm.create_model(name))
    save_file(original.state_dict(), tmp_path / "model.safetensors")
    detector = Compact(2, lambda: TimmBackbone(name)).eval()
    load(in_own_names(read_tensors(tmp_path / "model.safetensors", name), detector), detector)
    backbone, folded = detector.backbone, detector.deployed().backbone
    normalised = (_IMAGES - backbone.mean) / backbone.deviation
    expected = original.forward_intermediates(normalised, 3, intermediates_only=True)
    assert not any(isinstance(layer, nn.BatchNorm2d) for layer in folded.modules())
    for form in (folded, backbone, nn.SyncBatchNorm.convert_sync_batchnorm(backbone)):
        for actual, wanted in zip(form.eval()(_IMAGES), expected, strict=True):
            assert (actual - wanted).norm() < 1e-3 * wanted.norm()


def test_a_network_whose_norms_come_before_their_convolutions_keeps_its_outputs():
    backbone = _with_statistics(TimmBackbone("resnetv2_18"))
    for actual, wanted in zip(backbone.fold()(_IMAGES), backbone(_IMAGES), strict=True):
        assert (actual - wanted).norm() < 1e-3 * wanted.norm()


def test_frozen_norms_keep_their_statistics():
    norms = dict(TimmBackbone("resnet10t", frozen_stride=2).train().network.named_modules())
    assert not norms["bn1"].training
    assert norms["layer1.0.bn1"].training


def test_the_quicker_layers_give_timms_gradients():
    backbone = TimmBackbone("convnext_atto").to(memory_format=torch.channels_last)
    original = timm.create_model("convnext_atto", features_only=True)
    original.load_state_dict(backbone.network.state_dict())
    images = _IMAGES.contiguous(memory_format=torch.channels_last)
    for network in (backbone.network, original):
        network(images)[-1].square().sum().backward()
    for own, wanted in zip(backbone.network.parameters(), original.parameters(), strict=True):
        assert (own.grad - wanted.grad).norm() <= 1e-3 * wanted.grad.norm()


def test_with_empty_slots_compact_has_the_weights_that_stored_runs_hold():
    weights = Compact(6, lambda: TimmBackbone("mobilenetv4_conv_small")).state_dict()
    assert (
        digest_of({name: list(own.shape) for name, own in weights.items()})[:16]
        == "bf89d9bc1678900c"
    )


def test_the_shared_head_is_averaged_once_and_folds_by_level():
    detector = Compact(2, lambda: TimmBackbone("resnet10t"), neck=SlimNeck, head=SharedHead)
    average, shared = (
        WeightAverage(_with_statistics(detector), 0.5, 1e-9),
        "head.towers.2.conv.weight",
    )
    pairs = zip(detector.deployed()(_IMAGES)["main"], detector(_IMAGES)["main"], strict=True)
    assert all(torch.allclose(folded, plain, atol=1e-2) for folded, plain in pairs)
    before = detector.state_dict()[shared].clone()
    detector.head.towers[0].conv.weight.data.zero_()
    average.update()
    assert torch.allclose(average.detector.state_dict()[shared], before / 2)


def test_an_unknown_name_gets_a_hint():
    with pytest.raises(UserError, match="Try resnet18"):
        TimmBackbone("resnett18")


def test_compact_starts_from_the_hub_and_keeps_its_frozen_layers(tmp_path):
    run = lab_json(
        tmp_path,
        "train",
        "model=compact",
        *TINY,
        "model.backbone.frozen_stride=4",
        "trainer.threads=1",
    )["run"]
    assert Transfer.read(Workspace(tmp_path).run(run).transfer_file).share > 0.5
    (file,) = tmp_path.glob("cache/weights/*")
    released, trained = read_tensors(file, ""), weights_by_run(tmp_path)[run]
    for ours, theirs, is_frozen in (
        ("stem_0.weight", "stem.0.weight", True),
        ("stages_0.blocks.1.gamma", "stages.0.blocks.1.gamma", True),
        ("stages_3.blocks.1.gamma", "stages.3.blocks.1.gamma", False),
    ):
        assert torch.equal(trained[f"backbone.network.{ours}"], released[theirs]) == is_frozen
