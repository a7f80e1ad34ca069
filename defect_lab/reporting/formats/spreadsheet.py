"""CSV in which no text is taken for a formula."""

import pandas as pd

from defect_lab.text import spreadsheet_text


def csv_text(frame: pd.DataFrame) -> str:
    safe = frame.astype(object).apply(lambda column: column.map(spreadsheet_text))
    safe = safe.rename(columns=spreadsheet_text)
    return safe.convert_dtypes().to_csv(index=False, lineterminator="\n", float_format="%.8g")
