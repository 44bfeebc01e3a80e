"""Copies and entities within a table, and seen rows in a later one."""

import numpy as np
import pandas as pd
import pytest

from cutline.data.dataset import learn_dataset, read_dataset
from cutline.data.grouping import group_rows
from cutline.data.roles import Roles
from cutline.data.seen import Seen
from cutline.data.splits import hold_out, make_folds
from cutline.settings import Reading
from cutline.tables.reading import read_table
from tests.kit import drawn, measurements, monthly, narrow


def dataset(table, **roles):
    return learn_dataset(read_table(table, ["y"], Reading()), Roles("y", **roles), "1", Reading())


def grouped(table, keep=(), **roles):
    return group_rows(dataset(table, keep=keep, **roles), keep)


def seen(old, new, **roles):
    known = dataset(old, **roles)
    rows = read_dataset(read_table(new, ["y"], Reading()), Roles("y"), known.columns, known.labels, Reading())
    return Seen.of(known).among(rows)


def coarse(rows, seed):
    """One row in ten matches another by chance, which is rare enough for trees to learn rows by heart."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(0, 15, (rows, 4)), columns=list("abcd"))
    return table.assign(y=drawn(random, table["a"] / 5 - 4))


def products(rows, seed):
    """Six columns that all describe one of 400 products."""
    catalogue, random = np.random.default_rng(0).normal(size=(400, 6)), np.random.default_rng(seed + 1)
    table = pd.DataFrame(catalogue[random.zipf(1.2, rows) % 400], columns=list("abcdef"))
    return table.assign(y=drawn(random, table["a"] - 2))


def dormant(rows, seed):
    """A third of the accounts are unused, and equal in twenty columns."""
    random = np.random.default_rng(seed)
    used = random.random(rows) < 0.67
    table = pd.DataFrame(random.gamma(2, size=(rows, 20)) * used[:, None]).add_prefix("x")
    return table.assign(y=drawn(random, table["x0"] - 4) * used)


@pytest.mark.parametrize("seed", range(4))
def test_no_split_parts_copies_whatever_their_order_numbering_or_dropped_columns(seed):
    random = np.random.default_rng(seed)
    source = random.permutation(np.arange(1500).repeat(random.integers(1, 4, 1500)))
    table = measurements(1500, seed).iloc[source].assign(row=np.arange(len(source)))
    rows = dataset(table, drop=("b", "c")[: seed % 3])
    truth = group_rows(rows, ()).apply(rows).truth
    assert len(set(truth.group)) == 1500
    for fit, score in (hold_out(truth, None, 0.2, seed), *make_folds(truth, None, 5, seed)):
        assert not np.intersect1d(source[fit], source[score]).size


@pytest.mark.parametrize("times", [1, 20])
def test_an_oversampled_class_counts_once_unless_weights_say_how_much(times):
    table = measurements().assign(w=1.0)
    more = pd.concat([table, *[table[table["y"] == 1]] * times])
    assert grouped(more).counted.tolist() == [True] * len(table) + [False] * (len(more) - len(table))
    assert grouped(more, weight="w").counted.all()


@pytest.mark.parametrize("seed", range(3))
def test_oversampling_shows_where_single_matches_could_be_chance(seed):
    table = coarse(5000, seed)
    assert (~grouped(pd.concat([table, table[table["y"] == 1]])).counted).sum() > 0.85 * table["y"].sum()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [narrow, coarse, products, dormant])
def test_rows_that_match_by_chance_are_different_rows(make, seed):
    old, new = make(5000, seed), make(5000, seed + 10)
    grouping = grouped(old)
    assert old.duplicated().mean() > 0.03
    assert grouping.counted.all() and grouping.distinct.mean() > 0.998 and not grouping.entities
    assert seen(old, new).mean() < 0.002 and seen(old, new[:200]).mean() < 0.02


@pytest.mark.parametrize("spelling", ["SÃO PAULO ", "Sa\u0303o Paulo", "São\u00a0 Paulo", "\uff33ão Paulo"])
def test_a_copy_from_another_export_is_a_copy(spelling):
    table = measurements(300, 0).assign(city=["São Paulo", "Lima"] * 150)
    both = pd.concat([table, table.replace("São Paulo", spelling)], ignore_index=True)
    assert grouped(both).distinct.tolist() == [True] * 300 + [False] * 300


def test_seen_rows_are_found_in_any_order_and_spelling(tmp_path):
    old, new = measurements(), measurements(2000, 1)
    mixed = pd.concat([old[:300], new], ignore_index=True).sample(frac=1, random_state=0)
    mixed.to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    assert np.array_equal(seen(old, tmp_path / "t.csv"), mixed.index < 300)


def test_in_a_narrow_table_an_identifier_or_the_place_in_the_file_settles_it(tmp_path):
    old, new = narrow(), narrow(seed=1)
    assert seen(old, pd.concat([old, new])).tolist() == [True] * 6000 + [False] * 6000
    old, new = old.assign(id=np.arange(6000)), new.assign(id=np.arange(6000, 12_000))
    pd.concat([new, old[:500]]).to_csv(tmp_path / "t.csv", index=False)
    assert seen(old, tmp_path / "t.csv").tolist() == [False] * 6000 + [True] * 500
    assert not seen(old, new.assign(id=old["id"])).any()  # row numbers that start again


def test_sorted_narrow_files_are_not_taken_for_each_other():
    old, new = (narrow(seed=seed)[["late", "plan", "y"]].sort_values(["late", "plan"]) for seed in (0, 1))
    assert not seen(old, new).any()


@pytest.mark.parametrize(
    ("rename", "roles"),
    [
        (lambda ids: ids, {}),
        (lambda ids: ids, {"drop": ("customer",)}),
        (lambda ids: 10**17 + ids.factorize()[0], {"drop": ("customer",)}),
        (lambda ids: 500_000_000 + 37 * ids.factorize()[0], {}),
        (lambda ids: ids.where(ids.factorize()[0] % 9 > 0), {}),
        (lambda ids: ids.where(ids.factorize()[0] % 9 > 0, "guest"), {}),
    ],
)
def test_an_entity_is_found_however_it_is_written(rename, roles):
    table = monthly()
    table["customer"] = rename(table.pop("customer_id"))
    grouping = grouped(table, **roles)
    assert grouping.entities[0].name == "customer" and not grouping.entities[0].measures
    assert np.bincount(grouping.group).max() == 3


def test_a_measurement_can_stand_for_the_entity_and_stays_a_feature():
    table = monthly().drop(columns="customer_id")
    (entity,) = grouped(table.assign(income=table["a"] * 1000 + table["b"] / 7)).entities
    assert (entity.name, entity.measures) == ("income", True)


def test_what_is_no_entity():
    table, random = measurements(6000), np.random.default_rng(1)
    merchant = random.integers(0, 300, 6000)
    table = table.assign(
        merchant=[f"M{each}" for each in merchant],
        y=drawn(random, random.normal(-3, 2, 300)[merchant]),
    )
    closed = pd.Series(random.integers(0, 100, 6000)).where(table["y"] == 1)
    assert not grouped(table.assign(closed=closed, score=100 * table["y"] + merchant % 100)).entities
    assert not grouped(monthly(), keep=("Customer_ID",)).entities
    assert not grouped(monthly().assign(month=[1, 2, 3] * 1200), time="month").entities


@pytest.mark.parametrize(
    "cell", [lambda row: bytes([200, row % 256, row // 256]), lambda row: [row] if row > 99 else 0]
)
def test_a_dropped_column_may_hold_anything(cell):
    assert grouped(measurements(600).assign(blob=[cell(row) for row in range(600)]), drop=("blob",)).group is None
