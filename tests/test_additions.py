"""A family, a feature step and an objective, added to a copy of the source as the page for contributors says."""

import json
import re
import shutil
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

from tests.kit import CUTLINE, ROOT, command, customers, options, run

pytestmark = pytest.mark.slow
EXAMPLE = r"```python\n# (\S+), registered as (.*?)\n(.*?)```"


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """The environment in which Cutline is that copy."""
    root = tmp_path_factory.mktemp("extended")
    for folder in ("pipeline", "conf"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    examples = re.findall(EXAMPLE, (ROOT / "docs/contributing.md").read_text(), re.DOTALL)
    assert len(examples) == 3
    for name, line, code in examples:
        file = root / "pipeline/cutline" / name
        file.write_text(code)
        registry = file.with_name("__init__.py")
        registry.write_text(re.sub(r"REGISTERED = .\n", rf"\g<0>    {line}\n", registry.read_text()))
    return {"PYTHONPATH": str(root / "pipeline")}


def test_they_work_together_from_training_to_serving(extended, module_store):
    table = customers()
    table.assign(bill=table["bill"].mask((table["churn"] == "yes") & (table["calls"] % 2 == 0))).to_parquet("t.parquet")
    own = {"families.lda.estimator": "discriminant", "families.lda.fixed.count_gaps": True, "search.families": "lda"}
    own |= {"objective.kind": "balanced", "trials": 1}
    trained = command("train", "--data", "t.parquet", "--target", "churn", *options(own), **extended)
    assert any(line.startswith("  Balanced accuracy is 0.") for line in trained["summary"])
    assert command("evaluate", "--model", "churn/1", "--data", "t.parquet", **extended)["holds"]
    assert "balanced" in run(*CUTLINE, "--help", **extended).stdout

    command("predict", "--model", "churn/1", "--data", "t.parquet", "--out", "out.parquet", **extended)
    served = mlflow.pyfunc.load_model(trained["uri"]).predict(pd.read_parquet("t.parquet"))  # here, none is installed
    assert np.array_equal(served["probability"], pd.read_parquet("out.parquet")["probability"])
    folder = Path(mlflow.artifacts.download_artifacts(trained["uri"], dst_path="model"))
    assert json.loads((folder / "artifacts/cutline/model.json").read_text())["members"][0]["steps"] == ["Gaps", "Dense"]


def test_they_pass_the_tests_that_all_of_their_kind_must(extended):
    files = ["families/test_every_family.py", "features/test_every_step.py", "decision/test_every_objective.py"]
    words = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "-k", "discriminant or Gaps or balanced"]
    done = run(*words, *(f"tests/{file}" for file in files), cwd=ROOT, **extended)
    assert done.returncode == 0, done.stdout
    assert all(re.search(rf"\[{name}\] PASSED", done.stdout) for name in ("discriminant", "Gaps", "balanced"))
