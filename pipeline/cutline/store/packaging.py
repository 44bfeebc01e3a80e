"""A model as an MLflow folder that loads without pickle and without Cutline."""

import json
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from cutline.runtime.columns import Column
from cutline.runtime.model import FORMAT, Model
from cutline.store.model_code import Code, write_code

FOLDER, TRAINING = "cutline", "training.json"
WRAPPER = """\
from pathlib import Path

import mlflow
import pandas as pd


# MLflow also runs this file as it saves the model, before the package is on the path. So the methods import it.
class Decider(mlflow.pyfunc.PythonModel):
    def load_context(self, context):
        from {package} import load

        self.model = load(Path(context.artifacts["cutline"]))

    def predict(self, context, model_input: pd.DataFrame, params=None):
        from {package} import UnreadableValue

        try:
            return self.model.predict(model_input, (params or {{}}).get("threshold"))
        except UnreadableValue as error:
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from None


mlflow.models.set_model(Decider())
"""


def save(model: Model, code: Code, training: dict[str, Any], path: Path, run_id: str, model_id: str) -> None:
    """`training` is what the other verbs need to know of how the model was made."""
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # it would be a user's row
        warnings.filterwarnings("ignore", "Duplicated input names")
        parts, wrapper = Path(scratch, FOLDER), Path(scratch, "decider.py")
        parts.mkdir()
        model.save(parts)
        (parts / TRAINING).write_text(json.dumps(training, indent=1))
        package = write_code(code, Path(scratch))
        wrapper.write_text(WRAPPER.format(package=package.name))
        mlflow.pyfunc.save_model(
            path,
            python_model=str(wrapper),
            code_paths=[str(package)],
            artifacts={FOLDER: str(parts)},
            signature=_signature(model),
            pip_requirements=[f"{name}=={version(name)}" for name in sorted({"mlflow", *model.packages})],
            mlflow_model=mlflow.models.Model(run_id=run_id, model_id=model_id),
            metadata={"cutline_format": FORMAT, "threshold": model.rule.threshold},
        )


def _signature(model: Model) -> ModelSignature:
    label = {bool: "boolean", int: "long", float: "double", str: "string"}[type(model.labels.positive)]
    types: dict[str, Any] = {"probability": "double", "prediction": label, "note": "string"}
    inputs = [spec for column in model.columns for spec in _declared(column)]
    return ModelSignature(
        Schema(sorted(inputs, key=lambda spec: spec.name != 0)),  # MLflow takes the name 0 for the entry's position
        Schema([ColSpec(types[name], name) for name in model.outputs]),
        ParamSchema([ParamSpec("threshold", "double", model.rule.threshold)]),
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
