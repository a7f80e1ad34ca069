"""A job from start to end: train if need be, then evaluate."""

import os
from functools import cache

import cv2
import torch

from defect_lab.data.dataset import Dataset, Part
from defect_lab.data.prepared import PreparedImages
from defect_lab.evaluation.hardware import choose_device
from defect_lab.evaluation.inference import detect_all
from defect_lab.evaluation.scoring import score
from defect_lab.runs.checkpoints import trained_detector
from defect_lab.runs.job import Job
from defect_lab.runs.predictions import save_predictions
from defect_lab.runs.spec import RunSpec
from defect_lab.runs.workspace import Workspace


def carry_out(job: Job) -> None:
    # Weights that decay towards zero would otherwise slow a CPU many times over.
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    run, spec = job.run, RunSpec.read(job.run.spec_file)
    dataset = Dataset.model_validate_json(job.dataset_file.read_bytes())
    device = choose_device(job.trainer.accelerator)

    @cache
    def images(part: Part) -> PreparedImages:
        cache_folder, threads = Workspace(job.workspace).cache, torch.get_num_threads()
        return PreparedImages(dataset, part, spec.recipe.preprocessing, cache_folder, threads)

    if not run.is_trained():
        # Importing Lightning takes longer than a whole evaluation.
        from defect_lab.training.fit import fit

        fit(Workspace(job.workspace), spec, images("train"), images("val"), device, job.trainer)
    if os.environ.get("RANK", "0") != "0":
        return
    run.last_checkpoint.unlink(missing_ok=True)

    # Always in float32 on one device, so that no score depends on how the run was trained.
    torch.backends.cudnn.allow_tf32 = False
    detector = trained_detector(run).deployed().to(device)
    for evaluation in job.evaluations:
        threshold = None
        for part in evaluation.parts if not run.is_evaluated(evaluation) else ():
            prepared = images(part)
            found = list(detect_all(detector, prepared, evaluation.suppression).values())
            metrics = score(prepared.truth, found, dataset.classes, threshold)
            names = [sample.file for sample in prepared.samples]
            save_predictions(run.predictions_file(evaluation, part), names, prepared.truth, found)
            metrics.write(run.metrics_file(evaluation, part))
            threshold = metrics.threshold
