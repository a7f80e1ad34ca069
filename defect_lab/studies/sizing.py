"""Sizes a recipe to its training data: what `auto` stands for."""

import math
from collections.abc import Collection

import numpy as np

from defect_lab.data.dataset import Dataset
from defect_lab.runs.recipe import Recipe

WITHOUT_DATA = {"image_size": 192, "batch_size": 16, "epochs": 17}
"""The values that may be `auto`, and what they are where no data are read, as in `profile`."""

_SIZE_STEP = 64
_SMALLEST_IMAGE, _LARGEST_IMAGE = 192, 1280
# Two cells of the finest map. Under one cell, a box often holds no cell's centre.
_GOOD_DEFECT_SIDE, _LOST_DEFECT_SIDE = 16, 6
_BATCH_SIZES = (16, 8, 4, 2)
_PIXELS_PER_BATCH = 16 * 256 * 256
_STEPS = 1300
_LEAST_EPOCHS, _MOST_EPOCHS = 6, 300


def sized(recipe: Recipe, automatic: Collection[str], dataset: Dataset) -> Recipe:
    """No hardware has a say, so the same command is the same run on every machine."""
    sizes = [sample.size for sample in dataset.part("train")] if automatic else []
    if "image_size" in automatic:
        recipe = recipe.model_copy(update={"image_size": _image_size(recipe, dataset)})
    if "batch_size" in automatic:
        fitting = _PIXELS_PER_BATCH / math.prod(recipe.preprocessing.extent(sizes))
        batch_size = next((size for size in _BATCH_SIZES if size <= fitting), _BATCH_SIZES[-1])
        recipe = recipe.model_copy(update={"batch_size": batch_size})
    if "epochs" in automatic:
        steps = math.ceil(sum(recipe.preprocessing.tile_counts(sizes)) / recipe.batch_size)
        epochs = min(max(math.ceil(_STEPS / steps), _LEAST_EPOCHS), _MOST_EPOCHS)
        recipe = recipe.model_copy(update={"epochs": epochs})
    return recipe


def size_caution(recipe: Recipe, dataset: Dataset) -> str | None:
    side = _small_defect_side(recipe, dataset)
    if side >= _LOST_DEFECT_SIDE or recipe.image_size >= _image_size(recipe, dataset):
        return None
    return (
        f"At {recipe.image_size} px, a quarter of the defects measure {side:.1f} px or less, and "
        "few of those will be found. Pass recipe.image_size=auto or component=tiling."
    )


def _image_size(recipe: Recipe, dataset: Dataset) -> int:
    """The least that shows small defects well. More pixels than the images have add nothing."""
    prepare = recipe.preprocessing
    wanted = recipe.image_size * _GOOD_DEFECT_SIDE / _small_defect_side(recipe, dataset)
    native = max(prepare.original_side(sample.size) for sample in dataset.part("train"))
    size = math.ceil(min(wanted, native, _LARGEST_IMAGE) / _SIZE_STEP) * _SIZE_STEP
    return max(size, _SMALLEST_IMAGE)


def _small_defect_side(recipe: Recipe, dataset: Dataset) -> float:
    """The lower quartile of the square root of a training box's area, as the network sees it."""
    prepare = recipe.preprocessing
    shares = [
        math.sqrt((box.x2 - box.x1) * (box.y2 - box.y1)) / prepare.original_side(sample.size)
        for sample in dataset.part("train")
        for box in sample.boxes
    ]
    return recipe.image_size * float(np.quantile(shares, 0.25))
