import json

import pytest

from defect_lab.cli.main import run
from tests.support.labelled_folders import put, scenes, voc_text, write_folder


def _json(capsys, *arguments):
    assert run([*arguments, "json=true"]) == 0
    return json.loads(capsys.readouterr().out)


_VERBS = "data train status report evaluate export predict profile tune ui mirror"


@pytest.mark.parametrize("verb", _VERBS.split())
def test_help(capsys, verb):
    with pytest.raises(SystemExit, match="0"):
        run([verb, "--help"])
    assert f"  defect-lab {verb}" in capsys.readouterr().out


def test_a_flag_in_place_of_a_setting(capsys):
    with pytest.raises(SystemExit, match="2"):
        run(["train", "--epochs", "3"])
    assert "--epochs is no option. Settings are key=value" in capsys.readouterr().err


def test_data(tmp_path, capsys):
    root = write_folder(tmp_path / "set", scenes(20))
    put(root / "labels/part_0.xml", voc_text((64, 48), [("crack", 1, 1, 9, 9)] * 2))
    result = _json(capsys, "data", "data=custom", f"data.root={root}", f"workspace={tmp_path}")
    assert (result["images"], result["boxes"]) == (20, 21)
    assert result["classes"] == {"crack": 10, "pit": 10}
    assert result["splits"] == {"train": 14, "val": 4, "test": 2}
    assert [finding["kind"] for finding in result["findings"]] == ["repeated_box"]
    assert "part_0.xml" in (tmp_path / "reports/data/set/index.html").read_text()


def test_profile_needs_no_images_and_writes_nothing(tmp_path, capsys):
    result = _json(capsys, "profile", "component=[sca]", "-m", f"workspace={tmp_path}")
    assert result["params"] > result["deployed_params"] > 0
    assert result["gflops"] > result["deployed_gflops"] > 0
    assert result["fps"] > 0
    assert not list(tmp_path.iterdir())


def test_status_of_an_empty_workspace(tmp_path, capsys):
    assert _json(capsys, "status", f"workspace={tmp_path}")["cells"] == []
