from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from defect_lab.errors import UserError
from defect_lab.ops.boxes import Detections
from defect_lab.ops.detection import Batching, Pipeline
from defect_lab.ops.preprocessing import Preprocessing
from defect_lab.ops.suppression import Suppression
from defect_lab.ops.tiling import PARTNER_SCORE_SHARE, Tiling, cut, join

_PIPELINE = Pipeline(32, Preprocessing(160, tiling=Tiling(160, 0.2)), Suppression())


def _find_white_patches(images):
    """A perfect network, but for what a tile cuts off."""
    boxes = np.zeros((len(images), 8, 4), np.float32)
    scores = np.zeros((len(images), 8, 1), np.float32)
    for number, image in enumerate(images):
        patches = cv2.connectedComponentsWithStats(np.uint8(image[..., 0] == 255))[2][1:]
        for place, (x, y, width, height, _) in enumerate(patches):
            boxes[number, place] = x, y, x + width, y + height
            scores[number, place] = 0.3 + 0.1 * ((x + y) % 7)
    return boxes, scores


def _detect(*boxes):
    frame = np.zeros((250, 512, 1), np.uint8)
    for x1, y1, x2, y2 in boxes:
        frame[y1:y2, x1:x2] = 255
    (found,) = _PIPELINE.detect(_find_white_patches, [frame], [(512, 250)])
    return sorted(map(tuple, found.boxes.tolist()))


@given(st.integers(1, 3000), st.integers(1, 1500), st.integers(32, 700), st.floats(0.05, 0.5))
def test_tiles_cover_the_frame_and_overlap_enough(width, height, side, overlap):
    tiles, covered = cut((width, height), side, overlap), np.zeros((height, width), bool)
    for left, top, right, bottom in tiles:
        assert (right - left, bottom - top) == (min(side, width), min(side, height))
        covered[top:bottom, left:right] = True
    assert covered.all()
    assert (np.diff(sorted({tile[0] for tile in tiles})) <= side * (1 - overlap)).all()


@settings(max_examples=150)
@given(st.integers(0, 510), st.integers(0, 248), st.integers(1, 512), st.integers(1, 250))
def test_a_defect_of_any_size_and_place_gives_one_box(x, y, width, height):
    box = (x, y, min(x + width, 512), min(y + height, 250))
    assert _detect(box) == [box]


def test_neighbours_on_a_border_stay_apart():
    boxes = [(100, 25, 175, 30), (100, 31, 175, 36), (130, 120, 142, 130), (143, 120, 165, 130)]
    assert _detect(*boxes) == boxes


@given(st.integers(0, 999))
def test_weak_boxes_change_no_strong_one(seed):
    rng, tiles = np.random.default_rng(seed), cut((200, 120), 64, 0.25)

    def strong(least):
        kept = [Detections(*(column[own.scores >= least] for column in own)) for own in found]
        joined = join(kept, tiles, 300)
        return joined.boxes[joined.scores >= 0.5].tolist()

    found = [
        Detections(
            np.sort(rng.uniform(-10, 74, (20, 2, 2)), axis=1).reshape(-1, 4).astype(np.float32),
            rng.integers(2, size=20),
            rng.random(20, np.float32) ** 5,
        )
        for _ in tiles
    ]
    assert strong(0) == strong(0.5 * PARTNER_SCORE_SHARE) != []


def test_a_frame_smaller_than_a_tile_is_resized_whole():
    assert Preprocessing(64, tiling=Tiling(640, 0.2)).resized((200, 100)) == (64, 32)
    with pytest.raises(UserError, match="overlap"):
        Tiling(640, 0.9)


def test_a_pool_finds_the_same_boxes_in_the_same_order():
    rng, images = np.random.default_rng(0), []
    for width in rng.choice([96, 160, 400], 12):
        images.append(np.zeros((160, width, 3), np.uint8))
        left = rng.integers(width - 30)
        images[-1][20:50, left : left + 30] = 255
    sizes = [image.shape[1::-1] for image in images]
    with ThreadPoolExecutor(3) as pool:
        found = _PIPELINE.detect(_find_white_patches, images, sizes, Batching(2 * 160**2, pool.map))
    assert all(len(own.boxes) == 1 for own in found)
    np.testing.assert_equal(found, _PIPELINE.detect(_find_white_patches, images, sizes))
