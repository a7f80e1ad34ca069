import numpy as np

from defect_lab.ops.preprocessing import Preprocessing, padded, rescale_boxes


def test_a_wide_frame_keeps_its_aspect_and_gets_little_padding():
    resized = Preprocessing(640)(np.zeros((1000, 2048, 1), np.uint8))
    assert resized.shape == (312, 640, 1)
    assert padded((640, 312), 32) == (640, 320)


def test_standardising_removes_the_lighting():
    image = np.random.default_rng(0).integers(20, 80, (64, 64, 1), np.uint8)
    prepare = Preprocessing(64, standardise=True)
    np.testing.assert_allclose(prepare(image), prepare(image * 2 + 30), atol=1)


def test_boxes_return_to_the_original_pixels_and_stay_inside():
    boxes = np.array([[64, 31.2, 700, 156]], np.float32)
    np.testing.assert_allclose(
        rescale_boxes(boxes, (640, 312), (2048, 1000)), [[204.8, 100, 2048, 500]], rtol=1e-6
    )
