"""Each ordinary way to write a value gives the same type and the same value."""

from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest

from cutline import InputError
from cutline.data.dataset import learn_dataset, read_dataset
from cutline.data.roles import Roles
from cutline.runtime.spans import parse_span
from cutline.runtime.times import parse_date
from cutline.settings import Reading
from cutline.tables.reading import read_table
from cutline.tables.table import Table


def table_of(cells, separator=None, **more):
    rows = read_table(pd.DataFrame({"x": cells, "y": np.arange(len(cells)) % 2} | more), [], Reading()).rows
    return Table(rows, separator=separator)


def learn(cells, kind=None, **reading):
    roles = Roles("y", keep=("x",), types={"x": kind} if kind else {})
    return learn_dataset(table_of(cells), roles, "1", Reading(**reading))


def later(first, cells, separator=None):
    rows = read_dataset(table_of(cells, separator), Roles("y"), first.columns, first.labels, Reading())
    return rows.features["x"].tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "2020-01-25 13:00",
        "25. 1. 2020 13:00",
        "Sat, 25/01/20 13h00",
        "25.01.2020 13.00",
        "25JAN2020:13:00:00",
        "2020-Jan-25 1 p.m.",
        "25-JAN-20 01.00.00.000000 PM",
        "25/Jan/2020:06:00:00 -0700",
        "January 25th, 2020 at 1:00 PM",
        "20200125T130000",
        "20200125130000",
        "2020年1月25日 13:00",
        "Sat Jan 25 14:00:00 CET 2020",
        "2020-01-25 08:00 America/New_York",
        "2020-01-25T14:00+01:00[Europe/Paris]",
        "25. Januar 2020 13:00 Uhr",
        "25 de enero de 2020 13:00",
        "2020-W04-6T13:00",
        "43855.541666667",
        "1579957200",
        "2020-01-25 08:00:00 -0500 EST",
        "1579957200000",
    ],
)
def test_spellings_of_a_moment(cell):
    assert parse_date(cell, "day_first") == np.datetime64("2020-01-25T13:00")


@pytest.mark.parametrize("cell", ["2020-04", "04/2020", "Apr 2020", "Apr-20", "avril 2020", "2020Q2", "Q2 2020"])
def test_a_month_or_a_quarter_is_its_first_day(cell):
    assert parse_date(cell, None) == np.datetime64("2020-04-01")


@pytest.mark.parametrize(
    ("seconds", "cells"),
    [
        (47_100, ["13:05", "13:05:00", "1:05 PM", "1.05 p.m.", "13h05", "15:05+02:00", "13:05:00Z", time(13, 5)]),
        (93_784, ["26:03:04", "1 days 02:03:04", "1 day, 2:03:04", "1.02:03:04", "P1DT2H3M4S", "1d 2h 3m 4s"]),
        (5400, ["90 min", "1,5 h", "1h30m", "1 hour and 30 minutes", timedelta(minutes=90)]),
        (-3600, ["-1:00", "-1 days +23:00:00", "-1 day, 23:00:00", "-PT1H", "-0.01:00:00"]),
        (750.5, ["12:30.5", "00:12:30,500"]),
    ],
)
def test_spellings_of_a_span(seconds, cells):
    assert [parse_span(cell) for cell in cells] == [seconds] * len(cells)


def test_spans_are_numbers_at_training_and_later():
    spans = pd.to_timedelta(np.arange(40) * 37, "m")[:38]
    clock = pd.Timestamp(0) + spans
    forms = [spans, spans.astype(str), clock.strftime("%H:%M"), clock.strftime("%I:%M:%S %p"), clock.time]
    for first in map(learn, forms):
        assert first.columns[0].kind == "number"
        assert all(later(first, cells) == spans.total_seconds().tolist() for cells in forms)
    with pytest.raises(InputError, match="expected a number, found '5 min'"):
        later(learn([1.5, 2, 7, 9]), ["5 min", "6"])


