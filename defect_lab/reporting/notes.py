"""What a reader must know to trust a table, in plain sentences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from defect_lab.evaluation.figures import DEPLOYMENT_SCORE_FLOOR
from defect_lab.nested import flatten
from defect_lab.reporting.comparisons import reference_row
from defect_lab.reporting.results import Table, transfer_of
from defect_lab.runs.records import Result
from defect_lab.studies.cells import data_cautions
from defect_lab.text import count_of, some_of

_UNDECLARED = "training precision", "the count of devices"


def setting(table: Table) -> Iterator[str]:
    """Data, scale and hardware."""
    cells, data = table.cells, table.cells[0].spec.data
    counts = " / ".join(f"{count:,}" for count in data.images.values())
    yield (
        f"Data: {table.title}, {len(data.classes)} class{'es' * (len(data.classes) != 1)}, "
        f"{counts} images for training / validation / test. The split is {data.split_origin}."
    )
    scales, recipes = _each(c.record.scale for c in cells), [cell.spec.recipe for cell in cells]
    is_replication = cells[0].config.study.published and scales != "paper"
    yield (
        f"Scale: {scales}{', a scaled-down replication' if is_replication else ''}. "
        f"Width {_each(cell.spec.network.model.get('width', 1) for cell in cells)}, "
        f"{_each(r.image_size for r in recipes)} px, "
        f"{_each(count_of(r.epochs, 'epoch') for r in recipes)}, "
        f"batch {_each(r.batch_size for r in recipes)}, {_each(r.optimizer for r in recipes)}, "
        f"from {_each(c.spec.weights.name if c.spec.weights else 'scratch' for c in cells)}. "
        f"Seeds: {_each((cell.spec.seed for cell in cells), ', ')}."
    )
    for row, cell in table.first_of_each_row(table.finished).items():
        if (transfer := transfer_of(cell)) and transfer.reshaped:
            layers = some_of(transfer.reshaped, 12)
            yield f"In {row}, these layers have another shape and start anew: {layers}."
    attempts = [attempt for cell in table.finished for attempt in cell.run.provenance().attempts]
    if attempts:
        machines = _each((f"{a.hardware}, in {a.precision}" for a in attempts), "; ")
        yield f"Trained on: {machines}."
    if table.speeds:
        yield f"Timed on: {_each(speed.hardware for speed in table.speeds.values())}."


def cautions(table: Table) -> Iterator[str]:
    yield from data_cautions(table.cells)
    for cell, state in zip(table.cells, table.states, strict=True):
        if state == "failed":
            yield f"Failed: {cell.name}. {cell.run.cause_of_failure()}"
    unfinished = [
        f"{cell.name} ({state})"
        for cell, state in zip(table.cells, table.states, strict=True)
        if state not in ("done", "failed")
    ]
    if unfinished:
        yield f"Not finished, and so in no mean: {some_of(unfinished, 8)}."
    wanted, reference = table.cells[0].config.study.reference, reference_row(table)
    if wanted and wanted not in (reference, table.first_of_each_row()[reference].ablation):
        yield f"No row is the study's reference, {wanted}, so the first row takes its place."
    yield from _differences(table)
    if table.finished and not table.speeds:
        yield "FPS is not measured while anything trains. Build the report again afterwards."


def method(table: Table) -> Iterator[str]:
    floors = _each(cell.record.evaluation.suppression.score_floor for cell in table.cells)
    yield (
        f"Accuracies are percentages on the test part, unless marked Val: the mean ± the standard "
        f"deviation over runs. mAP is COCO's, at a score floor of {floors}. P and R are class "
        "means at IoU 0.5, at the score with the best F1 on validation. Validation also chose "
        "each checkpoint."
    )
    sizes = (Result.read(cell.run.result_file).cost.input_size for cell in table.finished)
    if shown := _each(f"{width}×{height}" for width, height in sizes):
        yield (
            f"GFLOPs and parameters count the network as trained, at {shown} px. FPS is the "
            "deployed form at batch 1 in float32, with suppression at a score of "
            f"{DEPLOYMENT_SCORE_FLOOR}: the median frame after a warm-up, with the rows "
            "taking turns."
        )
    if len(table.by_row) > 1 and table.by_row["runs"].max() > 1:
        yield (
            "Gains are paired by seed. Their intervals cover the noise of seeds and of the choice "
            "of test images, and hold together at 95% for all comparisons of this report. A count "
            "of seeds is what would find a true gain of the measured size four times out of five."
        )
    yield from dict.fromkeys(note for cell in table.cells for note in cell.config.notes.values())
    source = table.cells[0].config.study.source
    if source and any(column.startswith("published_") for column in table.by_row.columns):
        yield f"Published columns are quoted, not measured. {source}"


def _differences(table: Table) -> Iterator[str]:
    """Whatever sets rows apart beside their components."""
    rows_by_value: dict[str, dict[object, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row, cell in table.first_of_each_row().items():
        values = flatten({"recipe": cell.spec.recipe.model_dump(exclude={"tiling"})})
        values["model.width"] = float(cell.spec.network.model.get("width", 1))
        values["suppression.score_floor"] = cell.config.suppression.score_floor
        values["suppression.vote_iou"] = cell.config.suppression.vote_iou
        for key, value in values.items():
            rows_by_value[key][value].append(row)
    for cell in table.finished:
        for attempt in cell.run.provenance().attempts:
            rows_by_value[_UNDECLARED[0]][attempt.precision].append(cell.record.row)
            devices = count_of(attempt.devices, "device")
            rows_by_value[_UNDECLARED[1]][devices].append(cell.record.row)
    for key, rows in rows_by_value.items():
        if len(rows) > 1:
            sides = (
                f"{value} for {some_of(dict.fromkeys(names))}" for value, names in rows.items()
            )
            ending = " Such runs are not compared." * (key in _UNDECLARED)
            yield f"The runs also differ in {key}: {'; '.join(sides)}.{ending}"


def _each(values: Iterable[object], separator: str = " or ") -> str:
    return separator.join(dict.fromkeys(map(str, values)))
