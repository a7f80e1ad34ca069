"""`defect-lab evaluate`."""

from defect_lab.cli.output import show_scores
from defect_lab.errors import UserError
from defect_lab.studies.composition import Composer
from defect_lab.studies.machine import is_first_rank
from defect_lab.studies.reevaluation import evaluate_run


def run(composer: Composer) -> None:
    if not composer.config.run:
        raise UserError("Name the run to score: run=ID. `defect-lab status` lists the ids.")
    if is_first_rank():
        folder = composer.workspace.find_run(composer.config.run)
        show_scores(composer, folder, evaluate_run(composer, folder))