@pytest.mark.parametrize(
    "cells",
    [
        ["5S", "3D", "6S"],
        ["36 months", "60 months"],
        ["30 days", "60 days"],
        [f"1.{each} m" for each in range(50, 99)],
        ["M", "F"],
        ["Y", "N", "T"],
        ["N", "F"],
    ],
)
def test_words_that_only_look_like_spans_or_answers_are_categories(cells):
    assert learn(cells * 10).columns[0].kind == "category"


ANSWERS = [("Yes", "No"), ("TRUE", "FALSE"), ("t", "f"), ("Y", "n"), ("1", "0"), (1, 0), (1.0, 0.0), (True, False)]


@pytest.mark.parametrize("trained", ANSWERS)
def test_two_valued_columns_are_interchangeable(trained):
    first = learn([*trained, None, trained[0]])
    np.testing.assert_array_equal(first.features["x"], [1, 0, np.nan, 1])
    assert all(later(first, list(cells)) == [1, 0] for cells in ANSWERS)


@pytest.mark.parametrize("tick", ["Y", 1, True])
def test_no_means_blank_where_training_had_only_yes_and_blanks(tick):
    for cells in ANSWERS:
        np.testing.assert_array_equal(later(learn([tick, None] * 2), list(cells)), [1, np.nan])


def test_a_column_that_is_no_flag_takes_no_words():
    with pytest.raises(InputError, match="found 'n'"):
        later(learn([0, 1, 2, 3]), ["n", "y"])
    with pytest.raises(InputError, match="row 3: expected yes or no, found 'maybe'"):
        learn(["yes", "no", "maybe", "no"], "boolean")


def test_categories_in_other_spellings():
    def codes(levels, cells):
        return learn(levels).columns[0].knowing(levels).codes(pd.Series(cells, dtype=object)).tolist()

    assert codes(["no", "yes", "no line"], [True, "FALSE", 1, "0", "y", "No Line", "other"]) == [1, 0, 1, 0, 1, 2, -1]
    assert codes(["dsl", "fibre", "no"], ["FALSE", 0, "TRUE"]) == [2, 2, -1]
    assert codes(["m", "f"], ["0", "false", "F"]) == [-1, -1, 1]
    assert codes(["01", "02", "1000"], [2, "2,0", "1.00", "1,000"]) == [1, 1, 0, -1]
    assert codes(["06011000990139424123", "x"], ["6011000990139424124"]) == [-1]


def test_a_missing_value_is_missing_in_every_spelling():
    for cells in (["-999.00", "1.5", "2"], ["-999,0", "1,5", "2"], [-999.0, 1.5, 2], ["-9.99e2", "1.5", "2"]):
        np.testing.assert_array_equal(learn(cells, missing="-999").features["x"], [np.nan, 1.5, 2])
    assert learn([999_999_999, 10**9, 5], missing="999999999").features["x"].isna().tolist() == [True, False, False]
    assert learn(np.array([-99.9, 1, 2], np.float32), missing="-99.9").features["x"].isna().sum() == 1
    assert learn(["a", "-999.00", "b"], missing="-999").features["x"].isna().tolist() == [False, True, False]
    for never in ("31.12.9999", datetime(9999, 12, 31)):
        assert learn([never, date(2020, 1, 2), date(2020, 3, 4)], missing="9999-12-31").features["x"].isna().sum() == 1


def test_a_percent_sign_is_read_in_the_unit_of_training():
    assert later(learn([5, 12, 30, 7]), ["12%", "7"]) == [12, 7]
    assert later(learn([0.05, 0.12, 0.3, 0.7]), ["12%", "0.07"]) == [0.12, 0.07]
    assert later(learn(["500%", "220%", "300%", "70%"]), ["250%", "2.5"]) == [2.5, 2.5]


