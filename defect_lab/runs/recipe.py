"""How a detector is trained.

A run's identity leaves out every value that equals its default here. So a default never changes,
and a new setting's default is the behaviour from before it existed.
"""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from defect_lab.data.scenes import Augmentation
from defect_lab.ops.preprocessing import Preprocessing
from defect_lab.ops.suppression import Suppression
from defect_lab.ops.tiling import Tiling
from defect_lab.settings import Fraction, Settings


class Warmup(Settings):
    """A linear ramp that lasts the longer of `epochs` and `least_batches`."""

    epochs: NonNegativeFloat = 0.0
    least_batches: NonNegativeInt = 0
    bias_learning_rate: NonNegativeFloat = 0.0
    momentum: Fraction | None = None


class Recipe(Settings):
    image_size: int = Field(gt=0, le=8192)
    standardise: bool = False
    tiling: Tiling | None = None
    epochs: PositiveInt
    batch_size: PositiveInt
    """Over all ranks."""
    nominal_batch_size: PositiveInt | None = None
    """Gradients are summed until about this many images have been seen."""
    optimizer: Literal["sgd", "adamw", "muon"]
    learning_rate: PositiveFloat
    backbone_rate_share: PositiveFloat = 1.0
    """Of the learning rate, for a backbone that starts from pretrained weights."""
    schedule: Literal["cosine", "linear"]
    final_learning_rate_share: Fraction
    momentum: float = Field(gt=0, lt=1)
    weight_decay: NonNegativeFloat
    warmup: Warmup = Warmup()
    most_gradient_norm: PositiveFloat | None = None
    average_decay: Fraction
    average_ramp_steps: PositiveFloat
    fit_anchors: bool = False
    validate_every: PositiveInt = 1
    validation_iou: Fraction
    validation_vote_iou: float | None = Field(default=None, gt=0, le=1)
    augmentation: Augmentation = Augmentation()

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(self.image_size, self.standardise, self.tiling)

    @property
    def suppression(self) -> Suppression:
        """Chooses the checkpoint. It is hard, so rows that differ in their own share a training."""
        return Suppression(iou=self.validation_iou, vote_iou=self.validation_vote_iou)
