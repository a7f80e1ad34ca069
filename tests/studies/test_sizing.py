import math

import pytest

from defect_lab.studies.cells import data_cautions, expand
from defect_lab.studies.composition import Composer

_AUTO = [f"recipe.{key}=auto" for key in ("image_size", "batch_size", "epochs")]


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    common = ["data.generate.count=20", f"workspace={tmp_path_factory.mktemp('sizing')}"]
    return lambda *arguments: expand(Composer([*arguments, *common])).cells


def _sizes(cell):
    return cell.spec.recipe.image_size, cell.spec.recipe.batch_size, cell.spec.recipe.epochs


def test_small_defects_get_more_pixels_and_smaller_batches(cells):
    (cell,) = cells("data=generated_frames", *_AUTO)
    size, batch, epochs = _sizes(cell)
    # The lower quartile of these defects is 35 to 50 px, in frames of 2048.
    assert 16 * 2048 / 50 <= size <= 16 * 2048 / 35 + 64
    assert (batch, epochs) == (2, math.ceil(1300 / math.ceil(cell.spec.data.images["train"] / 2)))
    assert not any("defects measure" in caution for caution in data_cautions([cell]))


def test_tiles_count_as_images(cells):
    (cell,) = cells("data=generated_frames", "component=tiling", *_AUTO)
    size, batch, epochs = _sizes(cell)
    assert (size, batch) in ((256, 16), (320, 8))
    assert epochs == math.ceil(1300 / math.ceil(8 * cell.spec.data.images["train"] / batch))


def test_images_are_not_enlarged_and_few_do_not_train_for_ever(cells):
    tiny_defects = "data.generate.defect_size=6", "data.generate.width=256"
    (cell,) = cells("data=generated", *tiny_defects, *_AUTO)
    assert _sizes(cell) == (256, 16, 300)


def test_a_given_value_is_kept_and_a_sized_run_is_the_spelled_out_one(cells):
    (cell,) = cells("data=generated_frames", *_AUTO, "recipe.batch_size=12")
    assert _sizes(cell)[1:] == (12, 300)
    spelled = (key.replace("auto", str(n)) for key, n in zip(_AUTO, _sizes(cell), strict=True))
    assert cells("data=generated_frames", *spelled)[0].run.id == cell.run.id


def test_a_size_that_loses_the_defects_is_pointed_out_once(cells):
    cautions = data_cautions(cells("data=generated_frames", "seed=0,1"))
    assert sum("recipe.image_size=auto" in caution for caution in cautions) == 1


@pytest.mark.parametrize(
    ("arguments", "model"),
    [
        (["data=custom"], "compact"),
        (["data=custom", "model=yolov8n"], "yolov8n"),
        (["data=custom", "ablation=v7_sca"], "yolov7"),
        (["data=neu_det"], "yolov7"),
    ],
)
def test_own_data_get_the_compact_detector_unless_another_is_named(arguments, model):
    assert Composer(arguments).config.model_name == model
