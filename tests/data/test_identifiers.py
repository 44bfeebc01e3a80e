import numpy as np
import pandas as pd
import pytest

from cutline.config import resolve
from cutline.data.identifiers import why_useless
from cutline.data.preparation import prepare
from cutline.report.findings import warnings
from cutline.runtime.columns import Column
from tests.kit import measurements

ROWS, RANDOM = 1500, np.random.default_rng(0)


def sampled(among):
    return RANDOM.choice(among, ROWS, replace=False)


def reason(name, values):
    values = pd.Series(values)
    numbers = values.dtype.kind in "if"
    return why_useless(Column(name, "number" if numbers else "category"), values.astype(float if numbers else "str"))


IDENTIFIERS = [
    ("CLIENTNUM", 700_000_000 + sampled(10**8)),
    ("policy_number", 100_000 + sampled(900_000)),
    ("patient_nbr", RANDOM.choice(sampled(10**8), ROWS)),
    ("InvoiceNo", 500_000 + RANDOM.integers(0, 900, ROWS)),
    ("customerid", sampled(10**7)),
    ("rownames", sampled(10**6)),
    ("index", sampled(10**6)),
    ("column_1", sampled(2 * ROWS)),
    ("column_1", sampled(10**7)),
    ("column_1", np.r_[:1000, :500]),
    ("any name", sampled(8 * ROWS)),
    ("any name", np.arange(20)),
    ("Surname", [f"family {each}" for each in RANDOM.integers(0, 500, ROWS)]),
]
MEASUREMENTS = [
    ("risk_index", RANDOM.integers(0, 1000, ROWS)),
    ("price index", RANDOM.integers(0, 10**6, ROWS)),
    ("income", RANDOM.normal(60_000, 15_000, ROWS).round()),
    ("amount_paid", RANDOM.integers(0, 10**7, ROWS)),
    ("followers_num", RANDOM.lognormal(11, 1.5, ROWS).round()),
    ("call_number", RANDOM.integers(0, 900, ROWS)),
    ("column_1", RANDOM.lognormal(12, 1, ROWS).round()),
    ("column_1", RANDOM.integers(0, 1000, ROWS)),
    ("region_id", RANDOM.integers(0, 30, ROWS)),
    ("city_name", [f"city {each}" for each in RANDOM.integers(0, 500, ROWS)]),
]


@pytest.mark.parametrize(("name", "values"), IDENTIFIERS, ids=[name for name, _ in IDENTIFIERS])
def test_an_identifier_is_left_out(name, values):
    assert reason(name, values).startswith("identifier")


@pytest.mark.parametrize(("name", "values"), MEASUREMENTS, ids=[name for name, _ in MEASUREMENTS])
def test_a_measurement_is_kept(name, values):
    assert reason(name, values) is None


def test_whole_measurements_of_any_range_raise_no_false_alarm():
    spreads = [(rows, rows * times) for rows in (30, 300, 3000) for times in (1, 3, 10, 30, 100, 300, 1000)]
    assert not any(reason("x", RANDOM.integers(0, top, rows)) for rows, top in spreads * 20)


def test_an_identifier_that_repeats_suggests_a_group():
    table = measurements(1500).assign(
        patient_nbr=np.random.default_rng(0).integers(0, 1500, 1500) * 7919, row_id=range(1500)
    )

    def suggested(**settings):
        prepared = prepare(resolve({"target": "y"} | settings), table, None)
        return [each.split("'")[1] for each in warnings(prepared.findings) if "as split.group" in each]

    assert suggested() == ["patient_nbr"] and suggested(split={"group": "patient_nbr"}) == []
