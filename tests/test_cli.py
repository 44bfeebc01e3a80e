import re
import sys

import pytest
from mlflow.utils.string_utils import mslex_quote

from cutline import InputError
from cutline.cli.arguments import VERBS, parse
from cutline.cli.help import help_text
from cutline.config import flatten
from cutline.settings import Settings
from tests.kit import CUTLINE, QUICK, command, customers, options, run


def test_help_names_every_verb_and_imports_nothing_heavy():
    done = run(sys.executable, "-X", "importtime", "-m", "cutline", "--help")
    assert all(verb in done.stdout for verb in VERBS)
    assert not any(name in done.stderr for name in ("pandas", "pyarrow", "scipy.special", "sklearn", "mlflow"))


def test_help_lists_every_setting_with_its_default_and_a_verbs_help_those_that_it_takes():
    def listed(verb):
        return set(re.findall(r"^  --(\S+)", help_text(verb).partition("Settings")[2], re.MULTILINE))

    defaults = flatten(Settings().model_dump())
    assert listed(None) == listed("train") >= {*defaults, "objective.floor", "objective.fn", "types.COLUMN"}
    assert re.search(rf"--split.folds .*default {defaults['split.folds']}", help_text("train"))
    assert "None" not in help_text("train")
    assert listed("predict") == {name for name in defaults if name.startswith("read.")}
    assert listed("rollback") == {"alias"} and not listed("ui")


def test_exit_handlers_run_and_a_stalled_thread_does_not_hold_the_process():
    script = """if True:
        import atexit, sys, threading, time
        from cutline.cli.stopping import exit_after
        def work():
            atexit.register(print, "freed")
            threading.Thread(target=time.sleep, args=[int(sys.argv[1])]).start()
            return 3
        exit_after(work)"""
    clean, stalled = (run(sys.executable, "-c", script, seconds, timeout=60) for seconds in (0, 600))
    assert (clean.returncode, clean.stdout, stalled.returncode) == (3, "freed\n", 3)


def test_values_arrive_as_typed():
    words = ["promote", "--model=a@b", "--positive", "-1", "--force", "--split.group", "a b", "--data", ""]
    assert parse(words).options == {"model": "a@b", "positive": "-1", "force": True, "split.group": "a b"}


def test_what_mlflow_run_hands_over_on_windows(monkeypatch):
    given = {"data": r"C:\my data\t.csv", "target": "Is Fraud", "positive": "", "split.group": "a b"}
    line = "train --data={} --target={} --positive={} --split.group {}".format(*map(mslex_quote, given.values()))
    monkeypatch.setattr(sys, "platform", "win32")
    assert parse(line.split(), as_project=True).options == {name: value for name, value in given.items() if value}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", "Did you mean 'train'"),
        ("train", "cutline demo"),
        ("train --target Is Fraud", "quotes"),
        ("train --data", "needs a value"),
        ("train --drop a --drop b", "twice"),
        ("predict --model m/1 --data d.csv", "needs --out"),
        ("promote --model m/1 --force maybe", "true or false"),
    ],
)
def test_wrong_words(line, message):
    with pytest.raises(InputError, match=message):
        parse(line.split())


def test_the_terminal_shows_progress_and_a_summary_and_no_noise(empty_folder):
    done = run(*CUTLINE, "demo", "--trials", "2")
    assert done.returncode == 0
    for said in ("Of 100 rows flagged", "Of 100 positives", "F0.1", "models:/demo/1", "Next: cutline promote"):
        assert said in done.stdout
    assert "best F0.1" in done.stderr
    assert all(line.startswith("Searching") for line in done.stderr.splitlines() if line.strip())


@pytest.mark.slow
def test_json_and_exit_statuses(empty_folder):
    assert "no MLflow store" in command("rollback", "--model", "churn", status=2)["error"]
    customers().to_csv("t.csv", index=False)
    trained = command("train", "--data", "t.csv", "--target", "churn", *options(QUICK))
    assert trained.keys() >= {"run_id", "model", "version", "threshold", "rows", "positives", "features", "warnings"}
    assert (trained["version"], trained["rows"]) == (1, 1500) and trained["metrics"]["test_fbeta"] > 0.4
    assert command("promote", "--model", "churn/1")["verdict"] == "promoted"
    assert command("retune", "--model", "churn@champion")["threshold"] == trained["threshold"]
    assert command("promote", "--model", "churn/2", status=3)["verdict"] == "refused"
    assert command("evaluate", "--model", "churn/1", "--data", "t.csv")["holds"]
    assert command("predict", "--model", "churn/1", "--data", "t.csv", "--out", "o.csv")["rows"] == 1500
    floor = options({"objective.kind": "precision_floor", "objective.floor": 0.999, "trials": 1})
    assert command("train", "--data", "t.csv", "--target", "churn", *floor, status=3)["reachable"] < 0.999


def test_telemetry_is_off_unless_the_user_says(empty_folder):
    script = (
        "import os, sys, cutline.cli.command as cli;"
        "os.environ.pop('MLFLOW_DISABLE_TELEMETRY'); sys.argv[1:] = ['demo'];"
        "cli._run = lambda *_: cli.Ending(result=os.environ['MLFLOW_DISABLE_TELEMETRY']); cli.main()"
    )
    assert run(sys.executable, "-c", script).stdout.strip() == "true"
