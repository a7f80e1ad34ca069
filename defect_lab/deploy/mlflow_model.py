"""A bundle as `mlflow.pyfunc.load_model` opens it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from defect_lab.deploy.opening import open_bundle

_COLUMNS = {"image": int, "label": str, **dict.fromkeys(("score", "x1", "y1", "x2", "y2"), float)}


class BundleModel:
    def __init__(self, folder: str) -> None:
        self._predictor = open_bundle(folder)

    def predict(self, images: NDArray[np.uint8]) -> pd.DataFrame:
        """From (N, H, W, 1 or 3) bytes to one line per defect."""
        lines = [
            (index, label, score, *box)
            for index, defects in enumerate(self._predictor.predict_each(images))
            for label, score, box in defects
        ]
        return pd.DataFrame(lines, columns=list(_COLUMNS)).astype(_COLUMNS)


def _load_pyfunc(data_path: str) -> BundleModel:
    """MLflow calls it by this name."""
    return BundleModel(data_path)
