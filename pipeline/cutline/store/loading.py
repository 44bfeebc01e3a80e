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
from cutline.features import STEPS
from cutline.runtime.model import Labels, Model
from cutline.store.migration import load_format_1
from cutline.store.model_code import INSTALLED, PREFIX, Code, import_code, may_run_saved_code, read_code
from cutline.store.packaging import FOLDER, TRAINING
from cutline.store.runs import check_format

# No fitted model is saved in a format of these packages' own.
NEUTRAL = ("mlflow", "numpy", "pandas", "pyarrow", "python-dateutil", "skops")


@dataclass(frozen=True)
class Loaded:
    """`code` is what a retuned copy of the model is to be saved with."""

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
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always", UserWarning)
            model, code = _model(folder, ref)
        training = json.loads((_parts(folder) / TRAINING).read_text())
    except (CutlineError, OSError):
        raise
    except Exception as error:
        raise InputError(" ".join([f"{ref} cannot be loaded here ({cause(error)}).", *differing])) from None
    said = [" ".join(str(each.message).split()) for each in heard if issubclass(each.category, UserWarning)]
    return Loaded(model, code, training, differing or [f"On loading {ref}: {each}" for each in dict.fromkeys(said)])


def read_labels(folder: Path, ref: str) -> Labels:
    """Without running the model's code."""
    return Labels(**_saved(folder, ref)["labels"])


def _model(folder: Path, ref: str) -> tuple[Model, Code]:
    if _saved(folder, ref)["format"] == 1:
        return load_format_1(folder, _parts(folder)), INSTALLED
    (package,) = folder.glob(f"code/{PREFIX}*")
    code = read_code(package)
    if not may_run_saved_code() and code == INSTALLED:
        return Model.load(_parts(folder), STEPS), code
    return import_code(code).load(_parts(folder)), code


def _saved(folder: Path, ref: str) -> dict[str, Any]:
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
