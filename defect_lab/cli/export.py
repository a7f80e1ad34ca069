"""`defect-lab export`."""

from defect_lab.cli.arguments import refuse, refuse_sweeps, require_unused
from defect_lab.cli.output import point_paragraphs, show, text_table
from defect_lab.deploy.bundle import write_bundle
from defect_lab.deploy.export import Form, export
from defect_lab.deploy.trained import TrainedRun
from defect_lab.files import digest_of
from defect_lab.reporting.model_card import accuracy_table, model_card, speed_sentence
from defect_lab.runs.mirror_control import Ledger, update_mirror
from defect_lab.studies.composition import Composer
from defect_lab.studies.display import say
from defect_lab.studies.reevaluation import data_of, evaluate_run, named_run


def run(composer: Composer) -> None:
    refuse_sweeps(composer)
    refuse(composer, ("threshold", "white_level"), "It is for `predict`.")
    refuse(composer, ("recipe", "model"), "A run is exported as it was trained.")
    config, workspace, folder = composer.config, composer.workspace, named_run(composer)
    runtime = config.runtime or ("openvino" if config.int8 else "onnxruntime")
    form = Form(runtime, config.int8, config.tolerance)
    output = config.output and require_unused(config.output)
    evaluation = evaluate_run(composer, folder)
    trained, dataset = TrainedRun(folder, evaluation), data_of(composer, folder)
    say(f"Exporting {folder.id}, then scoring and timing the bundle.")
    bundle, files = export(trained, dataset, config.goal, form)

    rows = [cell.row for cell in folder.cells() if cell.evaluation == evaluation]
    card = model_card(bundle, trained.spec, rows[0] if rows else folder.id)
    variant = digest_of([evaluation.key, config.goal.model_dump(), form.runtime])[:6]
    # The workspace keeps every bundle, since MLflow is rebuilt from the workspace.
    kept = workspace.exports / f"{folder.id}-{bundle.precision}-{variant}"
    for place in filter(None, (kept, output)):
        write_bundle(place, bundle, files, card)
    update_mirror(workspace, say)
    model_uri = Ledger(workspace).model_uri(kept)
    show(
        composer,
        {"bundle": output or kept, "mlflow_model": model_uri, "run": folder.id}
        | bundle.model_dump(exclude={"format", "digests"}),
        text_table(*accuracy_table(bundle)),
        speed_sentence(bundle),
        *point_paragraphs(bundle.operating_point),
        f"Bundle: {output or kept}" + f"\nMLflow model: {model_uri}" * bool(model_uri),
    )
