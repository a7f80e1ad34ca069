"""Detectors, their necks and heads."""
