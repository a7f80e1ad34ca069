"""What components, Soft-NMS, sweeps and start-up add. These need no peer."""

import time

import torch

from benchmarks import epoch
from benchmarks.bench import Bench, print_table
from benchmarks.trainings import IMAGE_SIZE
from defect_lab.data.prepared import PreparedImages
from defect_lab.evaluation.cost import measure_cost
from defect_lab.evaluation.hardware import choose_device, choose_precision
from defect_lab.evaluation.inference import detect_all
from defect_lab.evaluation.scoring import score
from defect_lab.runs.checkpoints import trained_detector, untrained_detector
from defect_lab.runs.spec import RunSpec
from defect_lab.runs.workspace import Workspace
from defect_lab.studies.composition import Composer
from defect_lab.training.rehearsal import rehearse_training

_COMPONENTS = {
    "yolov7": "fusion_faster sca bifpn weighted_bifpn ca eca simam cbam gam",
    "yolov9c": "ema pyconv cisba",
}
_CANVAS = (192, 192)
_ROUNDS = 5
_CELLS = 6


def run(bench: Bench) -> None:
    torch.set_flush_denormal(True)
    print_table(
        "A training step at scale=cpu and 192 px, as a multiple of its model's",
        ["Model", "Component", "Time", "FLOPs", "Time beyond the FLOPs"],
        (line for model, names in _COMPONENTS.items() for line in _steps(bench, model, names)),
    )
    help_seconds = min(bench.ours("train", "--help").seconds for _ in range(_ROUNDS))
    lines = {
        "An evaluation with Soft-NMS, as a multiple of one with NMS": _soft_nms(bench),
        "Seconds for --help": help_seconds,
        f"Seconds outside epochs, per cell of a {_CELLS}-cell sweep in one job": _sweep(bench),
    }
    print_table("Other overheads", ["What", "Figure"], lines.items())


def _steps(bench: Bench, model: str, names: str) -> list[tuple[object, ...]]:
    device, rows, flops = choose_device("auto"), {}, {}
    for name in ("", *names.split()):
        config = Composer([f"model={model}", f"component=[{name}]"]).config
        data = bench.dataset.summary
        spec = RunSpec(network=config.network, recipe=config.recipe, seed=0, data=data)
        rows[name] = spec, untrained_detector(spec).to(device)
        flops[name] = measure_cost(rows[name][1], _CANVAS).gflops
    precision = choose_precision("auto", device)
    rounds = [
        {name: rehearse_training(*row, _CANVAS, precision)[0] for name, row in rows.items()}
        for _ in range(_ROUNDS)
    ]
    seconds = {name: min(times[name] for times in rounds) for name in rows}
    return [
        (model, name, slower, more, slower / more)
        for name in names.split()
        for slower, more in [(seconds[name] / seconds[""], flops[name] / flops[""])]
    ]


def _soft_nms(bench: Bench) -> float:
    workspace, dataset = Workspace(bench.workspace), bench.dataset
    run = workspace.run(epoch.ours(bench, "yolov8n", IMAGE_SIZE, "float32").model)
    detector = trained_detector(run).deployed().to(choose_device("auto"))
    prepare = RunSpec.read(run.spec_file).recipe.preprocessing
    images = PreparedImages(dataset, "val", prepare, workspace.cache)

    def seconds(*overrides: str) -> float:
        suppression, start = Composer(overrides).config.suppression, time.perf_counter()
        found = detect_all(detector, images, suppression)
        score(images.truth, list(found.values()), dataset.classes)
        return time.perf_counter() - start

    hard, soft = zip(*((seconds(), seconds("component=soft_nms")) for _ in range(3)), strict=True)
    return min(soft) / min(hard)


def _sweep(bench: Bench) -> float:
    sweep = "scale=smoke", f"seed=range({_CELLS})", "trainer.jobs=1"
    done, workspace = bench.ours("train", *sweep, *bench.data), Workspace(bench.workspace)
    histories = (workspace.run(cell["run"]).history() for cell in done.json["cells"])
    return (done.seconds - sum(e.seconds for own in histories for e in own.epochs)) / _CELLS
