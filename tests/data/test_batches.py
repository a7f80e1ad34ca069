import colorsys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from defect_lab.data.anchors import fit_anchors
from defect_lab.data.batches import TrainingBatches
from defect_lab.data.colour import scale_hsv
from defect_lab.data.prepared import PreparedImages
from defect_lab.data.scenes import Augmentation
from defect_lab.data.views import Views
from defect_lab.ops.preprocessing import Preprocessing
from defect_lab.ops.tiling import Tiling
from tests.support.labelled_folders import put, read_folder, write_folder

_CPU = torch.device("cpu")
_GEOMETRY = Augmentation(
    mosaic=0.7,
    nine_tile_share=0.3,
    least_zoom=0.6,
    most_zoom=1.8,
    shift=0.2,
    horizontal_flip=0.5,
    vertical_flip=0.5,
)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """Wide black images, white exactly inside their boxes."""
    content = {
        f"n{n}": ((256, 100), [("spot", 10 + 9 * n, 12 + n, 70 + 9 * n, 70)]) for n in range(12)
    }
    root = write_folder(tmp_path_factory.mktemp("batches") / "set", content)
    for name, (size, [(_, *box)]) in content.items():
        image = Image.new("L", size)
        image.paste(255, box)
        put(root / f"images/{name}.png", image)
    dataset = read_folder(root, copies="exact")
    return Views(PreparedImages(dataset, "train", Preprocessing(128), root.parent / "cache"))


@pytest.mark.parametrize(("epoch", "size"), [(0, (32, 64)), (4, (64, 96)), (8, (64, 128))])
@given(seed=st.integers(0, 999))
def test_boxes_follow_their_pixels_as_batches_grow(images, epoch, size, seed):
    settings = _GEOMETRY.model_copy(update={"first_size_share": 0.5})
    pixels, targets = TrainingBatches(images, settings, 4, 10, 32, seed).draw(epoch, 0, _CPU)
    assert pixels.shape == (4, 3, *size)
    assert targets.valid.any()
    for image, boxes, valid in zip(pixels, targets.boxes, targets.valid, strict=True):
        for x1, y1, x2, y2 in boxes[valid].round().int().tolist():
            assert (image[0, y1 + 2 : max(y2 - 2, 0), x1 + 2 : max(x2 - 2, 0)] > 0.9).all()


def test_ranks_share_one_global_batch_and_epochs_differ(images):
    batches = TrainingBatches(images, _GEOMETRY.model_copy(update={"mixup": 0.5}), 4, 9, 32, 0)
    whole = batches.draw(3, 1, _CPU)[0]
    for rank in range(2):
        assert torch.equal(batches.draw(3, 1, _CPU, rank, 2)[0], whole[rank::2])
    assert not torch.equal(batches.draw(4, 1, _CPU)[0], whole)


def test_colour_jitter_agrees_with_colorsys():
    rng, gains = np.random.default_rng(0), np.array([1.015, 1.6, 0.7])
    colours = rng.random((50, 3))
    hsv = np.array([colorsys.rgb_to_hsv(*colour) for colour in colours]) * gains
    expected = [colorsys.hsv_to_rgb(h % 1, min(s, 1), v) for h, s, v in hsv]
    result = scale_hsv(torch.tensor(colours.T)[None, :, None], torch.tensor(gains)[None])
    np.testing.assert_allclose(result[0, :, 0].T, expected, atol=1e-6)


def test_anchors_find_the_clusters_of_box_sizes():
    centres = np.array([[8, 10], [60, 12], [90, 120]], np.float32)
    sizes = centres.repeat(50, axis=0) * np.random.default_rng(0).uniform(0.9, 1.1, (150, 2))
    np.testing.assert_allclose(fit_anchors(sizes, 3), centres, rtol=0.03)
    assert fit_anchors(centres, 9) is None


def test_each_tile_gets_its_own_pixels_and_its_part_of_each_box(tmp_path):
    content = {
        f"n{n}": ((400, 150), [("weld", 5 + n, 20 + 9 * n, 390, 45 + 9 * n)]) for n in range(9)
    }
    root = write_folder(tmp_path / "set", content)
    for name, (size, [(_, *box)]) in content.items():
        image = Image.new("L", size)
        image.paste(255, box)
        put(root / f"images/{name}.png", image)
    prepare = Preprocessing(96, tiling=Tiling(96, 0.2))
    whole = PreparedImages(read_folder(root, copies="exact"), "train", prepare, tmp_path / "cache")
    views = Views(whole)
    assert len(views) == 10 * len(whole)
    for view, (boxes, _) in enumerate(views.objects):
        seen = Image.fromarray(views[view][..., 0]).getbbox()
        is_sliver = seen is None or seen[3] - seen[1] < 5
        assert boxes.tolist() == ([] if is_sliver else [list(seen)])


def test_images_that_stay_on_the_device_give_the_same_batches(images, monkeypatch):
    def two_epochs():
        batches = TrainingBatches(images, _GEOMETRY, 4, 2, 32, 0)
        return torch.stack([batches.draw(epoch, 0, _CPU)[0] for epoch in range(2)])

    streamed = two_epochs()
    monkeypatch.setattr("defect_lab.data.batches._room_for_images", lambda _: 3 * images[0].nbytes)
    assert torch.equal(two_epochs(), streamed)
