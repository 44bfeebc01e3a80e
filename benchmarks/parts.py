"""Single operations against the plainest way to do them.

python -m benchmarks.parts [threshold] [csv] [predict] [http] [help]
"""

import os
import sys
import tempfile
from functools import partial

import mlflow
import pandas as pd
import requests
import xgboost
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV

import cutline
from benchmarks.tables import simulated
from benchmarks.timing import in_turn, process
from cutline.data.dataset import learn_dataset
from cutline.data.roles import Roles
from cutline.runtime.matrix import encode
from cutline.settings import Reading
from cutline.store.connection import connect
from cutline.store.versions import find_version
from cutline.tables.reading import read_table
from tests.servers import serving

MILLION = 1_000_000


def threshold() -> None:
    table = simulated(MILLION, 12)
    x, y = table[["x0", "x1"]].to_numpy(), table["label"].to_numpy()
    model = LogisticRegression().fit(x[:9999], y[:9999])
    theirs = TunedThresholdClassifierCV(model, scoring="f1", cv="prefit", refit=False)
    ours = cutline.ThresholdClassifier(model, cv="prefit")
    in_turn("threshold on 1M scores", lambda: theirs.fit(x, y), lambda: ours.fit(x, y))


def csv() -> None:
    simulated(MILLION).to_csv("rows.csv", index=False)

    def typed() -> None:
        learn_dataset(read_table("rows.csv", ["label"], Reading()), Roles("label"), None, Reading())

    theirs, untyped = partial(pd.read_csv, "rows.csv"), partial(read_table, "rows.csv", ["label"], Reading())
    in_turn("read 1M rows of CSV", theirs, untyped, 5)
    in_turn("read, type and check 1M rows of CSV", theirs, typed, 5)


def predict() -> None:
    uri = cutline.train(simulated(20_000), "label").uri
    simulated(MILLION, seed=1).to_parquet("rows.parquet")
    with connect() as store:
        model = find_version(store, uri).model

    def directly() -> None:
        model.margin(encode(pd.read_parquet("rows.parquet"), model.columns).inputs)

    in_turn("predict 1M rows, to a DataFrame", directly, lambda: cutline.predict(uri, "rows.parquet"))
    in_turn("predict 1M rows, to Parquet", directly, lambda: cutline.predict(uri, "rows.parquet", "out.parquet"))


def http() -> None:
    table = simulated(5000).filter(regex="x|label")
    x, uri = table.drop(columns="label"), cutline.train(table, "label").uri
    plain = xgboost.XGBClassifier().fit(x, table["label"])
    mlflow.xgboost.save_model(plain, "plain", signature=mlflow.models.infer_signature(x), pip_requirements=["xgboost"])
    body = {"dataframe_records": x[:1].to_dict("records")}
    with serving("plain") as theirs, serving(uri) as ours:
        calls = (lambda url=url: requests.post(url, json=body).raise_for_status() for url in (theirs, ours))
        in_turn("one row over HTTP", *calls, repeats=300)


def help() -> None:
    in_turn("--help", lambda: process("python", "-c", ""), lambda: process("cutline", "--help"), 9)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or ["threshold", "csv", "predict", "http", "help"]:
            globals()[name]()
