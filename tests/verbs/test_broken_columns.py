"""A table whose columns arrive recoded, blank or in other units is refused, and an honest one is not."""

import mlflow
import numpy as np
import pandas as pd
import pytest

import cutline
from tests.kit import command, drawn


def accounts(rows=2000, seed=0):
    random = np.random.default_rng(seed)
    region = random.choice(["north", "south", "isles"], rows, p=[0.6, 0.36, 0.04])
    table = pd.DataFrame(
        {
            "tenure": random.integers(0, 73, rows),
            "contract": random.choice(["monthly", "yearly", "none"], rows),
            "income": np.where(random.random(rows) < 0.2, np.nan, random.lognormal(8, 0.6, rows).round()),
            "rating": np.where(region == "isles", np.nan, random.normal(size=rows).round(3)),
            "paperless": random.choice(["Yes", "No"], rows),
            "opened": pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D"),
            "region": region,
            "noise": random.normal(size=rows).round(3),
        }
    )
    odds = 2 * (table["contract"] == "monthly") - table["tenure"] / 20 + 1.5 * (table["paperless"] == "Yes")
    odds += table["rating"].fillna(0) + 2 * np.log(table["income"].fillna(3000) / 3000)
    return table.assign(y=drawn(random, odds - 2.5))


ROWS = accounts(seed=1)
BROKEN = {
    "recoded": ("contract", ROWS["contract"].str[:1].str.upper(), "unknown values in 100% of the rows now, against 0%"),
    "other words": ("paperless", ROWS["paperless"].map({"Yes": "oui", "No": "non"}), "unknown values"),
    "blank": ("tenure", None, "blank in 100% of the rows now, against 0% at training"),
    "blank, as some were": ("income", None, r"blank in 100% of the rows now, against (19|2\d)% at training"),
    "blank, as one region was": ("rating", None, "blank in 100%"),
    "days for months": ("tenure", ROWS["tenure"] * 30, r"ran from 0 to 72 at training and runs from \d+ to 2,200 now"),
    "cents": ("income", ROWS["income"] * 100, "far outside"),
    "thousands": ("income", ROWS["income"] / 1000, "far outside"),
    "a placeholder": ("contract", "UNKNOWN", "unknown values"),
    "blank, beside the level none": ("contract", None, "blank in 100%"),
    "a sentinel": ("tenure", -1, "far outside"),
    "zeros for blanks": ("income", 0, "far outside"),
}


@pytest.fixture(scope="module")
def model(module_store):
    return cutline.train(accounts(), "y", trials=1, **{"search.families": "logistic"}).uri


@pytest.mark.parametrize("fault", BROKEN)
def test_predict_names_the_column_with_then_and_now_and_writes_nothing(model, tmp_path, fault):
    name, values, said = BROKEN[fault]
    with pytest.raises(cutline.InputError, match=f"Column '{name}' .*{said}") as refusal:
        cutline.predict(model, ROWS.assign(**{name: values}), tmp_path / "out.csv")
    assert str(refusal.value).count("Column") == 1 and not list(tmp_path.iterdir())


def test_every_broken_column_is_named_at_once(model):
    with pytest.raises(cutline.InputError) as refusal:
        cutline.predict(model, ROWS.assign(**dict.fromkeys(ROWS.columns[:-1])))
    assert all(repr(name) in str(refusal.value) for name in ROWS.columns[:-1])


def test_force_scores_it_with_a_warning_and_notes(model, tmp_path):
    ROWS.assign(tenure=None).to_csv(tmp_path / "in.csv", index=False)
    words = ["predict", "--model", model, "--data", tmp_path / "in.csv", "--out", tmp_path / "out.csv"]
    command(*words, status=2)
    result = command(*words, "--force")
    assert result["noted"] == len(ROWS) and "'tenure' is blank" in result["warnings"][0]
    assert pd.read_csv(tmp_path / "out.csv")["note"].str.startswith("tenure: blank").all()


@pytest.mark.parametrize("verb", [cutline.evaluate, cutline.retune, cutline.promote])
def test_the_verbs_on_labelled_rows_refuse_it_too(module_store, model, verb):
    def stored():
        return len(module_store.search_runs(["0"])), module_store.get_registered_model("y").aliases

    rows, before = ROWS.assign(contract="M2M"), stored()
    with pytest.raises(cutline.InputError, match="'contract' has unknown values"):
        verb(model, rows)
    assert stored() == before
    result = verb(model, rows, force=True)
    assert "by force" in " ".join(result.warnings) and getattr(result, "verdict", "forced") == "forced"


def test_a_retuned_version_checks_as_its_source_does(model):
    with pytest.raises(cutline.InputError, match="'tenure' is blank"):
        cutline.predict(cutline.retune(model, beta=2).uri, ROWS.assign(tenure=None))


def test_a_column_that_hardly_counts_gets_a_warning(model):
    result = cutline.predict(model, ROWS.assign(noise=None))
    assert result.rows == len(ROWS) and "'noise' is blank" in result.warnings[0]


def test_a_broken_test_file_is_named(module_store):
    result = cutline.train(accounts(), "y", test=ROWS.assign(tenure=None), model="tested", trials=1)
    assert any(each.startswith("In the test file: Column 'tenure' is blank") for each in result.warnings)


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        ROWS[:1],
        ROWS[:10].assign(tenure=None),
        ROWS.query("region == 'isles'"),
        ROWS[ROWS["opened"].dt.to_period("M") == "2023-03"],
        ROWS.query("tenure <= 1"),
        ROWS.query("contract == 'none'"),
        ROWS.nlargest(40, "income"),
        ROWS.assign(opened=ROWS["opened"] + pd.DateOffset(years=8)),
        pd.concat([ROWS[:400].assign(contract="new"), ROWS[400:]]),
    ],
    ids=["all", "one", "few", "region", "month", "newcomers", "none", "richest", "years later", "some new"],
)
def test_a_small_batch_or_a_selection_passes(model, rows):
    result = cutline.predict(model, rows)
    assert result.rows == len(rows) and not result.warnings


def test_a_sorted_file_is_judged_whole(model, tmp_path, monkeypatch):
    monkeypatch.setattr("cutline.tables.delimited.BLOCK", 8000)
    ROWS.sort_values("income", na_position="first").to_csv(tmp_path / "in.csv", index=False)
    assert not cutline.predict(model, tmp_path / "in.csv").warnings


def test_the_mlflow_model_notes_what_predict_notes(model):
    rows = ROWS[:300].assign(contract=ROWS["contract"].mask(ROWS.index == 3, "weekly"), note="mine")
    table = cutline.predict(model, rows).table
    assert table["note"].equals(mlflow.pyfunc.load_model(model).predict(rows)["note"])
    assert table["note"][table["note"] != ""].to_dict() == {3: "contract: unknown value"}
    assert (table["input_note"] == "mine").all()


def test_many_values_need_no_warning_and_no_note(module_store):
    random = np.random.default_rng(0)
    shops = random.integers(0, 600, 6000)
    table = pd.DataFrame({"shop": [f"s{each}" for each in shops], "x": random.normal(size=6000)})
    result = cutline.train(table.assign(y=drawn(random, table["x"] - 2)), "y", model="shops", trials=1)
    assert not any("'shop'" in each for each in result.warnings)
    for rows in (table, table[:200].assign(shop="s9999")):
        scored = cutline.predict(result.uri, rows)
        assert not scored.noted and not scored.warnings
