"""A run's settings: whole in a file, and as params to compare by."""

import json

from cutline.config import Tree, flatten
from cutline.settings import Settings
from cutline.store.runs import Run

FILE = "settings.json"


def save_settings(run: Run, settings: Settings) -> None:
    """As the run's first file, it also shows whether files can be written."""
    with run.store.trying("write the run's files"):
        run.write({FILE: json.dumps(settings.stored(), indent=1).encode()})


def log_settings(run: Run, settings: Settings, *sections: str) -> None:
    """Under a prefix, because `mlflow run` logs the bare names in its own spelling. Without `sections`, all."""
    stored = {name: value for name, value in settings.stored().items() if name not in ("families", "types")}
    given = {name: value for name, value in flatten(stored).items() if value not in (None, [])}
    params = {f"settings.{name}": value for name, value in given.items() if name.startswith(sections or "")}
    logged = run.fetch().data.params
    run.log({name: value for name, value in params.items() if name not in logged})


def read_settings(run: Run) -> Tree | None:
    """None for a run that was stopped at its very start. The params are logged only once the file is whole."""
    return json.loads(run.read(FILE)) if "settings.seed" in run.fetch().data.params else None
