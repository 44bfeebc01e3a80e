import numpy as np
import pandas as pd
import pytest

from cutline import InputError
from cutline.config import resolve
from cutline.data.preparation import prepare
from cutline.report.findings import warnings
from tests.kit import measurements, monthly

TABLE, RANDOM = measurements(4000), np.random.default_rng(1)
Y, NOISE, DRAW = TABLE["y"] == 1, RANDOM.normal(size=4000), RANDOM.random(4000)
SOME = Y & (DRAW < 0.4)


def checked(table, **settings):
    """The features, those that stop promotion, and the findings about leaks."""
    prepared = prepare(resolve({"target": "y"} | settings), table, None)
    said = [each for each in warnings(prepared.findings) if " away" in each]
    return [column.name for column in prepared.columns], prepared.findings.unvouched, said


@pytest.mark.parametrize(
    "values",
    [
        np.where(Y, "cancelled", None),
        np.where(Y, np.nan, NOISE),
        Y + NOISE / 10,
        np.where(Y, 1 + DRAW, 0),
        Y & (DRAW < 0.95),
        (pd.Timestamp("2024-01-01") + pd.to_timedelta(pd.Series(DRAW * 300).round(), "D")).where(Y),
    ],
)
def test_a_whole_leak_is_left_out_unless_kept(values):
    features, stopping, (said,) = checked(TABLE.assign(leak=values))
    assert features == list("abc") and not stopping and said.startswith("Left out as a leak: 'leak'.")
    assert checked(TABLE.assign(leak=values), keep="Leak") == ([*"abc", "leak"], [], [])


@pytest.mark.parametrize(
    "values",
    [SOME, np.where(SOME, "closed", "open"), np.where(SOME, np.nan, NOISE), SOME * DRAW, np.where(SOME, -99, NOISE)],
)
def test_a_part_stays_in_and_stops_promotion(values):
    features, stopping, (said,) = checked(TABLE.assign(leak=values))
    assert "leak" in features and stopping == ["leak"] and "of the positives" in said


@pytest.mark.parametrize(("filled", "side"), [(~Y & (DRAW < 0.75), "negatives"), (Y & (DRAW < 0.06), "positives")])
def test_a_column_filled_for_one_class_is_named(filled, side):
    features, stopping, (said,) = checked(TABLE.assign(reason=np.where(filled, NOISE, np.nan)))
    assert "reason" in features and not stopping and f"'reason' is filled for {side} alone" in said


def test_one_finding_for_each_pattern():
    gaps = {f"t{place}": np.where(SOME, np.nan, RANDOM.normal(size=4000)) for place in range(20)}
    _, stopping, said = checked(TABLE.assign(**gaps, absent=SOME, other=Y & (DRAW > 0.7)))
    assert stopping == [*gaps, "absent", "other"] and len(said) == 2 and "'t19', 'absent'" in said[0]


@pytest.mark.parametrize("order", [["closed", "due", "booked"], ["booked", "due", "closed"]])
@pytest.mark.parametrize("split", [{"time": "due"}, {}])
def test_of_two_dates_the_one_that_follows_the_outcome_is_to_blame(order, split):
    due = pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(0, 900, 4000), "D")
    stay = np.where(Y, -RANDOM.integers(1, 200, 4000), RANDOM.integers(1, 8, 4000))
    dates = {"due": due, "closed": due + pd.to_timedelta(stay, "D"), "booked": due - pd.Timedelta(days=250)}
    features, _, (said,) = checked(TABLE.assign(**{name: dates[name] for name in order}), split=split)
    assert set(features) == {*"abc", "due", "booked"} and said.startswith("Left out as a leak: 'closed'.")


def test_strong_and_rarely_filled_columns_are_no_leaks():
    rare = measurements(40_000, shift=-8)
    assert not checked(rare.assign(note=np.where(np.arange(40_000) % 8, np.nan, rare["c"])))[2]
    assert not checked(TABLE.assign(strong=2.3 * Y + NOISE))[2]


@pytest.mark.parametrize("settings", [{}, {"keep": "customer_id"}, {"split": {"group": "customer_id"}}])
@pytest.mark.parametrize("people", [30, 60, 240])
def test_knowing_a_few_entities_by_heart_is_no_leak(people, settings):
    table = monthly(people)[::3].assign(y=np.arange(people) % 5 == 0)
    table = table.loc[table.index.repeat(40)].assign(usage=RANDOM.normal(size=40 * people))
    assert not checked(table, **settings)[2]


def test_a_table_of_leaks_alone_says_how_to_keep_them():
    with pytest.raises(InputError, match=r"No column is left.*In keep, name 'leak'"):
        checked(TABLE[["y"]].assign(leak=Y + NOISE / 10))
