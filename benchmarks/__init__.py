"""Runs defect-lab and Ultralytics in turn, through their command lines, and prints ratios."""
