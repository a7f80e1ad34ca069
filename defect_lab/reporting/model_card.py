"""The page that travels with a bundle."""

from collections.abc import Iterator

import pandas as pd

from defect_lab.deploy.bundle import Bundle
from defect_lab.evaluation.figures import ACCURACIES
from defect_lab.reporting.document import Block, Commands, Grid, Heading, Points
from defect_lab.reporting.formats.markdown import markdown_page
from defect_lab.reporting.operating_point import point_sentences, point_table
from defect_lab.reporting.tables import TITLES
from defect_lab.runs.spec import RunSpec

_USE = """defect-lab predict bundle=THIS_FOLDER source=IMAGES

from defect_lab.deploy import open_bundle
defects = open_bundle("THIS_FOLDER").predict(image)"""


def model_card(bundle: Bundle, spec: RunSpec, title: str) -> str:
    return markdown_page(list(_blocks(bundle, spec, title)))


def accuracy_table(bundle: Bundle) -> tuple[list[str], list[list[str]]]:
    sides = {"Run": bundle.run_test, f"Bundle ({bundle.precision})": bundle.test}
    return ["On test", *map(TITLES.__getitem__, ACCURACIES)], [
        [side, *(f"{100 * getattr(metrics, name):.2f}" for name in ACCURACIES)]
        for side, metrics in sides.items()
    ]


def speed_sentence(bundle: Bundle) -> str:
    timing = bundle.timing
    return (
        f"One image takes {timing.milliseconds:.1f} ms, and a stream runs at "
        f"{timing.images_per_second:.0f} images/s, in {bundle.runtime} on {timing.hardware}. "
        "Both include resizing and suppression, but not decoding a file."
    )


def _blocks(bundle: Bundle, spec: RunSpec, title: str) -> Iterator[Block]:
    data, model = spec.data, bundle.model
    counts = " / ".join(f"{count:,}" for count in data.images.values())
    yield Heading(1, f"{title}, trained on {data.title}")
    yield Points(
        [
            f"It finds: {', '.join(model.classes)}.",
            f"It is run {model.run}, from {spec.weights.name if spec.weights else 'scratch'}, with "
            f"{counts} images for training / validation / test.",
            "Its figures hold for images like those, from the same camera and lighting.",
            *data.caveats,
        ]
    )
    yield from (Commands(_USE), Heading(2, "Accuracy and speed"), _grid(*accuracy_table(bundle)))
    tolerance = f"An export fails if it loses more than {bundle.tolerance:g} points of either mAP."
    yield Points([tolerance, speed_sentence(bundle)])
    yield from (Heading(2, "Operating point"), _grid(*point_table(bundle.operating_point)))
    yield Points(list(point_sentences(bundle.operating_point)))
    yield from (Heading(2, "Around the network"), Points(list(_surroundings(bundle))))


def _surroundings(bundle: Bundle) -> Iterator[str]:
    pipeline = bundle.model.pipeline
    prepare, suppression = pipeline.preprocessing, pipeline.suppression
    if tiling := prepare.tiling:
        yield (
            f"A frame is cut into tiles of {tiling.size} px that overlap by {tiling.overlap:.0%} "
            f"or more, each resized to {prepare.image_size} px. Boxes are joined across tiles."
        )
    else:
        yield f"An image's longer side is resized to {prepare.image_size} px."
    if prepare.standardise:
        yield "Each image is brought to one mean and contrast."
    yield (
        f"The network takes (N, H, W, 3) RGB bytes, padded to multiples of {pipeline.stride}. It "
        f"gives boxes as x1, y1, x2, y2 and a score per class, which {suppression.method} "
        "suppression then thins. bundle.json holds every setting."
    )
    if suppression.vote_iou:
        yield f"Each box moves to the mean of those that overlap it by {suppression.vote_iou:g}."


def _grid(headers: list[str], lines: list[list[str]]) -> Grid:
    return Grid(pd.DataFrame(lines, columns=headers))
