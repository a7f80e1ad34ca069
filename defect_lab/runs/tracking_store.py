"""The workspace's own MLflow database."""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from defect_lab.runs.workspace import Workspace


def database_uri(file: Path) -> str:
    return f"sqlite:///{quote(str(file))}"


def prepare_database(workspace: Workspace) -> str:
    """Its URI, once it exists and points at the place where the workspace now lies."""
    if not workspace.database.exists():
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        # MLflow creates its tables in many steps, and cannot open a database that has only some.
        staged = workspace.cache / "new-mlflow.db"
        staged.parent.mkdir(parents=True, exist_ok=True)
        for leftover in staged.parent.glob(f"{staged.name}*"):
            leftover.unlink()
        SqlAlchemyStore(database_uri(staged), workspace.artifacts.as_uri()).engine.dispose()
        staged.replace(workspace.database)
    _follow_move(workspace)
    return database_uri(workspace.database)


def _follow_move(workspace: Workspace) -> None:
    """MLflow stores absolute artifact locations, and has no call that changes them."""
    new = workspace.artifacts.as_uri()
    with closing(sqlite3.connect(workspace.database, timeout=30)) as database, database:
        rows = database.execute("SELECT DISTINCT artifact_location FROM experiments").fetchall()
        for (old,) in rows:
            if old != new and old.startswith("file:") and old.endswith("/mlflow"):
                for table, column in (
                    ("experiments", "artifact_location"),
                    ("runs", "artifact_uri"),
                    ("logged_models", "artifact_location"),
                    ("model_versions", "storage_location"),
                ):
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                        {"old": old, "new": new},
                    )
