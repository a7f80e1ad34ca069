"""Small pictures for pages."""

import cv2

from defect_lab.data.dataset import Dataset, Sample
from defect_lab.data.prepared import read_sample
from defect_lab.ops.preprocessing import Preprocessing

_THUMBNAIL = Preprocessing(480)


def thumbnail(dataset: Dataset, sample: Sample) -> bytes:
    """As JPEG."""
    return cv2.imencode(".jpg", _THUMBNAIL(read_sample(dataset, sample))[..., ::-1])[1].tobytes()
