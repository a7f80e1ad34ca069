"""`defect-lab profile`."""

import numpy as np

from defect_lab.cli.output import show, text_table
from defect_lab.errors import UserError, explain
from defect_lab.evaluation.cost import measure_cost
from defect_lab.evaluation.figures import Cost
from defect_lab.evaluation.hardware import choose_device
from defect_lab.evaluation.speed import Contender, measure_speeds
from defect_lab.runs.building import build_detector
from defect_lab.studies.cells import lay_out, sweep_overrides
from defect_lab.studies.composition import Composer
from defect_lab.studies.config import Config

_NEU_DET_CLASSES = 6


def run(composer: Composer) -> None:
    configs: dict[str, Config] = {}
    for place in lay_out(composer, sweep_overrides(composer)):
        configs.setdefault(place.row, place.config)
    costs, contenders = zip(*(_prepare(*row) for row in configs.items()), strict=True)
    speeds = measure_speeds(contenders)
    rows = [
        {
            "row": row,
            **cost.model_dump(exclude={"format"}),
            "fps": speed.fps,
            "hardware": speed.hardware,
        }
        for row, cost, speed in zip(configs, costs, speeds, strict=True)
    ]
    layout = ["{row}", "{input_size[0]}", "{params:,}", "{gflops:.3f}"]
    layout += ["{deployed_params:,}", "{deployed_gflops:.3f}", "{fps:.1f}"]
    headers = "Row", "px", "Params", "GFLOPs", "Deployed params", "Deployed GFLOPs", "FPS"
    show(
        composer,
        rows[0] if len(rows) == 1 else {"rows": rows},
        text_table(headers, ([column.format(**row) for column in layout] for row in rows)),
        f"FPS is the untrained, deployed form at batch 1, on {speeds[0].hardware}.",
    )


def _prepare(row: str, config: Config) -> tuple[Cost, Contender]:
    size, device = config.recipe.image_size, choose_device(config.trainer.accelerator)
    classes = config.num_classes or len(config.data.classes or ()) or _NEU_DET_CLASSES
    try:
        detector = build_detector(config.network, classes, size, config.seed).to(device)
        cost = measure_cost(detector, (size, size))
    except Exception as error:
        raise UserError(f"{row} cannot run. {explain(error)}") from None
    image = np.random.default_rng(0).integers(256, size=(size, size, 3), dtype=np.uint8)
    return cost, Contender(
        detector.deployed(), config.recipe.preprocessing, config.suppression, [image]
    )
