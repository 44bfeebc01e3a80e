"""Public files as their publishers saved them."""

from collections import Counter

import pytest

from benchmarks.breakage import honest_parts, is_broken
from cutline.config import resolve
from cutline.data.dataset import learn_dataset
from cutline.data.preparation import prepare
from cutline.data.roles import Roles
from cutline.report.findings import warnings
from cutline.runtime.matrix import encode
from cutline.settings import Reading
from cutline.tables.reading import read_table

pytestmark = pytest.mark.slow

# The target, the positive label, rows, positives, and the features that are categories, dates and booleans.
TABLES = {
    "Telco-Customer-Churn.csv": ("Churn", "Yes", 7043, 1869, (11, 0, 4)),
    "bank-full.csv": ("y", "yes", 45211, 5289, (6, 0, 3)),
    "default of credit card clients.csv": ("default payment next month", "1", 30000, 6636, (0, 0, 0)),
    "ai4i2020.csv": ("Machine failure", "1", 10000, 339, (1, 0, 0)),
    "HTRU_2.csv": ("class", "1", 17898, 1639, (0, 0, 0)),
    "creditscoring1.csv.gz": ("SeriousDlqin2yrs", "1", 150000, 10026, (0, 0, 0)),
    "churn_tv_subscriptions.csv.gz": ("target", "1", 9379, 449, (0, 0, 0)),
    "credit.g.arff": ("class", "bad", 1000, 300, (11, 0, 2)),
    "sick.arff": ("Class", "sick", 3772, 231, (2, 0, 19)),
    "Bank_Personal_Loan_Modelling.xlsx": ("Personal Loan", "1", 5000, 480, (0, 0, 0)),
    "titanic.csv": ("Survived", "1", 891, 342, (4, 0, 0)),
    "fraud_oracle.csv": ("FraudFound_P", "1", 15423, 925, (22, 0, 2)),
    "online_shoppers_intention.csv": ("Revenue", "TRUE", 12330, 1908, (2, 0, 1)),
    "adult-train.csv": ("column_15", ">50K", 32561, 7841, (8, 0, 0)),
    "appointments.csv.gz": ("No-show", "Yes", 110527, 22319, (2, 2, 0)),
    "hotel_resort.parquet": ("is_canceled", "1", 40060, 11122, (10, 2, 0)),
    "device_failure.parquet": ("failure", "1", 124494, 106, (0, 0, 0)),
}


@pytest.mark.parametrize("name", TABLES)
def test_rows_positives_and_types(raw, name):
    target, positive, rows, positives, kinds = TABLES[name]
    reading = Reading(header=name != "adult-train.csv")
    read = learn_dataset(read_table(raw / name, [target], reading), Roles(target), positive, reading)
    found = Counter(column.kind for column in read.columns)
    assert (len(read), read.truth.positive.sum()) == (rows, positives)
    assert (found["category"], found["date"], found["boolean"]) == kinds


def test_honest_tables_raise_no_false_alarm(raw):
    files = [file for folder in ("suite", "rich") for file in (raw.parent / folder).glob("*.train.parquet")]
    entities = []
    for file in files:
        prepared = prepare(resolve({"target": "label"}), file, str(file).replace(".train.", ".test."))
        assert not [each for each in warnings(prepared.findings) if " away" in each], file.name
        cells = encode(prepared.test.features, prepared.columns).cells
        assert not [name for name, rows in honest_parts(prepared, cells, 4) if is_broken(prepared, cells, rows)], file
        assert prepared.repeats.mean() < 0.005 and len(prepared.truth) == prepared.rows, file.name
        entities += [each.split("'")[1] for each in warnings(prepared.findings) if "one outcome" in each]
    assert entities == ["card_number"]
