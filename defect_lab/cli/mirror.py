"""`defect-lab mirror`."""

from defect_lab.cli.output import show
from defect_lab.errors import UserError
from defect_lab.runs.mirror_control import Ledger, update_mirror
from defect_lab.studies.composition import Composer
from defect_lab.text import count_of


def run(composer: Composer) -> None:
    Ledger(composer.workspace).file.unlink(missing_ok=True)
    cells = len(Ledger(composer.workspace).changes())
    update_mirror(composer.workspace, _fail)
    show(composer, {"cells": cells}, f"MLflow shows {count_of(cells, 'cell')} of this workspace.")


def _fail(message: str) -> None:
    raise UserError(message)
