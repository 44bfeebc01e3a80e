import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import cutline
from cutline.store import history
from cutline.store.connection import connect
from cutline.store.versions import find_version
from tests import story
from tests.kit import LINEAR, customers

pytestmark = pytest.mark.usefixtures("module_store")
TABLE, FRESH = customers(2000), customers(2000, seed=1)
FLOOR = {"kind": "precision_floor", "floor": 0.55}


def train(name, table=TABLE, **settings):
    return cutline.train(table, "churn", model=name, **LINEAR | settings)


def champion(client, name, alias="champion"):
    return int(client.get_model_version_by_alias(name, alias).version)


def versions(name, count):
    """So many versions with different thresholds."""
    train(name, TABLE[:600].drop(columns="id"))
    for beta in range(2, count + 1):
        cutline.retune(f"{name}/1", beta=beta)


@pytest.mark.slow
def test_the_whole_story():
    story.walk("story")


def test_a_tie_keeps_the_champion_and_force_is_recorded(module_store):
    cutline.promote(train("tie").uri)
    with pytest.raises(cutline.Refused, match="tie"):
        cutline.promote(train("tie").uri)
    assert champion(module_store, "tie") == 1
    assert cutline.promote("tie/2", force=True).verdict == "forced"
    assert (
        champion(module_store, "tie") == 2
        and module_store.get_model_version("tie", "2").tags["promotion.verdict"] == "forced"
    )
    assert cutline.promote("tie/2").verdict == "unchanged"


def test_rows_that_either_model_saw_are_left_out():
    other = customers(1000, seed=2)
    old, new = train("seen", test=FRESH, drop="usage"), train("seen", other, test=customers(300, 3))
    cutline.promote(old.uri)
    with pytest.raises(cutline.InputError, match="--data"):
        cutline.promote(new.uri)
    with pytest.raises(cutline.InputError, match="newer labelled rows"):
        cutline.promote(new.uri, TABLE)
    evidence = cutline.promote(new.uri, pd.concat([TABLE[:100], other[:50], FRESH[:1000]])).evidence
    assert evidence["left_out"] == 150 and evidence["rows"] + evidence["left_out"] == 1150
    decided = cutline.predict(new.uri, FRESH[:1000]).table["prediction"]
    assert evidence["challenger"] == pytest.approx(f1_score(FRESH["churn"][:1000], decided, pos_label="yes"), abs=0.01)


def test_a_broken_floor_fails_evaluation_and_promotion(module_store):
    cutline.promote(train("floor", drop="usage").uri)
    result, shifted = train("floor", objective=FLOOR), customers(4000, seed=2, shift=-2)
    assert cutline.evaluate(result.uri, FRESH).holds
    with pytest.raises(cutline.Refused, match="clearly broken") as refusal:
        cutline.evaluate(result.uri, shifted)
    assert module_store.get_run(refusal.value.result.run_id).data.metrics["test_precision_high"] < 0.55
    with pytest.raises(cutline.Refused, match="breaks its own floor"):
        cutline.promote(result.uri, shifted)


def test_aliases_moved_by_hand_and_other_aliases(module_store):
    versions("hand", 4)
    cutline.promote("hand/1")
    module_store.set_registered_model_alias("hand", "champion", "2")
    assert cutline.promote("hand/3", force=True).champion == 2
    module_store.set_registered_model_alias("hand", "champion", "4")
    cutline.promote("hand/2", alias="staging")
    module_store.delete_model_version("hand", "3")
    for moved_to, restored in ((4, 2), (2, 1)):
        result = cutline.rollback("hand")
        (said,) = result.warnings
        assert result.version == restored
        assert f"moved by hand to version {moved_to}" in said and f"restores version {restored}" in said
    assert champion(module_store, "hand", "staging") == 2


@pytest.mark.slow
def test_of_two_promotions_judged_at_once_only_one_wins(module_store):
    versions("race", 3)
    cutline.promote("race/1")
    together = threading.Barrier(2)

    def move(store, number):
        seen, version = history.read_history(store, "race", "champion"), find_version(store, f"race/{number}")
        together.wait()
        try:
            seen.promote(version)
        except cutline.Refused:
            return None
        return number

    with connect() as store, ThreadPoolExecutor(2) as pool:
        for _ in range(8):
            (winner,) = filter(None, pool.map(move, [store] * 2, (2, 3)))
            assert champion(module_store, "race") == winner and cutline.rollback("race").version == 1


