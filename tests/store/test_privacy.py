"""What a store gives away to someone who reads all of it."""

import io

import mlflow
import numpy as np
import pandas as pd
import pytest

import cutline
from tests.kit import QUICK, drawn, stored_bytes

MEASURES = ["income", "balance", "debt"]


def patients(people=400):
    random, who = np.random.default_rng(0), np.arange(people).repeat(5)
    table = pd.DataFrame(random.uniform(1000, 9000, (len(who), 3)).round(3), columns=MEASURES)
    return table.assign(
        email=[f"pat{each}@clinic.example" for each in who],
        name=[f"Ann Lee{each}" for each in who],
        phone=[f"+44 (0)20 7946 {each:04}" for each in who],
        mobile=5_550_000 + 613 * who,
        ward=random.choice(["oncology", "maternity"], len(who)),
        remark=[f"private remark {row}" for row in range(len(who))],
        record=500_000 + 37 * who,
        y=drawn(random, table["income"] / 1000 - 7),
    )


def rows_found(table, stored):
    """Of 50 rows, those whose every measure is there in some form. Trees keep a few values, as split points."""

    def found(value):
        forms = [np.array(value, kind).tobytes() for kind in ("<f4", "<f8", ">f4", ">f8")]
        return any(form in stored for form in [*forms, f"{value:.3f}"[:-1].encode()])

    return sum(all(map(found, row)) for row in table[MEASURES].to_numpy()[:50])


@pytest.fixture(scope="module")
def store(module_store):
    table, people = patients(), "email,name,phone,mobile"
    version = cutline.train(table, "y", keep=people, **QUICK, **{"split.group": "record"})
    assert version.features.keys() >= {*people.split(","), "ward", *MEASURES}
    assert version.features["mobile"] == "category"
    later = patients(800)[2000:].assign(ward="psychiatry")
    cutline.evaluate(version.uri, later, force=True)
    cutline.promote(cutline.retune(version.uri, later, force=True).uri)
    return module_store.tracking_uri.removeprefix("sqlite:///").removesuffix("mlflow.db")


def test_no_text_of_a_feature_is_stored(store):
    stored = stored_bytes(store).lower()
    assert b"ward" in stored
    for text in ("@clinic", "ann lee", "7946 0", "oncology", "maternity", "psychiatry", "private remark"):
        assert not any(text.encode(encoding) in stored for encoding in ("utf-8", "utf-32-le")), text


def test_no_row_and_no_hash_of_a_group_is_stored(store):
    table, stored = patients(), stored_bytes(store)
    assert rows_found(table, stored) == 0
    hashes = pd.util.hash_array(table["record"].unique().astype(str).astype(object))
    assert not any(each.tobytes() in stored for each in hashes)
    assert b".pkl" not in stored and b"input_example.json" not in stored


def packed(table):
    np.savez_compressed(buffer := io.BytesIO(), table.to_numpy(np.float32))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "form",
    [
        packed,
        lambda table: table.to_numpy().T.tobytes(),
        lambda table: table.to_csv().encode(),
        lambda table: table.astype("float32").to_json().encode(),
        lambda table: table.to_parquet(compression="zstd"),
    ],
)
def test_the_search_for_rows_finds_a_logged_matrix(empty_folder, make_store, form):
    table, client = patients(), mlflow.MlflowClient(make_store(empty_folder))
    (empty_folder / "matrix").write_bytes(form(table[MEASURES].sample(frac=1, random_state=0)))
    experiment = client.create_experiment("leak", str(empty_folder / "mlruns"))
    client.log_artifact(client.create_run(experiment).info.run_id, empty_folder / "matrix")
    assert rows_found(table, stored_bytes(empty_folder)) >= 40
