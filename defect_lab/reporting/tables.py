"""A study's figures as the tables that people read."""

import pandas as pd

from defect_lab.reporting.results import Table

MISSING = "–"
TITLES = {
    "precision": "P",
    "recall": "R",
    "map50": "mAP50",
    "map50_95": "mAP50:95",
    "gflops": "GFLOPs",
    "params_m": "Params (M)",
    "fps": "FPS",
}


def ablation_table(table: Table) -> pd.DataFrame:
    rows = table.by_row
    columns = [("Row", rows["row"])]
    columns += [
        (label, rows[f"component_{name}"].map({True: "✓", False: ""}))
        for name, label in table.components.items()
    ]
    if "pretrained" in rows:
        columns.append(("Pretrained (%)", _fixed(rows["pretrained"], 1)))
    columns.append(("Runs", _counts(rows)))
    columns += [(TITLES[name], _spread(rows, name)) for name in list(TITLES)[:4]]
    columns += [
        (f"Val {TITLES[name]}", _spread(rows, f"val_{name}")) for name in ("map50", "map50_95")
    ]
    columns += [*_costs(rows, ""), ("FPS", _fixed(rows["fps"], 1))]
    columns += [
        (f"Published {TITLES.get(name, name)}", rows[column].map(_as_published))
        for column in rows.columns
        if (name := column.removeprefix("published_")) != column
    ]
    return _frame(columns)


def quoted_table(table: Table) -> pd.DataFrame:
    config = table.cells[0].config
    quoted = pd.DataFrame.from_dict(config.study.quoted.get(config.data.name, {}), orient="index")
    columns = [(TITLES.get(name, name), quoted[name].map(_as_published)) for name in quoted.columns]
    return _frame([("Method", quoted.index.to_series()), *columns])


def deployment_table(table: Table) -> pd.DataFrame:
    rows = table.by_row
    milliseconds = ("ms per image", _fixed(1000 / rows["fps"], 2))
    return _frame([("Row", rows["row"]), *_costs(rows, "deployed_"), milliseconds])


def class_table(table: Table) -> pd.DataFrame:
    classes = table.by_class()
    columns = [(str(name), _fixed(classes[name], 1)) for name in classes.columns]
    return _frame([("Row", classes.index.to_series()), *columns])


def _frame(columns: list[tuple[str, pd.Series[str]]]) -> pd.DataFrame:
    """From a list, because a user's component or class may share its name with another column."""
    return pd.concat([values.rename(title) for title, values in columns], axis=1)


def _costs(rows: pd.DataFrame, prefix: str) -> list[tuple[str, pd.Series[str]]]:
    # Narrow networks need more decimals to tell their rows apart.
    gflops, millions = rows[f"{prefix}gflops"], rows[f"{prefix}params"] / 1e6
    return [
        (TITLES["gflops"], _fixed(gflops, 4 if gflops.max() < 1 else 2)),
        (TITLES["params_m"], _fixed(millions, 3 if millions.max() < 10 else 2)),
    ]


def _counts(rows: pd.DataFrame) -> pd.Series[str]:
    done, planned = rows["runs"].astype(str), rows["planned_runs"].astype(str)
    return done.where(done == planned, done + " of " + planned)


def _spread(rows: pd.DataFrame, name: str) -> pd.Series[str]:
    deviation = rows[f"{name}_sd"].map(lambda value: "" if pd.isna(value) else f" ± {value:.1f}")
    return _fixed(rows[name], 1) + deviation


def _fixed(values: pd.Series[float], decimals: int) -> pd.Series[str]:
    return values.map(lambda value: MISSING if pd.isna(value) else f"{value:.{decimals}f}")


def _as_published(value: float) -> str:
    return MISSING if pd.isna(value) else str(value)
