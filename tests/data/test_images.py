import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from defect_lab.data.prepared import PreparedImages, read_sample
from defect_lab.errors import UserError
from defect_lab.ops.preprocessing import Preprocessing
from tests.support.labelled_folders import put, read_folder, texture, voc_text, write_folder


def _only_image(root, label=None):
    put(root / "图 1.xml", label or voc_text((64, 48), [("pit", 1, 1, 9, 9)]))
    dataset = read_folder(root)
    return dataset.samples[0], read_sample(dataset, dataset.samples[0])


@pytest.mark.parametrize("suffix", [".png", ".TIF", ".Bmp"])
@pytest.mark.parametrize("channels", [1, 3])
def test_kinds_of_file(tmp_path, suffix, channels):
    pixels = np.dstack([texture(str(channel)) for channel in range(channels)])
    put(tmp_path / f"set/图 1{suffix}", Image.fromarray(pixels.squeeze()))
    np.testing.assert_array_equal(_only_image(tmp_path / "set")[1], pixels)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("white", [4095, 65535])
def test_sixteen_bit_files_use_the_whole_range(tmp_path, suffix, white):
    pixels = np.atleast_3d(texture("deep"))
    deep = np.rint(pixels / 255 * white).astype(np.uint16)
    put(tmp_path / f"set/图 1{suffix}", cv2.imencode(suffix, deep)[1].tobytes())
    np.testing.assert_array_equal(_only_image(tmp_path / "set")[1], pixels)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".JPG", ".png"])
def test_exif_rotation(tmp_path, orientation, suffix):
    stored, exif, file = Image.new("L", (64, 48)), Image.Exif(), tmp_path / f"set/图 1{suffix}"
    stored.paste(255, (8, 16, 24, 24))
    exif[0x0112] = orientation
    file.parent.mkdir()
    stored.save(file, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(file)).point(lambda value: 255 * (value > 127))
    labels = [voc_text(upright.size, [("pit", *upright.getbbox())])]
    # A tool that ignores EXIF is recognised by the size that it states.
    labels += [voc_text(stored.size, [("pit", *stored.getbbox())])] * (orientation > 4)
    for label in labels:
        sample, pixels = _only_image(file.parent, label)
        assert sample.boxes == (("pit", *upright.getbbox()),)
        np.testing.assert_array_equal(pixels[..., 0] > 127, np.array(upright) > 127)


def test_prepared_images_of_mixed_sizes_come_from_a_shared_cache(tmp_path):
    content = {f"n{n}": ((40 + 9 * n, 100 - 5 * n), [("pit", 0, 0, 20, 20)]) for n in range(10)}
    root, prepare = write_folder(tmp_path / "set", content), Preprocessing(32)
    dataset = read_folder(root)
    expected = [prepare(read_sample(dataset, sample)) for sample in dataset.part("train")]
    PreparedImages(dataset, "train", prepare, tmp_path / "cache")
    for image in root.glob("images/*"):
        put(image, b"changed")
    images = PreparedImages(dataset, "train", prepare, tmp_path / "cache")
    assert all(np.array_equal(images[index], pixels) for index, pixels in enumerate(expected))
    with pytest.raises(UserError, match="has changed since it was read"):
        PreparedImages(dataset, "val", prepare, tmp_path / "cache")
