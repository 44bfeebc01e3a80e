"""Loading a version's files, with what should be said if it was saved under other libraries."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from cutline.errors import CutlineError, InputError, cause
from cutline.runtime.model import Model
from cutline.store import packaging

# No fitted model is saved in a format of these packages' own.
NEUTRAL = ("mlflow", "numpy", "pandas", "pyarrow", "python-dateutil", "skops")


@dataclass(frozen=True)
class Loaded:
    model: Model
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
            model, training = packaging.load(folder, ref)
    except (CutlineError, OSError):
        raise
    except Exception as error:
        raise InputError(" ".join([f"{ref} cannot be loaded here ({cause(error)}).", *differing])) from None
    said = [" ".join(str(each.message).split()) for each in heard if issubclass(each.category, UserWarning)]
    return Loaded(model, training, differing or [f"On loading {ref}: {each}" for each in dict.fromkeys(said)])


def _pins(folder: Path) -> list[tuple[str, str]]:
    file = folder / "requirements.txt"
    return re.findall(r"^([\w.-]+)==(\S+)", file.read_text(), re.MULTILINE) if file.is_file() else []


def _installed(name: str) -> str:
    with suppress(PackageNotFoundError):
        return version(name)
    return "none"
