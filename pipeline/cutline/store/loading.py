"""Loading a version's model with its own code, and what should be said if it was saved under other libraries."""

import json
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from cutline.errors import CutlineError, InputError, cause
from cutline.runtime.model import Labels, Model
from cutline.store.migration import is_released, upgrade_code, upgrade_model
from cutline.store.model_code import INSTALLED, PREFIX, Code, import_code, read_code, require_permission_to_run
from cutline.store.packaging import FOLDER, TRAINING
from cutline.store.runs import check_format

# No fitted model is saved in a format of these packages' own.
NEUTRAL = ("mlflow", "numpy", "pandas", "pyarrow", "python-dateutil", "scipy", "skops")


@dataclass(frozen=True)
class Loaded:
    """A retuned copy of the model is saved with the same `code`."""

    model: Model
    code: Code
    training: dict[str, Any]
    warnings: list[str]


def load(folder: Path, ref: str) -> Loaded:
    differing = [
        f"{ref} was saved with {name} {saved}, and {here} is installed, so its scores may differ. "
        f"Install {name}=={saved}, or train anew."
        for name, saved in _pins(folder)
        if name not in NEUTRAL and (here := _installed(name)) != saved
    ]
    try:
        _checked(folder, ref)
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always", UserWarning)
            model, code = _model(folder)
        training = json.loads((_parts(folder) / TRAINING).read_text())
    except (CutlineError, OSError):
        raise
    except Exception as error:
        raise InputError(" ".join([f"{ref} cannot be loaded here ({cause(error)}).", *differing])) from None
    said = [" ".join(str(each.message).split()) for each in heard if issubclass(each.category, UserWarning)]
    return Loaded(model, code, training, differing or [f"On loading {ref}: {each}" for each in dict.fromkeys(said)])


def read_labels(folder: Path, ref: str) -> Labels:
    """Without running the model's code."""
    return Labels(**_checked(folder, ref)["labels"])


def _model(folder: Path) -> tuple[Model, Code]:
    code = upgrade_code(folder) or read_code(next(folder.glob(f"code/{PREFIX}*")))
    if code != INSTALLED and not is_released(code):
        require_permission_to_run()
    package = import_code(code)
    return upgrade_model(package.load(_parts(folder)), package), code


def _checked(folder: Path, ref: str) -> dict[str, Any]:
    """What `model.json` holds, if the model is Cutline's and of a known format."""
    if not (_parts(folder) / TRAINING).is_file():
        raise InputError(f"{ref} was not trained by Cutline, or its files are gone.")
    saved = json.loads((_parts(folder) / "model.json").read_text())
    check_format(saved["format"], ref)
    return saved


def _parts(folder: Path) -> Path:
    return folder / "artifacts" / FOLDER


def _pins(folder: Path) -> list[tuple[str, str]]:
    file = folder / "requirements.txt"
    return re.findall(r"^([\w.-]+)==(\S+)", file.read_text(), re.MULTILINE) if file.is_file() else []


def _installed(name: str) -> str:
    with suppress(PackageNotFoundError):
        return version(name)
    return "none"
