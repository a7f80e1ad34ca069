"""What a study's report says, and in which order."""

from collections.abc import Iterator, Sequence
from functools import partial

from defect_lab.reporting import notes, plots
from defect_lab.reporting.comparisons import Comparison, reference_row
from defect_lab.reporting.document import Block, Commands, Grid, Heading, Plot, Points
from defect_lab.reporting.examples import gallery
from defect_lab.reporting.recommendation import budget_finding, recommendation
from defect_lab.reporting.results import Table
from defect_lab.reporting.soft_nms import cells_with_soft_nms, suppression_table
from defect_lab.reporting.tables import ablation_table, class_table, deployment_table, quoted_table
from defect_lab.reporting.verdicts import comparison_table, findings
from defect_lab.studies.cells import Cell, Study
from defect_lab.studies.timing import is_training

Compared = Sequence[tuple[Table, Sequence[Comparison]]]


def study_blocks(study: Study, compared: Compared, commands: Sequence[str]) -> Iterator[Block]:
    yield Heading(1, study.cells[0].config.study.title or study.name)
    opening = ((*findings(*pair), *budget_finding(pair[0])) for pair in compared)
    yield Points([*(line for lines in opening for line in lines), *study.missing_data])
    for number, (table, comparisons) in enumerate(compared, start=1):
        yield from (Heading(2, table.title), Grid(ablation_table(table)))
        if cautions := list(notes.cautions(table)):
            yield from (Heading(3, "Cautions"), Points(cautions))
        if not (quoted := quoted_table(table)).empty:
            yield from (Heading(3, "Quoted from the paper, and not trained here"), Grid(quoted))
        if table.finished:
            yield from _comparisons(table, comparisons)
            if (soft := cells_with_soft_nms(table)) and not is_training(study.workspace):
                yield from _soft_nms(soft)
            yield from (Heading(3, "Test AP50 by class"), Grid(class_table(table)))
            yield from (Heading(3, "Deployed form"), Grid(deployment_table(table)))
            yield from recommendation(table)
            yield from _figures(table, comparisons, number)
        yield from (Heading(3, "Method"), Points([*notes.method(table), *notes.setting(table)]))
    yield from (Heading(2, "Rebuilding this report"), Commands("\n".join(commands)))


def _comparisons(table: Table, comparisons: Sequence[Comparison]) -> Iterator[Block]:
    titles = {
        "reference": f"Against {reference_row(table)}",
        "previous": "Against the previous row",
        "effect": "Each component's effect, and interactions",
    }
    for kind, title in titles.items():
        if own := [comparison for comparison in comparisons if comparison.contrast.kind == kind]:
            yield from (Heading(3, title), Grid(comparison_table(own)))


def _soft_nms(cells: list[Cell]) -> Iterator[Block]:
    yield Heading(3, "Suppression, score floor and AP method")
    yield Points(
        [
            f"All lines use the weights of {cells[0].record.row}. YOLOv9's AP joins the end "
            "of the curve to recall 1 with a straight line, so dropping detections can raise it. "
            "It is shown to explain published figures, and is used nowhere else."
        ]
    )
    yield Grid(suppression_table(cells))


def _figures(table: Table, comparisons: Sequence[Comparison], number: int) -> Iterator[Block]:
    pair = _baseline_and_variant(table)
    drawings = {
        "gains": (
            "Gains in points, with their intervals. Diamonds mark published gains.",
            partial(plots.forest, comparisons) if comparisons else None,
        ),
        "cost": (
            "Accuracy against cost. Bars are standard deviations over seeds.",
            partial(plots.accuracy_against_cost, table),
        ),
        "training": ("Training, as means over seeds.", partial(plots.training_curves, table)),
        "precision_recall": (
            "Precision and recall on the test part at IoU 0.5, as means over classes and seeds.",
            partial(plots.precision_and_recall, table),
        ),
        "confusion": (
            f"Test boxes with seed {pair[0].spec.seed}, at IoU 0.5 and validation's threshold.",
            partial(plots.confusion_matrices, table, pair),
        ),
    }
    yield Heading(3, "Figures")
    for name, (caption, draw) in drawings.items():
        if draw:
            yield Plot(caption, f"figures/{number}_{name}.svg", plots.as_svg(draw))
    if len(pair) == 2:
        yield gallery(table, pair)


def _baseline_and_variant(table: Table) -> list[Cell]:
    """The reference and the last row of the same seed. No score has a say in the choice."""
    reference = reference_row(table)
    baseline = next((c for c in table.finished if c.record.row == reference), table.finished[0])
    others = [c for c in table.finished if c.repeat == baseline.repeat and c is not baseline]
    return [baseline, *others[-1:]]
