"""An experiment platform for surface-defect detectors."""
