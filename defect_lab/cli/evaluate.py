"""`defect-lab evaluate`."""

from defect_lab.cli.arguments import refuse, refuse_sweeps
from defect_lab.cli.output import point_paragraphs, score_table, scores, show
from defect_lab.runs.predictions import operating_point
from defect_lab.studies.composition import Composer
from defect_lab.studies.machine import is_first_rank
from defect_lab.studies.reevaluation import evaluate_run, named_run


def run(composer: Composer) -> None:
    if not is_first_rank():
        return
    refuse_sweeps(composer)
    refuse(composer, ("threshold",), "It is for `predict`; here, validation chooses.")
    folder, goal = named_run(composer), composer.config.goal
    evaluation = evaluate_run(composer, folder)
    point = operating_point(folder, evaluation, goal)
    show(
        composer,
        {**scores(folder, evaluation), "operating_point": point.model_dump()},
        score_table(folder, evaluation),
        *point_paragraphs(point),
        "For these thresholds, give `predict` and `export` the same max_miss_rate."
        * bool(goal.max_miss_rate),
    )