def test_a_claim_left_by_a_dead_process_expires(module_store, monkeypatch):
    versions("dead", 2)
    cutline.promote("dead/1")
    with connect() as store:
        store.client.set_registered_model_tag("dead", f"cutline.claim.champion.{time.time() - 5:.0f}-0", "moving")
    with pytest.raises(cutline.Refused, match="someone else"):
        cutline.promote("dead/2", force=True)
    monkeypatch.setattr(history, "ABANDONED_SECONDS", 2)
    assert cutline.promote("dead/2", force=True).champion == 1
    assert list(module_store.get_registered_model("dead").tags) == ["cutline.history.champion"]


def test_an_edited_threshold_tag_changes_nothing_and_every_verb_says_so(module_store):
    versions("edited", 2)
    before = cutline.predict("edited/1", FRESH)
    module_store.set_model_version_tag("edited", "1", "threshold", "0.99")
    results = [
        cutline.predict("edited/1", FRESH),
        cutline.evaluate("edited/1", FRESH),
        cutline.retune("edited/1", beta=3),
    ]
    results += [cutline.promote("edited/1"), cutline.promote("edited/2", force=True), cutline.rollback("edited")]
    assert results[0].flagged == before.flagged
    assert all("use retune" in " ".join(each.warnings) for each in results)


def test_retuning_stored_scores_equals_training_for_that_objective():
    old, direct = train("moved"), train("direct", beta=3)
    new = cutline.retune(old.uri, beta=3)
    assert (
        new.threshold == direct.threshold < old.threshold and new.metrics["test_fbeta"] == direct.metrics["test_fbeta"]
    )
    assert (
        cutline.predict(new.uri, FRESH)
        .table["probability"]
        .equals(cutline.predict(old.uri, FRESH).table["probability"])
    )
    with pytest.raises(cutline.Refused, match="not reachable"):
        cutline.retune(old.uri, objective=FLOOR | {"floor": 0.999})
    with pytest.raises(cutline.InputError, match="'bill'"):
        cutline.retune(old.uri, objective={"kind": "cost", "fp": 1, "fn": "bill"})


def test_retuning_on_fresh_rows_recalibrates_and_holds_rows_back():
    shifted, later = (customers(5000, seed, shift=-1.5) for seed in (4, 5))
    new = cutline.retune(train("drift").uri, shifted)
    assert new.metrics["test_rows"] == pytest.approx(1500, abs=3)
    assert cutline.predict(new.uri, later).table["probability"].mean() == pytest.approx(
        (later["churn"] == "yes").mean(), abs=0.015
    )


@pytest.fixture(scope="module")
def refs(module_store):
    train("refs", TABLE[:400])


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("rfes/1", "Did you mean 'refs'"),
        ("refs@champion", "refs@challenger"),
        ("refs/99", "no version 99"),
        ("refs", "which version"),
        ("a/b/c", "names no model"),
    ],
)
def test_wrong_references(refs, ref, message):
    with pytest.raises(cutline.InputError, match=message):
        cutline.evaluate(ref, FRESH)


def test_models_of_different_targets_are_not_compared():
    cutline.promote(train("targets", drop="usage").uri)
    renamed = {"churn": "left"}
    new = cutline.train(TABLE.rename(columns=renamed), "left", model="targets", **LINEAR)
    with pytest.raises(cutline.InputError, match="in 'left' and"):
        cutline.promote(new.uri, FRESH.rename(columns=renamed))
    assert cutline.promote(new.uri, FRESH.rename(columns=renamed), target="left").verdict == "promoted"


def test_trainings_weight_may_be_absent_later_but_one_just_named_may_not():
    result = train("weighted", TABLE.assign(w=TABLE["calls"] + 1), weight="w")
    assert "lack the weight column" in str(cutline.evaluate(result.uri, FRESH))
    with pytest.raises(cutline.InputError, match="no column 'wieght'"):
        cutline.evaluate(result.uri, FRESH, weight="wieght")
