"""The code that is saved with a model. Whoever scores a version runs this copy, whichever Cutline is installed."""

import hashlib
import importlib.util
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import ModuleType

from mlflow.environment_variables import MLFLOW_ALLOW_MODEL_CODE_EXECUTION

import cutline
from cutline.errors import InputError

Code = dict[str, bytes]  # a package's files, by their paths in it
PREFIX = "cutline_runtime_"
SHIPPED = ("runtime", "features")
ENTRY = b"""\
from .features import KNOWN
from .runtime.cells import UnreadableValue
from .runtime.model import FORMAT, Model


def load(folder):
    return Model.load(folder, KNOWN)
"""


def read_code(package: Path, *folders: str) -> Code:
    """The whole package, or these folders of it."""
    files = sorted(file for folder in folders or ["."] for file in (package / folder).rglob("*.py"))
    return {file.relative_to(package).as_posix(): file.read_bytes() for file in files}


# Read once, so that an upgrade on disk does not put other code in a model than the code that trained it.
INSTALLED = read_code(Path(cutline.__file__).parent, *SHIPPED) | {"__init__.py": ENTRY}


def write_code(code: Code, folder: Path) -> Path:
    """The package is named after its code, so that MLflow imports the right one for each model in a process."""
    digest = hashlib.sha256(repr(sorted(code.items())).encode()).hexdigest()
    package = folder / f"{PREFIX}{digest[:12]}"
    for name, content in code.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_bytes(content)
    return package


def require_permission_to_run() -> None:
    if not MLFLOW_ALLOW_MODEL_CODE_EXECUTION.get():
        raise InputError(
            f"{MLFLOW_ALLOW_MODEL_CODE_EXECUTION.name} is false, and this verb loads a model, which runs the code that "
            "was saved with it. If you trust those who write to the registry, unset it for this command."
        )


def import_code(code: Code) -> ModuleType:
    """The package under a name of its own. It is left neither on the path nor among the modules."""
    return _imported(tuple(code.items()))


@lru_cache(8)
def _imported(files: tuple[tuple[str, bytes], ...]) -> ModuleType:
    name = f"{PREFIX}{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory() as folder, forgetting_model_code():
        spec = importlib.util.spec_from_file_location(name, write_code(dict(files), Path(folder)) / "__init__.py")
        assert spec and spec.loader
        package = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(package)
    return package


@contextmanager
def forgetting_model_code() -> Iterator[None]:
    """Saving or loading a model would leave its folder on `sys.path`, and its code among the modules."""
    path, modules = sys.path, set(sys.modules)
    sys.path = list(path)
    try:
        yield
    finally:
        sys.path = path
        for name in sys.modules.keys() - modules:
            if name.startswith(("code_model_", PREFIX)):
                del sys.modules[name]
