"""A model that learns from text and codes, through the verbs and MLflow's own loader."""

import json

import mlflow
import numpy as np
import pytest
from mlflow.pyfunc.scoring_server import invocations
from sklearn.metrics import f1_score, roc_auc_score

import cutline
from tests.fitting import fitted
from tests.kit import QUICK, children, remarks, rich_customers, stored_bytes

TABLE, LATER = rich_customers(2500), rich_customers(1500, seed=1)
TABLE.loc[::10, "remark"] += " follow-up 2"


@pytest.fixture(scope="module")
def trained(module_store):
    return cutline.train(TABLE, "churn", test=LATER, **QUICK)


def test_the_served_model_gives_the_logged_figures(trained, tmp_path):
    model = mlflow.pyfunc.load_model(trained.uri)
    served, leaves = model.predict(LATER), LATER["churn"] == "yes"
    assert trained.features["remark"] == "text" and "Read as text: 'remark'." in trained.summary
    assert trained.metrics["test_fbeta"] == pytest.approx(f1_score(leaves, served["prediction"] == "yes"), abs=1e-12)
    assert trained.metrics["test_roc_auc"] == pytest.approx(roc_auc_score(leaves, served["probability"]), abs=1e-12)
    assert trained.metrics["test_roc_auc"] > 0.93
    LATER.to_csv(tmp_path / "later.csv", index=False, sep=";")
    assert cutline.predict(trained.uri, tmp_path / "later.csv").table["probability"].equals(served["probability"])
    answer = invocations(LATER.to_csv(index=False), "text/csv", model, model.metadata.get_input_schema())
    assert [each["probability"] for each in json.loads(answer.response)["predictions"]] == list(served["probability"])


def test_the_later_verbs_take_it(trained):
    assert cutline.evaluate(trained.uri, LATER).metrics["test_fbeta"] == trained.metrics["test_fbeta"]
    assert cutline.promote(trained.uri).verdict == "promoted"
    copy = cutline.retune(trained.uri, beta=2)
    before, after = (cutline.predict(each.uri, LATER).table["probability"] for each in (trained, copy))
    assert before.equals(after)


def test_the_search_tries_with_and_without_them(trained, module_store):
    params = [each.data.params for each in children(module_store, trained.run_id)[:3]]
    assert [(each["text"], each["codes"]) for each in params] == [("True", "True")] * 2 + [("False", "False")]


def test_the_store_holds_no_word_and_no_code(trained, module_store):
    stored = stored_bytes(module_store.tracking_uri.removeprefix("sqlite:///").removesuffix("mlflow.db"))
    pairs = [text[:7] for text in TABLE["remark"][:50]]
    assert not any(text.encode(encoding) in stored for text in pairs for encoding in ("utf-8", "utf-32-le"))
    assert not any(f'"{shop}"'.encode() in stored for shop in TABLE["shop"])


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("remark", None, "'remark' is blank"),
        ("remark", [f"ticket-{row}" for row in range(len(LATER))], "'remark' has no word that was common"),
        ("shop", "shop " + LATER["shop"], "'shop' has unknown values"),
    ],
)
def test_a_broken_column_is_refused(trained, column, values, message):
    with pytest.raises(cutline.InputError, match=message):
        cutline.predict(trained.uri, LATER.assign(**{column: values}))


def test_new_codes_and_new_words_among_known_ones_pass(trained):
    some = np.arange(len(LATER)) % 3 > 0
    rows = LATER.assign(shop=LATER["shop"].mask(some, "new" + LATER["shop"]), remark=LATER["remark"] + " and new words")
    assert not cutline.predict(trained.uri, rows).warnings


def test_they_are_among_the_columns_that_mattered():
    assert set(list(fitted(TABLE, target="churn", **QUICK).importance)[:3]) == {"usage", "remark", "shop"}


@pytest.mark.parametrize("split", [{}, {"time": "joined"}])
def test_with_shuffled_labels_nothing_is_learned(split):
    random = np.random.default_rng(0)
    table = rich_customers(3000).assign(
        churn=random.permutation(TABLE["churn"].sample(3000, replace=True, random_state=0))
    )
    table = table.assign(remark=remarks(random, np.zeros(3000, bool)), other=random.integers(0, 600, 3000).astype(str))
    found = fitted(table, target="churn", types={"other": "category"}, split=split, **QUICK)
    assert {"text", "codes"} <= found.ranking.trials[0].candidate.params.keys()
    assert all(trial.metrics["roc_auc"] == pytest.approx(0.5, abs=0.045) for trial in found.ranking.trials)
    assert found.performance.figures["roc_auc"] == pytest.approx(0.5, abs=0.09)