def test_a_separator_never_changes_a_reading():
    thousands, fractions = learn(["4.512", "812"], decimal="comma"), learn(["4,13", "7,5"])
    for first, values, refused in ((thousands, [8125, 2375], ","), (fractions, [8.125, 2.375], ";")):
        for separator in {None, "\t", "|", ",", ";"} - {refused}:
            assert later(first, ["8.125", "2.375"], separator) == values
        with pytest.raises(InputError, match=r"read\.decimal"):
            later(first, ["8.125", "2.375"], refused)
        assert later(first, ["8.125", "2.5"], refused) == [8.125, 2.5]


@pytest.mark.parametrize("form", ["%d/%m/%y", "%d-%b-%y"])
@pytest.mark.parametrize(("start", "end"), [(-92, -27), (-98, 0), (-70, -62), (-4, 0), (-3, 30)])
def test_two_digit_years_fall_in_the_right_century(form, start, end):
    days = pd.DatetimeIndex([datetime(date.today().year + year, 3, 20) for year in range(start, end + 1)])
    short = days.strftime(form)
    assert learn(short).features["x"].tolist() == days.tolist()
    assert later(learn(days), short) == days.tolist()


def test_dates_that_are_truly_ambiguous_are_refused():
    centuries = learn(pd.date_range("1850-01-01", "2020-01-01", periods=60))
    with pytest.raises(InputError, match="four digits"):
        later(centuries, ["25/01/10", "25/01/90"])
    with pytest.raises(InputError, match="IST is not the name of one time zone"):
        learn([f"2020-01-{day} 13:00 IST" for day in range(10, 30)])


def test_a_year_that_stands_first_needs_four_digits():
    with pytest.raises(InputError, match="seems to begin with the year"):
        learn(pd.date_range("2023-01-01", periods=500).strftime("%y-%m-%d"))


def test_minutes_and_seconds_are_told_from_hours_and_minutes():
    calls = learn(["45:10", "1:02:10", "3:05", "59:30"])
    assert calls.features["x"].tolist() == [2710, 3730, 185, 3570]
    assert later(calls, ["3:05", "0:03:05"]) == [185, 185]


def test_a_column_takes_no_style_from_one_that_training_wrote_otherwise():
    def table(us, british):
        return table_of(us, british=british)

    first = learn_dataset(table(["01/25/2020", "02/03/2020"], ["25/01/2020", "02/03/2020"]), Roles("y"), "1", Reading())
    rows = table(["11/02/2024"] * 2, ["25/03/2023"] * 2)
    read = read_dataset(rows, Roles("y"), first.columns, first.labels, Reading())
    assert read.features["x"].dt.month.tolist() == [11, 11]


def test_dates_written_as_whole_numbers():
    days = pd.date_range("2020-01-01", periods=60)
    for cells in (days.strftime("%Y%m%d"), days.strftime("%Y%m%d").astype(int)):
        assert learn(cells).features["x"].tolist() == days.tolist()
    assert learn([20010101, 20010102, 20020301] * 9).columns[0].kind == "number"


def test_codes_among_numbers_are_categories_and_units_are_not():
    numbers = [str(100 + each % 800) for each in range(9000)]
    assert learn([*numbers[:1001], "V57", "E849.0", "V57", *numbers]).columns[0].kind == "category"
    assert learn([*numbers[:200], "85123A", "84029G", "84029E"]).columns[0].kind == "category"
    with pytest.raises(InputError, match="found '12kg'"):
        learn([*numbers[:200], "12kg", "14kg", "15kg"])


def test_all_problems_are_in_one_message():
    numbers = list(map(str, range(59)))
    table = table_of([*numbers, "ten"], b=["two", *numbers], c="01/02/2024", d="1,234")
    with pytest.raises(InputError) as refusal:
        learn_dataset(table, Roles("y"), "1", Reading())
    for part in ("'x', row 60", "'b', row 1", "'c', row 1", "'d', row 1", "read.dates", "read.decimal", "types.b="):
        assert part in str(refusal.value)
