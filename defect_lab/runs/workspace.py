"""The folder that holds a user's runs, reports and options."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from defect_lab.errors import UserError
from defect_lab.runs.folder import RunFolder
from defect_lab.text import some_of


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def experiments(self) -> Path:
        return self.root / "experiments"

    @property
    def searches(self) -> Path:
        return self.root / "searches"

    @property
    def exports(self) -> Path:
        return self.root / "exports"

    @property
    def predictions(self) -> Path:
        return self.root / "predictions"

    @property
    def database(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def artifacts(self) -> Path:
        return self.root / "mlflow"

    def tracking_lock(self) -> FileLock:
        """Held by whoever creates or fills MLflow's database."""
        self.cache.mkdir(parents=True, exist_ok=True)
        return FileLock(self.cache / "mirror.lock")

    def weights_file(self, digest: str) -> Path:
        return self.cache / "weights" / f"{digest[:24]}.pt"

    def run(self, run_id: str) -> RunFolder:
        return RunFolder(self.root / "runs" / run_id)

    def runs(self) -> list[RunFolder]:
        return [RunFolder(spec.parent) for spec in sorted(self.root.glob("runs/*/spec.json"))]

    def find_run(self, start: str) -> RunFolder:
        """By its id, the start of its id, or the path of its folder or its checkpoint."""
        name = Path(start).parent.name if start.endswith("/best.pt") else Path(start).name
        matches = [run for run in self.runs() if run.id.startswith(name)]
        if not matches:
            raise UserError(
                f"{self.root / 'runs'} holds no run {start}. `defect-lab status` shows the ids; "
                "workspace=DIR picks another workspace."
                + " A bundle is given as bundle=FOLDER."
                * Path(start, "bundle.json").exists()
            )
        if len(matches) > 1:
            raise UserError(
                f"run={start} fits {some_of(run.id for run in matches)}. Give more of it."
            )
        return matches[0]
