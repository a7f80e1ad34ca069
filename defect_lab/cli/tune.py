"""`defect-lab tune`."""

from defect_lab.cli.output import percent, show
from defect_lab.errors import UserError
from defect_lab.reporting.search_report import write_search_report
from defect_lab.studies.composition import Composer
from defect_lab.studies.search.tuning import Search
from defect_lab.studies.search.winner import write_winner


def run(composer: Composer) -> None:
    search = Search(composer)
    search.run()
    record, settings = search.record, search.settings
    winner = record.winner(settings)
    if winner is None:
        costs = [trial.cost for trial in record.trials if trial.cost is not None]
        if costs:
            raise UserError(
                f"No trial is within search.most_cost. The cheapest has {min(costs):.3g}."
            )
        raise UserError(f"No trial finished. {record.trials[-1].cause if record.trials else ''}")
    option, best = write_winner(search, winner), record.trials[winner]
    page, saved = write_search_report(search, winner, option.stem), record.share_of_epochs_saved()
    is_short = len(record.trials) < settings.trials
    show(
        composer,
        {
            "search": search.name,
            "trials": [trial.model_dump(exclude={"curve"}) for trial in record.trials],
            "winner": winner,
            "ablation": option.stem,
            "config": option,
            "report": page,
            "share_of_epochs_saved": saved,
        },
        f"The space holds only {len(record.trials)} distinct trials." * is_short,
        f"Trial {winner} of {len(record.trials)} wins, with a validation {settings.metric} of "
        f"{percent(best.score)}. Pruning saved {saved:.0%} of the planned epochs.",
        "\n".join(f"  {key}={value}" for key, value in best.parameters.items()),
        f"Train it with ablation={option.stem}\nConfig: {option}\nReport: {page}",
    )
