import pandas as pd
import pytest

from defect_lab.errors import UserError
from defect_lab.studies.search.space import SearchSettings
from defect_lab.studies.search.trials import Trial, Trials
from tests.support.commands import TINY, epochs_done, lab_json, started, wait_until
from tests.support.labelled_folders import put
from tests.support.rows import config_of
from tests.support.tracking import client_of, runs_of


def _settings(*overrides):
    return SearchSettings.checked(config_of(*overrides).search)


def _record(settings, scores):
    record = Trials(trials=[])
    for score in scores:
        parameters, curve = next(record.proposals(settings)), dict.fromkeys(range(1, 9), score)
        trial = Trial(parameters=parameters, run="r", evaluation="e", planned_epochs=8, curve=curve)
        record.trials.append(trial.model_copy(update={"state": "done", "score": score}))
    return record


def test_proposals_are_distinct_within_the_space_and_repeatable():
    settings = _settings("search=efc")
    first, again = (_record(settings, [n / 20 for n in range(20)]) for _ in range(2))
    rates = {trial.parameters["recipe.learning_rate"] for trial in first.trials}
    assert (first, len(rates)) == (again, 20)
    assert 0.001 <= min(rates) < max(rates) <= 0.03


@pytest.mark.parametrize(
    ("curve", "is_weak"), [({1: 0.1}, False), ({1: 0.1, 2: 0.1}, True), ({2: 0.6}, False)]
)
def test_pruning_compares_with_the_median_after_a_warm_up(curve, is_weak):
    record = _record(_settings(), [0.4, 0.5, 0.6, 0.0])
    record.trials[3] = record.trials[3].model_copy(update={"state": "running", "curve": curve})
    assert record.is_weak(3, _settings()) == is_weak


def test_the_winner_keeps_to_the_budget():
    record = _record(_settings(), [0.4, 0.5, 0.6])
    for cost, trial in enumerate(record.trials, start=1):
        trial.cost = cost
    budgets = (_settings("search.cost=gflops", f"search.most_cost={most}") for most in (0.5, 2, 9))
    assert [record.winner(settings) for settings in budgets] == [None, 1, 2]


def test_seeds_and_splits_are_not_searched():
    with pytest.raises(UserError, match="only keys under"):
        _ = _settings("+search.space.seed='range(0,9)'").distributions


def test_a_killed_search_ends_with_distinct_trials_and_a_winner_that_trains(tmp_path):
    tune = ["tune", *TINY, "search.trials=4", "search.components=[sca,cisba]", "recipe.epochs=3"]
    with started(tmp_path, *tune):
        wait_until(lambda: epochs_done(tmp_path) > 3)
    result = lab_json(tmp_path, *tune)
    assert (
        len({trial["run"] for trial in result["trials"]}) == len(list(tmp_path.glob("runs/*"))) == 4
    )
    assert {trial["state"] for trial in result["trials"]} <= {"done", "pruned"}
    assert not list(tmp_path.glob("runs/*/evaluations/*/test.*"))
    report = tmp_path / "reports" / result["search"]
    assert {file.stem for file in report.glob("*.png")} == {"history", "importance", "pareto"}

    runs = runs_of(client_of(tmp_path), "searches")
    (parent,) = (run.info.run_id for run in runs if "search" in run.data.tags)
    assert [run.data.tags.get("mlflow.parentRunId") for run in runs].count(parent) == 4
    trained = lab_json(tmp_path, "train", *TINY[:2], f"ablation={result['ablation']}")
    best = result["trials"][result["winner"]]
    assert (trained["run"], trained["val"]["map50_95"]) == (best["run"], best["score"])


@pytest.mark.soak
def test_a_small_space_ends_early_and_latency_is_measured(tmp_path):
    option = "defaults: [recipe]\nspace: null\ncomponents: [soft_nms]\ncost: latency\n"
    put(tmp_path / "experiments/search/small.yaml", option)
    result = lab_json(tmp_path, "tune", *TINY, "search=small")
    trials = pd.read_csv(tmp_path / "reports" / result["search"] / "trials.csv")
    assert (len(trials), trials["run"].nunique(), (trials["cost"] > 0).all()) == (2, 1, True)
