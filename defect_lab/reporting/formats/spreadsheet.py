"""CSV in which no text is taken for a formula."""

import pandas as pd

from defect_lab.text import looks_like_formula


def csv_text(frame: pd.DataFrame) -> str:
    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and looks_like_formula(value) else value

    safe = frame.astype(object).apply(lambda column: column.map(as_text)).rename(columns=as_text)
    return safe.convert_dtypes().to_csv(index=False, lineterminator="\n", float_format="%.8g")
