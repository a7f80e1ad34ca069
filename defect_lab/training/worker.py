"""The process that carries out one job, alone or as one rank under torchrun."""

import os

from defect_lab.processes import Answer, serve_parent
from defect_lab.runs.job import JOB_VARIABLE, Job


def _work(answer: Answer) -> None:
    # Only now, so that the worker already watches its parent while torch loads.
    from defect_lab.training.job_steps import carry_out

    carry_out(Job.model_validate_json(os.environ[JOB_VARIABLE]))


if __name__ == "__main__":
    serve_parent(_work)
