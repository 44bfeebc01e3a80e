import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from cutline import InputError
from cutline.data import texts
from cutline.runtime.columns import Column
from cutline.runtime.hashes import MAX_CHARACTERS, word_buckets
from tests.fitting import fitted
from tests.kit import LINEAR, remarks

SCRIPTS = {
    "latin": (None, " "),
    "cyrillic": (
        [f"{first}{second}" for first in "бвгджз" for second in ("ан", "ил", "юр", "ят", "ем", *"ыэёющ")],
        " ",
    ),
    "devanagari": ([f"{first}{mark}म" for first in "कखगघचछ" for mark in "ािीुूेैोौं"], " "),
    "arabic": ([f"ال{first}{second}" for first in "بتثجحخ" for second in "دذرزسشصضطظ"], " "),
    "chinese": ([chr(0x4E00 + 2 * each) + chr(0x4E01 + 2 * each) for each in range(60)], ""),
    "thai": ([f"{first}{second}" for first in "กขคงจฉ" for second in "ดตถทธนบปผฝ"], ""),
}


def complaints(rows=900, seed=0, script="latin"):
    random = np.random.default_rng(seed)
    label = random.random(rows) < 0.2
    telling = random.random(rows) < np.where(label, 0.85, 0.05)
    return pd.DataFrame({"remark": remarks(random, telling, *SCRIPTS[script]), "label": label.astype(int)})


@pytest.fixture(scope="module")
def model():
    return fitted(complaints(), **LINEAR).model


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_table_of_text_alone_is_learned_in_any_script(script):
    found = fitted(complaints(script=script), complaints(seed=1, script=script), **LINEAR)
    assert [column.kind for column in found.model.columns] == ["text"]
    assert found.performance.figures["roc_auc"] > 0.83


def test_the_buckets_are_the_words_and_pairs_that_scikit_learn_finds():
    cells = np.array(complaints(200)["remark"], object)
    theirs = CountVectorizer(ngram_range=(1, 2), binary=True).fit_transform(cells)
    ours = word_buckets(cells, spelled=False).astype(int)
    whole_texts = np.eye(len(cells))
    assert np.mean((ours @ ours.T).toarray() == (theirs @ theirs.T).toarray() + whole_texts) > 0.999


def test_case_spacing_and_width_change_nothing(model):
    rows = complaints(30, 1)
    for respell in (str.upper, lambda text: f" {text}\n".replace(" ", " \t"), lambda text: text.replace("a", "\uff41")):
        assert np.array_equal(
            model.probability(rows.assign(remark=rows["remark"].map(respell))), model.probability(rows)
        )


def test_curled_quotes_and_dashes_are_the_typed_ones():
    cells = pd.Series(['it\'s "fine" - no', "it\u2019s \u201cfine\u201d \u2013 no"])
    assert list(Column("remark", "text").read(cells)) == [cells[0]] * 2


def test_odd_cells_score_and_unknown_words_give_no_alarm(model):
    odd = pd.Series([None, "", "?", "NA", 7, 2.5, "\ud83d half an emoji", "🙂", "wholly other words"], dtype=object)
    probability = model.probability(pd.DataFrame({"remark": odd}))
    assert len(set(probability[:4])) == 1 and (probability < 0.3).all()


def test_a_long_text_is_read_up_to_the_limit(model):
    start = "kab " + "sod " * (MAX_CHARACTERS // 4)
    short, long = model.probability(pd.DataFrame({"remark": [start, start + "kad " * 250_000]}))
    assert short == long


def test_too_much_text_is_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr(texts, "MAX_TOTAL_CHARACTERS", 1000)
    with pytest.raises(InputError, match=r"limit for training is 1,000.*'remark' in drop"):
        fitted(complaints())


def test_validation_holds_on_a_few_snapshots():
    table = complaints(2400).assign(month=np.arange(2400) % 4)
    found = fitted(table, split={"time": "month"}, **LINEAR)
    assert found.ranking.won.metrics["fbeta"] == pytest.approx(found.performance.figures["fbeta"], abs=0.06)
