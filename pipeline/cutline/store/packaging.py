"""A model as an MLflow folder that loads without pickle and without Cutline."""

import hashlib
import json
import shutil
import tempfile
import warnings
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from cutline import runtime
from cutline.errors import InputError
from cutline.runtime.columns import Column
from cutline.runtime.model import FORMAT, Model
from cutline.store.migration import upgrade_model
from cutline.store.runs import check_format

FOLDER = "cutline"
WRAPPER = """\
from pathlib import Path

import mlflow
import pandas as pd


# MLflow also runs this file as it saves the model, before the package is on the path. So the methods import it.
class Decider(mlflow.pyfunc.PythonModel):
    def load_context(self, context):
        from {package}.model import Model

        self.model = Model.load(Path(context.artifacts["cutline"]))

    def predict(self, context, model_input: pd.DataFrame, params=None):
        from {package}.cells import UnreadableValue

        try:
            return self.model.predict(model_input, (params or {{}}).get("threshold"))
        except UnreadableValue as error:
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from None


mlflow.models.set_model(Decider())
"""


def save(model: Model, training: dict[str, Any], path: Path, run_id: str, model_id: str) -> None:
    """`training` is what the other verbs need to know of how the model was made."""
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # it would be a user's row
        warnings.filterwarnings("ignore", "Duplicated input names")
        parts, code = Path(scratch, FOLDER), Path(scratch, "decider.py")
        parts.mkdir()
        model.save(parts)
        (parts / "training.json").write_text(json.dumps(training, indent=1))
        package = _copy_runtime(Path(scratch))
        code.write_text(WRAPPER.format(package=package.name))
        mlflow.pyfunc.save_model(
            path,
            python_model=str(code),
            code_paths=[str(package)],
            artifacts={FOLDER: str(parts)},
            signature=_signature(model),
            pip_requirements=_requirements(model),
            mlflow_model=mlflow.models.Model(run_id=run_id, model_id=model_id),
            metadata={"cutline_format": FORMAT, "threshold": model.threshold},
        )


def _copy_runtime(folder: Path) -> Path:
    """The copy is named after its code, so that each model in a process imports its own."""
    files = sorted(Path(runtime.__file__).parent.glob("*.py"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    package = folder / f"cutline_runtime_{digest[:12]}"
    package.mkdir()
    for file in files:
        shutil.copy(file, package)
    return package


def load(path: Path, what: str) -> tuple[Model, dict[str, Any]]:
    parts = path / "artifacts" / FOLDER
    if not (parts / "training.json").is_file():
        raise InputError(f"{what} was not trained by Cutline, or its files are gone.")
    saved = json.loads((parts / "model.json").read_text())
    check_format(saved["format"], what)
    model = Model.from_saved(upgrade_model(saved) if saved["format"] == 1 else saved, parts)
    return model, json.loads((parts / "training.json").read_text())


def _signature(model: Model) -> ModelSignature:
    label = {bool: "boolean", int: "long", float: "double", str: "string"}[type(model.labels.positive)]
    types: dict[str, Any] = {"probability": "double", "prediction": label, "note": "string"}
    inputs = [spec for column in model.columns for spec in _declared(column)]
    return ModelSignature(
        Schema(sorted(inputs, key=lambda spec: spec.name != 0)),  # MLflow takes the name 0 for the entry's position
        Schema([ColSpec(types[name], name) for name in model.outputs]),
        ParamSchema([ParamSpec("threshold", "double", model.threshold)]),
    )


def _declared(column: Column) -> list[ColSpec]:
    """MLflow's own types would change or refuse ordinary values, so the model reads each column itself."""
    names: list[Any] = [column.name] if column.label is None else [column.name, column.label]
    specs = [ColSpec(AnyType(), name, required=len(names) == 1) for name in names]
    # Only `string` keeps a CSV request's `007` apart from its `7`, but it refuses every other dtype.
    # Of two entries with one name, MLflow parses CSV by the first and checks dtypes by the last.
    spellings = [alias for alias in column.aliases if alias]
    if len(set(spellings)) < len(spellings):
        specs.insert(0, ColSpec("string", column.name, required=len(names) == 1))
    return specs


def _requirements(model: Model) -> list[str]:
    packages = {"mlflow", "numpy", "pandas", "pyarrow", "python-dateutil"}
    for learner in (member.learner for member in model.members):
        if learner.engine == "estimator":
            nested = (learner.fitted, *learner.fitted.get_params().values())
            modules = {type(each).__module__.partition(".")[0] for each in nested if hasattr(each, "fit")}
            owners = packages_distributions()
            packages |= {"scikit-learn", "skops", *(name for module in modules for name in owners.get(module, ()))}
        elif learner.engine != "linear":
            packages.add("xgboost")
    return [f"{name}=={version(name)}" for name in sorted(packages)]
