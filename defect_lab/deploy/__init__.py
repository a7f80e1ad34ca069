"""Prediction on new images, and the export of a run as a bundle that needs no torch."""

import os

# Both runtimes report to their makers by default, from the moment that they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

from defect_lab.deploy.opening import open_bundle, open_run
from defect_lab.deploy.predictor import Defect, Predictor

__all__ = ["Defect", "Predictor", "open_bundle", "open_run"]
