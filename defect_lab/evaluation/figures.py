"""The figures that an evaluation gives. Accuracies are fractions."""

from defect_lab.stored import Stored

ACCURACIES = ("precision", "recall", "map50", "map50_95")
DEPLOYMENT_SCORE_FLOOR = 0.25


class Metrics(Stored):
    precision: float
    recall: float
    map50: float
    map50_95: float
    threshold: float
    """The score, chosen on validation, at which precision and recall are taken."""
    images: int
    ap50: dict[str, float]
    """By class, for the classes that have boxes in this part."""
    ap50_95: dict[str, float]


class Cost(Stored):
    """As trained, which is how the papers count, and as deployed."""

    params: int
    gflops: float
    deployed_params: int
    deployed_gflops: float
    input_size: tuple[int, int]


class Speed(Stored):
    fps: float
    hardware: str
    timed_at: float
