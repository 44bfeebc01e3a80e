"""The examples in the docs run, and say what is true."""

import re
import shlex
import shutil

import matplotlib
import pytest
import yaml

import cutline
from cutline.settings import definitions
from tests.kit import CUTLINE, ROOT, customers, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_python_page(module_store):
    names = {}
    exec("".join(blocks("python.md", "python")), names)
    assert names["checked"].holds and names["model"].threshold_ < 0.5


@pytest.mark.slow
def test_the_worked_examples(module_store):
    matplotlib.use("agg")
    exec("".join(blocks("study.md", "python")[:-1]), {})
    matplotlib.pyplot.close("all")
    assert float(module_store.get_model_version("five", "1").tags["test_roc_auc"]) > 0.97


@pytest.mark.slow
def test_the_titanic_example(module_store, raw):
    shutil.copy(raw / "titanic.csv", ".")
    exec(blocks("study.md", "python")[-1], names := {"cutline": cutline})
    assert names["careful"].version == 2


def test_the_classifier_in_yaml(module_store):
    result = cutline.train(
        customers(), "churn", model="own", trials=2, **yaml.safe_load(blocks("training.md", "yaml")[0])
    )
    assert result.leaderboard.query("family == 'lightgbm'")["roc_auc"].item() > 0.7


@pytest.mark.slow
def test_a_models_life(module_store):
    for seed, (season, rows, shift) in enumerate((("spring", 4000, 0), ("summer", 6000, -2), ("autumn", 12_000, -2))):
        customers(rows, seed, shift).to_csv(f"{season}.csv", index=False)
    for line in blocks("registry.md", "bash")[0].splitlines():
        words = shlex.split(line, comments=True)[1:]
        done = run(*CUTLINE, *words, *["--trials", "3"] * (words[0] == "train"))
        assert done.returncode == 3 * ("exits 3" in line), done.stderr
        if serves := re.search(r"serves (\d)", line):
            assert str(module_store.get_model_version_by_alias("churn", "champion").version) == serves[1]


def test_every_setting_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    names = [name for name in definitions() if not name.startswith("families.")]  # conf/families.yaml has those
    assert [name for name in names if name.removeprefix("objective.") not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", page.read_text())):
        assert (page.parent / path).exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}" in (page.parent / path).read_text().lower()
