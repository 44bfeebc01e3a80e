"""Only the better model passes, and only one that keeps its own promise."""

import numpy as np
import pytest

import cutline
from tests.kit import LINEAR, measurements, narrow

pytestmark = pytest.mark.usefixtures("module_store")
TABLE, FRESH = measurements(6000), measurements(6000, 1)
FLOOR, BUDGET = {"kind": "precision_floor", "floor": 0.7}, {"kind": "alert_budget", "rate": 0.05}


def train(name, table=TABLE, **settings):
    return cutline.train(table, "y", model=name, **LINEAR | settings)


def test_a_whole_leak_cannot_replace_an_honest_champion():
    honest = cutline.promote(train("whole").uri)
    leaky = train("whole", TABLE.assign(reason=np.where(TABLE["y"], "cancelled", None)))
    assert leaky.threshold == honest.threshold
    with pytest.raises(cutline.Refused, match="tie") as refusal:
        cutline.promote(leaky.uri)
    assert "Left out as a leak: 'reason'" in str(refusal.value.result)


def test_a_partial_leak_stops_promotion_until_it_is_vouched_for_or_forced(module_store):
    table = TABLE.assign(refund=TABLE["y"] * (TABLE["c"] > 0.5))
    first = train("part", table)
    for uri in (first.uri, cutline.retune(first.uri, beta=2).uri):
        with pytest.raises(cutline.Refused, match="give the target away: 'refund'"):
            cutline.promote(uri)
    assert "champion" not in module_store.get_registered_model("part").aliases
    assert cutline.promote(first.uri, force=True, alias="forced").verdict == "forced"
    assert cutline.promote(train("part", table, keep="refund").uri, alias="kept").verdict == "promoted"
    assert cutline.promote(first.uri, keep="refund").verdict == "promoted"
    assert "Vouched for" in module_store.get_model_version("part", "1").tags["promotion.evidence"]


def test_chance_matches_are_new_rows():
    weak, good = train("narrow", narrow(), drop="claims,late"), train("narrow", narrow())
    cutline.promote(weak.uri)
    evidence = cutline.promote(good.uri, narrow(10_000, 1)).evidence
    assert (evidence["rows"], evidence["left_out"]) == (10_000, 0)
    retuned = cutline.retune(good.uri, narrow(10_000, 2), objective=BUDGET)
    assert retuned.metrics["test_rows"] == pytest.approx(3000, abs=3)
    assert 0.035 < cutline.predict(retuned.uri, narrow(20_000, 3)).flagged / 20_000 < 0.056


def test_another_objective_needs_a_judge():
    cutline.promote(train("aims", objective=FLOOR).uri)
    forgot = train("aims")
    for uri in (forgot.uri, cutline.retune(forgot.uri, FRESH).uri):
        with pytest.raises(cutline.Refused, match=r"State the objective.*precision_floor.*floor=0\.7"):
            cutline.promote(uri)
    with pytest.raises(cutline.Refused, match="breaks the floor or budget that judges"):
        cutline.promote(forgot.uri, objective=FLOOR)
    assert cutline.promote(forgot.uri, beta=1).verdict == "promoted"
    assert cutline.promote(cutline.retune(forgot.uri, beta=4).uri).verdict == "promoted"


def test_a_reported_beta_is_no_other_objective():
    cutline.promote(train("same", objective=FLOOR).uri)
    with pytest.raises(cutline.Refused, match="tie"):
        cutline.promote(train("same", objective=FLOOR | {"beta": 2}).uri)


def test_noise_wins_nothing():
    noise = train("noise", drop="a,b", objective={"kind": "recall_floor", "floor": 0.9})
    for data in (None, FRESH):
        with pytest.raises(cutline.Refused, match="cannot separate the classes"):
            cutline.promote(noise.uri, data)
    cutline.promote(train("noise", beta=0.1).uri)
    with pytest.raises(cutline.Refused, match="cannot separate the classes"):
        cutline.promote(noise.uri, beta=9)  # which flagging everybody would win


def test_flagging_nobody_holds_nothing(module_store):
    result, dead = train("dead", objective=FLOOR), FRESH.assign(a=FRESH["a"] / 100 - 3)
    with pytest.raises(cutline.Refused, match="flags nobody") as refusal:
        cutline.evaluate(result.uri, dead)
    assert not refusal.value.result.holds
    assert module_store.get_run(refusal.value.result.run_id).data.tags["promise_holds"] == "false"
    with pytest.raises(cutline.Refused, match="flags nobody"):
        cutline.promote(result.uri, dead)
    one = (FRESH["a"] * FRESH["y"]).idxmax()
    dead.loc[one] = FRESH.loc[one]
    with pytest.raises(cutline.Refused, match="next to nobody"):
        cutline.evaluate(result.uri, dead)


def test_the_first_promotion_reads_its_data_and_checks_the_floor():
    result = train("first", objective=FLOOR)
    with pytest.raises(cutline.InputError, match="no file"):
        cutline.promote(result.uri, "absent.csv")
    with pytest.raises(cutline.Refused, match="breaks its own floor"):
        cutline.promote(result.uri, measurements(6000, 1, shift=-5))
    assert "The promise holds" in str(cutline.promote(result.uri, FRESH))


def test_the_positive_label_stays_and_never_changes_silently():
    few, most = (measurements(1500, shift=shift) for shift in (-2, 2))
    most, few = (each.assign(y=np.where(each["y"], "left", "stayed")) for each in (most, few))
    cutline.promote(train("label", few).uri)
    kept = train("label", most)
    assert "'left', as it was for this model before" in str(kept) and kept.positives > 750
    flipped = train("label", most, positive="stayed")
    assert "but label/1 looks for 'left'" in flipped.warnings[0]
    with pytest.raises(cutline.InputError, match="looks for 'stayed'"):
        cutline.promote(flipped.uri)
    assert "label/1 looks for 'left'" in str(cutline.promote(flipped.uri, force=True))
    assert cutline.train(most, resume=kept.run_id, trials=2).positives == kept.positives
    assert "label/3 looks for 'stayed'" in str(cutline.rollback("label"))


def test_two_moves_by_hand_are_told_at_rollback(module_store):
    cutline.promote(train("byhand").uri)
    for beta in (2, 3):
        module_store.set_registered_model_alias("byhand", "champion", cutline.retune("byhand/1", beta=beta).version)
    (said,) = cutline.rollback("byhand").warnings
    assert "moved by hand to version 3" in said and "restores version 1" in said
