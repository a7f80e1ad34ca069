"""Explains why a cell that the user remembers training is pending."""

from collections.abc import Sequence

from defect_lab.nested import flatten
from defect_lab.runs.spec import RunSpec
from defect_lab.studies.cells import Cell
from defect_lab.text import some_of


def trained_otherwise(cells: Sequence[Cell]) -> str:
    """Names the closest finished run with a pending cell's study, row and seed, if there is one."""
    pending = {
        (cell.record.experiment, cell.name): cell for cell in cells if cell.state() == "pending"
    }
    if not pending:
        return ""
    current = {cell.run.id for cell in cells}
    namesakes = [
        (_differences(spec, cell.spec), cell.record.row, run.id)
        for run in cells[0].workspace.runs()
        if run.id not in current and run.is_trained()
        for spec in [RunSpec.read(run.spec_file)]
        for record in run.cells()
        if (cell := pending.get((record.experiment, record.name(spec.seed))))
    ]
    if not namesakes:
        return ""
    differences, row, run_id = min(namesakes, key=lambda namesake: len(namesake[0]))
    return f"{row} was trained as {run_id}, which differs in {some_of(differences, 6)}."


def _differences(first: RunSpec, second: RunSpec) -> list[str]:
    one, other = flatten(first.identity), flatten(second.identity)
    return [
        key.removeprefix("network.").removeprefix("sources.")
        for key in one | other
        if one.get(key) != other.get(key)
    ]
