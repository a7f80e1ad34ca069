"""Expands a command into a study's cells. `train`, `status` and `report` all start here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from defect_lab.data.dataset import Dataset
from defect_lab.data.loading import open_dataset
from defect_lab.data.settings import DataSettings
from defect_lab.errors import UserError
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.initial_weights import find_weights
from defect_lab.runs.recipe import Recipe
from defect_lab.runs.records import CellRecord, Evaluation, State
from defect_lab.runs.spec import RunSpec
from defect_lab.runs.workspace import Workspace
from defect_lab.studies.composition import Composer
from defect_lab.studies.config import Config
from defect_lab.studies.overrides import as_override, combinations, key_of, parse
from defect_lab.studies.sizing import size_caution, sized

_REPLICATE_AXES = ("seed", "data.fold")
_NAMING_AXES = ("ablation", "model", "component", "data", "study")


class Place(NamedTuple):
    """Where a job stands in its study's tables. Seeds and folds of one row share a place."""

    config: Config
    table: str
    row: str
    ablation: str | None
    """Unless the command line changed what the ablation names."""


@dataclass(frozen=True)
class Cell:
    config: Config
    ablation: str | None
    dataset: Dataset
    spec: RunSpec
    record: CellRecord
    workspace: Workspace

    @property
    def run(self) -> RunFolder:
        return self.workspace.run(self.spec.id)

    @property
    def name(self) -> str:
        return self.record.name(self.spec.seed)

    @property
    def repeat(self) -> tuple[int, int | None]:
        """What pairs it with the cells of other rows."""
        return self.spec.seed, self.record.fold

    def state(self) -> State:
        return self.run.state(self.record.evaluation)


@dataclass(frozen=True)
class Study:
    name: str
    workspace: Workspace
    cells: list[Cell]
    """Seed by seed."""
    missing_data: list[str]
    """What to tell of each further data set that has no copy."""


def data_cautions(cells: Sequence[Cell]) -> list[str]:
    """What limits these cells' scores, whichever model they train."""
    views = {(cell.spec.data.digest, cell.spec.recipe.preprocessing): cell for cell in cells}
    of_data = (caveat for cell in cells for caveat in cell.dataset.summary.caveats)
    of_size = (size_caution(cell.spec.recipe, cell.dataset) for cell in views.values())
    return list(dict.fromkeys([*of_data, *filter(None, of_size)]))


class CellMaker:
    """Opens each data set once, however many cells use it."""

    def __init__(self, composer: Composer) -> None:
        self.workspace, self._components = composer.workspace, composer.options("component")
        self._datasets: dict[str, Dataset] = {}
        self._recipes: dict[tuple[Recipe, tuple[str, ...], str], Recipe] = {}
        self._weights = cache(partial(find_weights, workspace=self.workspace))

    def dataset(self, settings: DataSettings) -> Dataset:
        key = settings.model_dump_json()
        if key not in self._datasets:
            self._datasets[key] = open_dataset(settings, self.workspace.cache)
            self._datasets[key].require_usable(settings.most_damage)
        return self._datasets[key]

    def cell(self, place: Place, experiment: str, search: str | None = None) -> Cell:
        config, network = place.config, place.config.network
        dataset = self.dataset(config.data)
        spec = RunSpec(
            network=network,
            recipe=self._sized_recipe(config, dataset),
            seed=config.seed,
            data=dataset.summary,
            weights=self._weights(config.weights) if config.weights else None,
        )
        record = CellRecord(
            experiment=experiment,
            row=place.row,
            model=config.model_name,
            components=dict.fromkeys(self._components, False) | config.components,
            scale=config.scale,
            data=place.table,
            fold=config.data.fold if config.data.folds else None,
            evaluation=Evaluation(suppression=config.suppression, with_test=search is None),
            search=search,
        )
        return Cell(config, place.ablation, dataset, spec, record, self.workspace)

    def _sized_recipe(self, config: Config, dataset: Dataset) -> Recipe:
        key = config.recipe, config.automatic, dataset.digest
        if key not in self._recipes:
            self._recipes[key] = sized(config.recipe, config.automatic, dataset)
        return self._recipes[key]


