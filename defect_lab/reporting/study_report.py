"""Writes a study's report: one Markdown page, and its figures as CSV."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from defect_lab.errors import UserError
from defect_lab.files import write_text
from defect_lab.reporting import notes
from defect_lab.reporting.markup import code_block, csv_text, escape, markdown_table
from defect_lab.reporting.results import Table, tables_of
from defect_lab.reporting.tables import ablation_table, class_table, deployment_table
from defect_lab.studies.cells import Study
from defect_lab.studies.timing import is_training, stored_speeds, time_cells


def write_report(study: Study, commands: Sequence[str], retime: bool) -> tuple[Path, list[Table]]:
    """`commands` rebuild the report."""
    tables = tables_of(study)
    if not any(table.finished for table in tables):
        raise UserError(
            f"No cell of {study.name} is finished with these settings, so no report is written. "
            "Give `report` the same arguments as `train`, such as data.root, scale and seed."
        )
    for table in tables:
        _add_speeds(table, study, retime)
    page = [f"# {escape(study.cells[0].config.study.title or study.name)}"]
    page += [section for table in tables for section in _sections(table)]
    if study.missing_data:
        page += ["## Missing data", _bullets(study.missing_data)]
    page += ["## Rebuilding this report", code_block("\n".join(commands))]

    folder = study.workspace.reports / study.name
    for name, frames in (
        ("table.csv", [table.by_row for table in tables]),
        ("cells.csv", [table.by_cell for table in tables]),
    ):
        write_text(folder / name, csv_text(pd.concat(frames, ignore_index=True)))
    write_text(folder / "report.md", "\n\n".join(page) + "\n")
    return folder / "report.md", tables


def _add_speeds(table: Table, study: Study, retime: bool) -> None:
    rows = table.first_of_each_row(table.finished)
    cells = list(rows.values())
    speeds = None if retime else stored_speeds(cells)
    if speeds is None and cells and not is_training(study.workspace):
        speeds = time_cells(cells)
    table.speeds = dict(zip(rows, speeds, strict=True)) if speeds else {}


def _sections(table: Table) -> list[str]:
    sections = [
        f"## {escape(table.title)}",
        _bullets(notes.setting(table)),
        markdown_table(ablation_table(table)),
    ]
    if cautions := _bullets(notes.cautions(table)):
        sections += ["### Cautions", cautions]
    if table.finished:
        sections += ["### Test AP50 by class", markdown_table(class_table(table))]
        sections += ["### Deployed form", markdown_table(deployment_table(table))]
    return [*sections, "### Method", _bullets(notes.method(table))]


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {escape(sentence)}" for sentence in sentences)
