"""Run identity, run folders and their MLflow mirror."""