def expand(composer: Composer) -> Study:
    """Reads the data, since they are part of every run's identity."""
    if any(
        parse(item).is_sweep_override() for item in composer.overrides if key_of(item) == "study"
    ):
        raise UserError("Give one study at a time. Studies share their identical trainings anyway.")
    places, missing_data = _with_further_data(composer)
    name, maker = composer.config.choices["study"] or "unnamed", CellMaker(composer)
    cells = [maker.cell(place, name) for place in places]
    distinct = list({(cell.run.id, cell.record.key): cell for cell in cells}.values())
    repeats = list(dict.fromkeys(cell.repeat for cell in distinct))
    distinct.sort(key=lambda cell: repeats.index(cell.repeat))
    return Study(name, composer.workspace, distinct, missing_data)


def sweep_overrides(composer: Composer) -> list[str]:
    """The study's axes and then the command line, which so has the last word."""
    params = composer.with_hydra_node(composer.first_job).hydra.sweeper.get("params") or {}
    axes = (
        f"{key}={','.join(map(_as_value, values))}"
        for key, value in params.items()
        # A YAML list means its items, which Hydra alone would take for one value.
        for values in [[value] if isinstance(value, str | int | float) else value or ["null"]]
    )
    return [*map(as_override, axes), *composer.overrides]


def _as_value(value: object) -> str:
    return value if isinstance(value, str) else str(value).replace("'", "")


def lay_out(composer: Composer, overrides: Sequence[str]) -> list[Place]:
    """Needs no data."""
    jobs = combinations(overrides)
    shared = set(jobs[0]).intersection(*jobs)
    places = [place_of(composer.compose(job), job, set(job) - shared) for job in jobs]
    ablations = defaultdict(set)
    for place in places:
        ablations[place.row].add(place.ablation)
    return [
        place._replace(row=f"{place.row} ({place.ablation})")
        if len(ablations[place.row]) > 1
        else place
        for place in places
    ]


def place_of(config: Config, job: Sequence[str], swept: set[str]) -> Place:
    is_changed = config.choices["ablation"] and {"model", "component"} & set(map(key_of, job))
    title = " + ".join(map(config.label, (config.model_name, *config.components)))
    axes = [a for a in job if a in swept and key_of(a) not in (*_REPLICATE_AXES, *_NAMING_AXES)]
    of_data = [axis for axis in axes if key_of(axis).startswith("data.")]
    return Place(
        config,
        table=", ".join(
            [config.data.display_name, *(a for a in of_data if key_of(a) != "data.root")]
        ),
        row=", ".join(
            [title if is_changed else config.row or title, *(a for a in axes if a not in of_data)]
        ),
        ablation=None if is_changed else config.choices["ablation"],
    )


def _with_further_data(composer: Composer) -> tuple[list[Place], list[str]]:
    overrides = sweep_overrides(composer)
    places, missing = lay_out(composer, overrides), []
    used = {place.config.choices["data"] for place in places}
    # The command line's data settings, such as data.root, belong to its own data set.
    others = [override for override in overrides if key_of(override).partition(".")[0] != "data"]
    for name in composer.config.study.also_on:
        if name not in used:
            data = composer.compose([*combinations(others)[0], f"data={name}"]).data
            if data.root or data.download or data.generate:
                places += lay_out(composer, [*others, f"data={name}"])
            else:
                missing.append(
                    f"{data.display_name} is missing, so its table is left out. "
                    f"{data.where_to_get or 'Get a copy.'} Then pass roots.{name}=DIR."
                )
    return _with_distinct_tables(places), missing


def _with_distinct_tables(places: Sequence[Place]) -> list[Place]:
    """Two folders of one name must not share a table."""
    variants: dict[str, list[str]] = defaultdict(list)
    result = []
    for place in places:
        data = place.config.data.model_dump_json(exclude={"fold"})
        if data not in variants[place.table]:
            variants[place.table].append(data)
        number = variants[place.table].index(data) + 1
        result.append(place._replace(table=f"{place.table} ({number})") if number > 1 else place)
    return result
