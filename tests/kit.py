"""Tables and processes for the tests."""

import gzip
import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
CUTLINE = [sys.executable, "-m", "cutline"]
OBEYING = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)  # file modes
QUICK = {"trials": 3, "search.families": "xgboost,logistic"}
LINEAR = {"trials": 1, "search.families": "logistic"}  # the cheapest training, for tests of what surrounds the model


def customers(rows=1500, seed=0, shift=0.0):
    """About 15% `yes` in `churn`, with a column of every type."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": [f"C{seed}-{row:05}" for row in range(rows)],
            "usage": random.normal(size=rows).round(4),
            "calls": random.poisson(3, rows),
            "plan": random.choice(["basic", "plus", "pro"], rows),
            "online": random.random(rows) < 0.4,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1500, rows), "D"),
            "bill": np.where(random.random(rows) < 0.1, np.nan, random.gamma(4, 20, rows).round(2)),
        }
    )
    odds = 1.8 * table["usage"] + 0.3 * table["calls"] + 1.0 * (table["plan"] == "basic") - 3.9 + shift
    return table.assign(churn=np.where(random.random(rows) < 1 / (1 + np.exp(-odds)), "yes", "no"))


def remarks(random, telling, words=None, space=" "):
    """Eight words each. Where `telling`, one is among the first five of the 60 `words`, which are otherwise rare."""
    words = words or [f"{first}{second}" for first in ("ka", "lo", "mi", "nu", "pe", "so") for second in "bdfghrstvz"]
    drawn = random.choice(len(words), (len(telling), 8), p=np.r_[[0.001] * 5, [0.995 / 55] * 55])
    drawn[:, 3] = np.where(telling, random.integers(0, 5, len(telling)), drawn[:, 3])
    return [space.join(words[each] for each in row) for row in drawn]


def rich_customers(rows=1500, seed=0):
    """`customers`, with a remark and one of 300 shops that both tell about `churn`."""
    random, table = np.random.default_rng([seed, 1]), customers(rows, seed)
    leaves = (table["churn"] == "yes").to_numpy()
    shop = np.where(leaves & (random.random(rows) < 0.6), random.integers(0, 20, rows), random.integers(0, 300, rows))
    telling = random.random(rows) < np.where(leaves, 0.6, 0.05)
    return table.assign(remark=remarks(random, telling), shop=[f"S{each * 7919 % 1000}" for each in shop])


def drawn(random, odds):
    return (random.random(len(odds)) < 1 / (1 + np.exp(-np.asarray(odds, float)))).astype(int)


def measurements(rows=3000, seed=0, shift=-3.0):
    """Three numbers, of which `a` and `b` tell about `y`."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)).round(4), columns=list("abc"))
    return table.assign(y=drawn(random, shift + 2 * table["a"] + table["b"]))


def narrow(rows=6000, seed=0):
    """So few distinct rows that nearly all match another by chance."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.poisson([0.5, 1.2, 0.4], (rows, 3)), columns=["claims", "calls", "late"])
    odds = table @ [0.9, 0.5, 0.7] - 4.2
    return table.assign(plan=random.choice(list("abc"), rows), y=drawn(random, odds))


def monthly(people=1200, seed=0):
    """Three rows and one outcome for each customer."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(people, 3)).round(3), columns=list("abc"))
    table = table.assign(customer_id=[f"C{seed}-{each}" for each in range(people)], y=drawn(random, table["a"] - 2.5))
    rows = table.loc[table.index.repeat(3)].reset_index(drop=True)
    return rows.assign(usage=random.normal(size=len(rows)).round(3))


def scored(rows, seed, rate=0.2, strength=1.5):
    """Calibrated probabilities and labels drawn from them."""
    random = np.random.default_rng(seed)
    probability = 1 / (1 + np.exp(-strength * random.normal(size=rows) - np.log(rate / (1 - rate))))
    return probability, random.random(rows) < probability


def options(settings):
    return [word for name, value in settings.items() for word in (f"--{name}", str(value))]


def environment(**extra):
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | extra


def run(*words, cwd=None, timeout=600, **env):
    words = [str(word) for word in words]
    return subprocess.run(words, cwd=cwd, env=environment(**env), capture_output=True, text=True, timeout=timeout)


def start(*words, cwd=None, **env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(list(map(str, words)), cwd=cwd, env=environment(**env), start_new_session=True, **pipes)


def command(*words, status=0, **env):
    """What `cutline ... --json` prints."""
    done = run(*CUTLINE, *words, "--json", **env)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return json.loads(done.stdout)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def sqlite_uri(folder):
    return f"sqlite:///{folder}/mlflow.db"


def children(client, run_id):
    """A run's trials, in order."""
    experiment = client.get_run(run_id).info.experiment_id
    found = client.search_runs([experiment], f"tags.mlflow.parentRunId = '{run_id}'")
    return sorted(found, key=lambda each: int(each.data.tags.get("trial", -1)))


def training_run(client, model):
    """The id of the run that trains this model, once it can be resumed."""
    found = client.search_runs(["0"], f"params.`settings.model` = '{model}'")
    return found[0].info.run_id if found else None


def stored_bytes(folder):
    """All that a local store holds, with archives and Parquet files unpacked."""
    content = []
    for path in (each for each in Path(folder).rglob("*") if each.is_file()):
        if path.name.startswith("mlflow.db") or "mlruns" in path.parts:
            content.append(raw := path.read_bytes())
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    content += map(archive.read, archive.namelist())
            elif raw.startswith(b"\x1f\x8b"):
                content.append(gzip.decompress(raw))
            elif raw.startswith(b"PAR1"):
                content.append(pd.read_parquet(path).to_csv().encode())
    return b"".join(content)
