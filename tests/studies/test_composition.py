import pytest

from defect_lab.cli.main import run
from defect_lab.errors import UserError
from defect_lab.studies.cells import expand
from defect_lab.studies.composition import Composer
from tests.support.commands import TINY, add_block, lab_json
from tests.support.labelled_folders import put, scenes, voc_text, write_folder
from tests.support.rows import EFC_ROWS, EPSC_ROWS


def _cells(workspace, *arguments):
    return expand(Composer([*arguments, f"workspace={workspace}"])).cells


def _id(workspace, *arguments):
    (cell,) = _cells(workspace, *arguments)
    return cell.run.id


@pytest.mark.parametrize(
    "group", ["data", "model", "component", "ablation", "scale", "trainer", "search", "study"]
)
def test_every_option_composes(group):
    composer = Composer([])
    for option in set(composer.options(group)) - {"common"}:
        config = composer.compose([f"{group}={option}"])
        assert option in (config.choices.get(group), *config.components)


def test_the_papers_studies_run_seed_by_seed(tmp_path):
    cells = _cells(tmp_path, "study=efc_ablation", *TINY)
    assert [(c.spec.seed, c.ablation) for c in cells] == [
        (s, r) for s in range(3) for r in EFC_ROWS
    ]
    assert len({cell.run.id for cell in cells}) == 24


def test_soft_nms_shares_a_training_and_gc10_joins_when_given(tmp_path):
    arguments = ["study=epsc_ablation", "seed=4", *TINY, f"workspace={tmp_path}"]
    study = expand(Composer(arguments))
    assert [cell.ablation for cell in study.cells] == EPSC_ROWS
    assert study.cells[2].run.id == study.cells[3].run.id
    assert "alex000kim/gc10det" in study.missing_data[0]
    root = write_folder(tmp_path / "gc10", scenes(classes=("1_chongkong", "10_yaozhed")))
    study = expand(Composer([*arguments, f"roots.gc10_det={root}"]))
    assert [c.record.data for c in study.cells] == ["generated images"] * 5 + ["GC10-DET"] * 5
    assert not study.missing_data


def test_what_is_and_is_not_part_of_a_runs_identity(tmp_path):
    root = write_folder(tmp_path / "A (副本), v=2")
    base = ["model=yolov7", "data=custom", f"data.root={root}", "component=[sca,bifpn]"]
    first = _id(tmp_path, *base)
    same = [
        "component=[bifpn,sca,soft_nms]",
        "trainer=ddp",
        "row=x",
        "data.title=y",
        "recipe.momentum=0.90",
    ]
    assert {_id(tmp_path, *base, change) for change in same} == {first}
    other = ["seed=1", "recipe.epochs=3", "model.width=0.5", "data.split_seed=1"]
    other.append("recipe.losses.ota.box_gain=1")
    ids = {first, *(_id(tmp_path, *base, change) for change in other)}
    put(root / "labels/part_0.xml", voc_text((64, 48), [("crack", 5, 6, 30, 28)]))
    assert len({*ids, _id(tmp_path, *base)}) == len(other) + 2


def test_a_block_and_what_it_imports_are_part_of_the_identity(tmp_path):
    put(tmp_path / "experiments/gate_helper.py", "GAIN = 1\n")
    ids = []
    for forward, helper in (("", 1), ("", 1), ("x = -x", 1), ("x = -x", 2)):
        add_block(tmp_path, "gate", f"import gate_helper\n{forward}")
        put(tmp_path / "experiments/gate_helper.py", f"GAIN = {helper}\n")
        ids.append(lab_json(tmp_path, "status", "component=gate", *TINY)["cells"][0]["run"])
    assert (ids[0] == ids[1], len(set(ids))) == (True, 3)


def test_other_axes_name_rows_and_folds_are_replicates(tmp_path):
    cells = _cells(tmp_path, *TINY, "recipe.epochs=1,2", "data.folds=3", "data.fold=range(3)")
    assert [(cell.record.fold, cell.record.row) for cell in cells] == [
        (fold, f"YOLOv7, recipe.epochs={epochs}") for fold in range(3) for epochs in (1, 2)
    ]
    assert len({cell.record.data for cell in cells}) == 1


def test_a_users_study_as_notepad_saves_it(tmp_path):
    text = "hydra:\n  sweeper:\n    params:\n      component: '[],[sca]'\n      seed: [3, 4]\n"
    put(tmp_path / "experiments/study/mine.yaml", "\ufeff" + text.replace("\n", "\r\n"))
    names = [(cell.spec.seed, cell.record.row) for cell in _cells(tmp_path, "study=mine", *TINY)]
    assert names == [(seed, row) for seed in (3, 4) for row in ("YOLOv7", "YOLOv7 + SCA")]


def test_an_option_keeps_its_name_when_given_with_its_extension(tmp_path):
    (cell,) = _cells(tmp_path, *TINY, "ablation=v7.yaml")
    assert cell.ablation == "v7"


def test_class_names_need_no_quotes():
    data = Composer(["+data.rename={划痕: no, oil spot: 01}", "data.classes=[no, 01]"]).config.data
    assert (data.rename, data.classes) == ({"划痕": "no", "oil spot": "01"}, ("no", "01"))


def test_a_users_file_may_not_share_a_packaged_name(tmp_path):
    put(tmp_path / "experiments/component/sca.yaml", "model: {}\n")
    with pytest.raises(UserError, match="has the same name as"):
        Composer([f"workspace={tmp_path}"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data=custom", "data.root=/no/such/folder"], "/no/such/folder does not exist"),
        (["data=gc10_det"], "alex000kim/gc10det"),
        (["component=[scaa]"], "There is no component `scaa`. Known: bifpn"),
        (["study=experiments/study/mine.yaml"], "are named as study=NAME"),
        (["component=[sca,", "bifpn]"], "in quotes if it has spaces"),
        (["ablation=v8"], "There is no ablation `v8`"),
        (["component=[sca,cisba]"], "sca and cisba both set model.p5_attention"),
        (["epochs=3"], "Did you mean recipe.epochs?"),
        (["recipe.epochs=0"], "recipe.epochs=0 is not valid"),
        (["seed=(1"], "Cannot read `seed=(1`"),
        (["seed=range(0,0)"], "holds no value"),
        (["suppression.method=soft"], "use hard, linear, gaussian"),
        ([*TINY, "recipe.image_size=100"], "does not divide. Use 96 or 128"),
        ([*TINY, "component=[pyconv]"], "has no slot"),
        ([*TINY, "trainer=ddp", "trainer.devices=3", "trainer.accelerator=cpu"], "Use 9"),
        ([*TINY, "+model.p3_attention._target_=nowhere.Block"], "cannot be imported"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_run(tmp_path, capsys, arguments, message):
    assert run(["train", *arguments, f"workspace={tmp_path}"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        ("x * 2", "cannot run. Block.forward returns nothing."),
        ("return x.gain", "cannot run ({name}.py, line 5). AttributeError"),
    ],
)
def test_a_broken_block_is_pointed_to(tmp_path, capsys, forward, message):
    name = f"broken{len(forward)}"
    header = "import torch\n\nclass Block(torch.nn.Identity):\n    def forward(self, x):\n"
    put(tmp_path / f"experiments/{name}.py", f"{header}        {forward}\n")
    block = f"+model.p4_attention._target_={name}.Block"
    assert run(["train", *TINY, block, f"workspace={tmp_path}"]) == 1
    assert message.format(name=name) in capsys.readouterr().err
