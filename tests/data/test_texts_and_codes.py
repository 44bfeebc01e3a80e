"""Which columns are text, which are codes, and which stay out."""

import numpy as np
import pandas as pd
import pytest

from cutline.data.preparation import prepare
from cutline.report.findings import warnings
from tests.fitting import settings_of
from tests.kit import drawn, measurements, remarks

ROWS = 3000
TABLE, RANDOM = measurements(ROWS), np.random.default_rng(5)
Y, EACH = TABLE["y"].to_numpy() == 1, range(ROWS)
CHAT = remarks(RANDOM, np.zeros(ROWS, bool))


def prepared(table, **settings):
    return prepare(settings_of(target="y", **settings), table, None)


def kind(values, name="x", **settings):
    columns = prepared(TABLE.assign(**{name: values}), **settings).columns
    return next((column.kind for column in columns if column.name == name), None)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", CHAT, "text"),
        ("name", CHAT, "text"),
        ("email", CHAT, "text"),
        ("x", pd.Categorical(CHAT), "text"),
        ("x", [text if row % 20 == 0 else None for row, text in enumerate(CHAT)], "text"),
        ("x", [text if row % 20 == 0 else "no comment" for row, text in enumerate(CHAT)], "text"),
        ("x", [CHAT[row % 40] for row in EACH], "category"),
        ("x", [f"ann.lee{row}@example.com" for row in EACH], None),
        ("x", [f"Ann Lee{row}" for row in EACH], None),
        ("name", [" ".join(text.split()[:3]) for text in CHAT], None),
        ("x", [f"{text[:7]} <{row}@example.com>" for row, text in enumerate(CHAT)], None),
        ("x", [RANDOM.bytes(10).hex(" ", 2) for _ in EACH], None),
        ("x", [text.replace(" ", ",") for text in CHAT], "text"),
        ("x", [CHAT[row // 2] if row < 800 else None for row in EACH], "text"),
        ("full_name", [f"Ann Mary Lee{row}" for row in EACH], None),
        ("x", [f"INV 2024 {row:06} 01" for row in EACH], None),
        ("x", [f"{row * 2654435761:032x}" for row in EACH], None),
        ("x", [f"https://example.com/a/b/{row}?c=d" for row in EACH], None),
        ("x", [f"DE89 3704 0044 {row:04} 0130 00" for row in EACH], None),
    ],
)
def test_text_is_told_from_categories_and_identifiers(name, values, expected):
    assert kind(values, name) == expected


def test_types_overrides_both_ways():
    assert kind([f"Ann Lee{row}" for row in EACH], types={"x": "text"}) == "text"
    assert kind([CHAT[row % 1000] for row in EACH], types={"x": "category"}) == "category"


@pytest.mark.parametrize("seed", range(3))
def test_measurements_in_whole_numbers_are_no_codes(seed):
    random = np.random.default_rng(seed)
    age, calls = random.integers(18, 90, 20_000), random.poisson(30, 20_000)
    spent = np.where(random.random(20_000) < 0.3, 0, random.lognormal(5, 1, 20_000).round())
    odds = ((age - 50) / 25) ** 2 + (calls - 30) * (age - 50) / 150 + 1.5 * (spent == 0) - 3.5
    assert not prepared(
        pd.DataFrame({"age": age, "calls": calls, "spent": spent, "y": drawn(random, odds)})
    ).inputs.codes


def test_an_identifier_comes_in_only_if_its_rows_can_learn_from_each_other():
    customer = RANDOM.integers(0, 1200, ROWS)
    table = TABLE.assign(
        customer_id=customer * 7919,
        device_id=RANDOM.integers(0, 1200, ROWS),
        row_id=EACH,
        y=drawn(RANDOM, 2 * RANDOM.normal(size=1200)[customer] - 2),
    )
    found = prepared(table)
    assert list(found.inputs.codes) == ["customer_id"] and found.columns[-1].kind == "category"
    assert "Left out (identifier): 'device_id', 'row_id'." in found.findings.notes
    assert "customer_id" in found.findings.ungrouped
    assert not prepared(table.assign(household=customer), split={"group": "household"}).inputs.codes
    assert not prepared(table.assign(day=customer), split={"time": "day"}).inputs.codes
    assert not prepared(table, types={"customer_id": "number"}).inputs.codes
    assert not prepared(table, drop="customer_id").inputs.codes


def test_a_note_on_the_outcome_is_a_leak_and_honest_text_is_not():
    closed = RANDOM.choice([" all closed", " cancelled.", " refund due"], ROWS)
    leaky = prepared(TABLE.assign(x=np.where(Y, np.strings.add(CHAT, closed), [f"{text} will think" for text in CHAT])))
    assert leaky.findings.left_out == {"x"} and "The wording of 'x'" in warnings(leaky.findings)[0]
    partly = np.where(Y & (RANDOM.random(ROWS) < 0.7), np.strings.add(CHAT, " cancelled"), CHAT)
    assert prepared(TABLE.assign(x=partly)).findings.unvouched == ["x"]
    assert not prepared(TABLE.assign(x=partly), keep="x").findings.leaks
    assert not prepared(TABLE.assign(x=remarks(RANDOM, Y))).findings.leaks


@pytest.mark.parametrize(
    ("endings", "subject"),
    [
        (np.where(Y, " kab kad", " renewed"), "wording"),
        (np.where(Y | (RANDOM.random(ROWS) < 0.006), " cancelled", " kab kad k"), "wording"),
        (np.where(Y, " kab kad k", RANDOM.choice([" renewed a", " extends b", " stays put"], ROWS)), "wording"),
        (np.where(Y, CHAT[::-1], ""), "length"),
    ],
)
def test_other_ways_in_which_a_text_gives_the_target_away(endings, subject):
    found = prepared(TABLE.assign(x=np.strings.add(CHAT, endings))).findings
    assert found.left_out == {"x"} and f"The {subject} of 'x'" in warnings(found)[0]


def test_new_orders_are_no_broken_column():
    def lines(seed):
        random, order = np.random.default_rng(seed), np.arange(ROWS) // 4
        return TABLE.assign(order_id=order + seed * ROWS, y=drawn(random, 1.5 * random.normal(size=ROWS)[order] - 2))

    found = prepare(settings_of(target="y"), lines(0), lines(1))
    assert list(found.inputs.codes) == ["order_id"] and not found.findings.test_file.broken_columns


def test_a_code_that_gives_the_target_away_is_left_out_however_many_values_it_has():
    reason = np.where(Y, RANDOM.integers(0, 30, ROWS), RANDOM.integers(30, 330, ROWS)) * 7919 % 10_007
    found = prepared(TABLE.assign(x=reason, day=EACH), split={"time": "day"})
    assert found.findings.left_out == {"x"}
