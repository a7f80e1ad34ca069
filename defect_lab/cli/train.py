"""`defect-lab train`."""

from collections.abc import Mapping
from typing import Any

from defect_lab.cli.output import ACCURACY_TITLES, percent, score_table, scores, show, text_table
from defect_lab.errors import UserError
from defect_lab.evaluation.figures import ACCURACIES
from defect_lab.studies.cells import Cell, Study, data_cautions, expand
from defect_lab.studies.cluster import Cluster
from defect_lab.studies.composition import Composer
from defect_lab.studies.display import say
from defect_lab.studies.machine import is_first_rank
from defect_lab.studies.sweep import Sweep


def run(composer: Composer) -> None:
    cluster = Cluster(composer.loader, composer.with_hydra_node(composer.first_job))
    study = expand(composer)
    sweep = Sweep(study, cluster)
    if composer.config.dry_run:
        show(composer, {"cells_to_do": len(sweep.todo), "seconds": sweep.seconds}, sweep.plan)
        return
    if is_first_rank():
        say("\n".join([*study.missing_data, *data_cautions(study.cells), sweep.plan]))
    _show_results(composer, study, sweep.run())


def _show_results(composer: Composer, study: Study, failures: Mapping[str, str]) -> None:
    failed = [cell for cell in study.cells if cell.run.id in failures and cell.state() != "done"]
    causes = [
        f"{cell.name}: {failures[cell.run.id]} Its log: {cell.run.log_file}" for cell in failed
    ]
    if len(study.cells) == 1:
        if failed:
            raise UserError(causes[0])
        if is_first_rank():
            scored = study.cells[0].run, study.cells[0].record.evaluation
            show(composer, scores(*scored), score_table(*scored))
        return

    results = [_result(cell, failures) for cell in study.cells]
    lines = (
        (cell.run.id, cell.name, result["state"], *(percent(test.get(name)) for name in ACCURACIES))
        for cell, result in zip(study.cells, results, strict=True)
        for test in [result.get("test", {})]
    )
    headers = "Run", "Cell", "State", *(f"Test {title}" for title in ACCURACY_TITLES)
    show(composer, {"cells": results}, text_table(headers, lines))
    if failed:
        raise UserError(
            f"{len(failed)} of {len(study.cells)} cells failed. The same command tries them again."
            + "".join(f"\n  {cause}" for cause in causes)
        )


def _result(cell: Cell, failures: Mapping[str, str]) -> dict[str, Any]:
    record = cell.record
    place = {"row": record.row, "data": record.data, "seed": cell.spec.seed, "fold": record.fold}
    if cell.state() == "done":
        return {**scores(cell.run, record.evaluation), **place, "state": "done"}
    return {"run": cell.run.id, **place, "state": "failed", "cause": failures.get(cell.run.id)}
