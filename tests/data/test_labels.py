import pandas as pd
import pytest

from cutline import InputError
from cutline.data.labels import is_positive, labelled, learn_labels

HEART = pd.Series(["Cardiac"] * 2 + ["NonCardiac"] * 8, name="kind")


def test_the_rarer_label_is_positive_and_that_is_said():
    labels, said = learn_labels(HEART, None)
    assert labels.positive == "Cardiac" and "'Cardiac', the rarer" in said


@pytest.mark.parametrize(("yes", "no"), [(1, 0), (True, False), ("Yes", "No"), (1, -1)])
@pytest.mark.parametrize("share", [10, 47, 50, 53, 60, 63, 90])
def test_yes_is_positive_unless_no_is_a_clear_minority(yes, no, share):
    values = pd.Series([yes] * share + [no] * (100 - share), name="y")
    assert learn_labels(values, None)[0].positive == (yes if share <= 60 else no)


def test_a_typo_is_refused_with_both_labels():
    with pytest.raises(InputError, match=r"'Cardiak' is not a label.*'NonCardiac', 'Cardiac'"):
        learn_labels(HEART, "Cardiak")


def test_of_many_labels_the_named_one_stands_against_the_rest():
    values = pd.Series(["a", "b", "c", "a"], name="y")
    with pytest.raises(InputError, match="3 labels"):
        learn_labels(values, None)
    assert is_positive(values, learn_labels(values, "b")[0]).tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("values", "named"),
    [([1.0, 0.0, 0.0], "1"), (["Yes", "no ", "NO"], "yes"), ([True, False, False], "TRUE"), ([-1, 1, 1], "-1")],
)
def test_spellings_of_a_label(values, named):
    values = pd.Series(values, name="y")
    assert is_positive(values, learn_labels(values, named)[0]).tolist() == [True, False, False]


@pytest.mark.parametrize("form", ["{}.", "'{}'", "'{}'.", "b'{}'"])
@pytest.mark.parametrize("names", [(">50K", "<=50K"), ("1", "-1"), ("yes", "no")])
def test_quotes_and_a_full_stop_are_no_part_of_a_label(form, names):
    plain = pd.Series([names[0], names[1], names[1]], name="y")
    marked = plain.map(form.format)
    for first, later in ((plain, marked), (marked, plain), (pd.concat([plain, marked]), marked)):
        labels = learn_labels(first, names[0])[0]
        assert is_positive(later, labels).tolist() == [True, False, False] and not labels.rest


def test_missing_labels_with_a_full_stop():
    table = pd.DataFrame({"y": ["a.", "b.", ".", "n.a.", "unk."]})
    assert labelled(table, "y", ("unk.",))[0]["y"].tolist() == ["a.", "b."]


def test_one_class_and_an_unknown_later_label_are_refused():
    with pytest.raises(InputError, match="one class"):
        learn_labels(pd.Series(["no", "No"], name="y"), None)
    with pytest.raises(InputError, match="'Other'"):
        is_positive(pd.Series(["Other"], name="kind"), learn_labels(HEART, None)[0])
