"""Split files: CSV with the columns `image` and `split`."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from defect_lab.data.dataset import Part, Sample
from defect_lab.data.inventory import fold, part_named, stem
from defect_lab.errors import UserError
from defect_lab.text import looks_like_formula

_COLUMNS = ("image", "split")


def read_split_file(path: Path) -> list[tuple[str, Part]]:
    """Each row's image (a path, a name, or a name without extension) and its part."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise UserError(f"data.split: cannot read {path} ({error.strerror}).") from None
    try:
        for delimiter in ",;\t|":
            rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            for row in rows:
                header = [cell.strip().lower() for cell in row]
                if set(_COLUMNS) <= set(header):
                    return [
                        _entry(dict(zip(header, cells, strict=False)), f"{path}:{rows.line_num}")
                        for cells in rows
                        if "".join(cells).strip() and cells != row
                    ]
    except csv.Error as error:
        raise UserError(f"{path} is not a CSV file ({error}).") from None
    raise UserError(f"{path} needs a header row with the columns `image` and `split`.")


def _entry(row: dict[str, str], where: str) -> tuple[str, Part]:
    image, word = (row.get(column, "").strip() for column in _COLUMNS)
    part = part_named(word)
    if not image:
        raise UserError(f"{where}: the row names no image.")
    if part is None:
        raise UserError(f"{where}: the split of {image} is {word!r}; use train, val or test.")
    return image, part


def format_split_file(samples: Sequence[Sample]) -> str:
    """Names an image by its stem where that is enough, so that the file fits any folder layout."""
    stems = Counter(fold(stem(sample.file)) for sample in samples)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for sample in samples:
        name = stem(sample.file)
        if stems[fold(name)] > 1 or stem(name) != name or name != name.strip():
            name = f"./{sample.file}"
        writer.writerow((f"./{name}" if looks_like_formula(name) else name, sample.part))
    return text.getvalue()
