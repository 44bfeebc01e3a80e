"""What every encoder must do."""

from dataclasses import replace

import numpy as np
import pytest

from cutline.decision.counts import Truth
from cutline.families.problem import Shared
from cutline.features import ENCODERS, KNOWN
from cutline.runtime.encoders import Inputs
from cutline.runtime.steps import load_fields, save_fields
from tests.fitting import problem_of
from tests.kit import rich_customers

TABLE = rich_customers(900)
pytestmark = pytest.mark.parametrize("kind", ENCODERS)


@pytest.fixture(scope="module")
def problem():
    return problem_of(TABLE, target="churn")


def relabelled(problem, rows):
    positive = problem.truth.positive.copy()
    positive[rows] = ~positive[rows]
    return replace(problem, truth=Truth(positive), common=Shared())


def test_no_label_of_a_scored_row_reaches_any_row_of_its_fold(problem, kind):
    columns = problem.crossed(kind, 0).columns
    assert columns.shape == (len(problem.truth), len(kind.outputs(problem.inputs))) and np.isfinite(columns).all()
    np.testing.assert_array_equal(relabelled(problem, problem.folds[0][1]).crossed(kind, 0).columns, columns)


def test_no_training_row_is_encoded_by_a_fit_that_saw_it(problem, kind):
    numbered = Inputs(np.arange(len(problem.truth))[:, np.newaxis], problem.inputs.codes, problem.inputs.words)

    class Witness(kind):
        @classmethod
        def fit(cls, inputs, rows, *_):
            witness = object.__new__(cls)
            vars(witness)["seen"] = rows
            return witness

        def encode(self, inputs):
            return np.isin(inputs.matrix, self.seen)

    for fold in (0, None):
        assert (replace(problem, inputs=numbered, common=Shared()).crossed(Witness, fold).columns == 0).all()


def test_by_time_only_earlier_labels_count(kind):
    problem = problem_of(TABLE, target="churn", split={"time": "joined"})
    before = problem.crossed(kind, None).columns
    for moment in np.quantile(problem.time.astype(int), [0.3, 0.75]):
        is_later = problem.time.astype(int) >= moment
        first_day = problem.time[is_later].min()
        after = relabelled(problem, is_later).crossed(kind, None).columns
        np.testing.assert_array_equal(after[problem.time <= first_day], before[problem.time <= first_day])
        assert not np.array_equal(after, before, equal_nan=True)


def test_a_row_alone_and_a_saved_encoder_give_the_same(problem, kind, tmp_path):
    encoder = problem.crossed(kind, None).encoder
    loaded = load_fields(save_fields(encoder, tmp_path / "e.npz"), tmp_path / "e.npz", KNOWN)
    alone = [loaded.encode(problem.inputs[row : row + 1])[0] for row in range(20)]
    np.testing.assert_array_equal(alone, encoder.encode(problem.inputs)[:20])


@pytest.mark.parametrize("rows", [1, 3, 40])
def test_it_fits_on_few_rows_of_one_class(problem, kind, rows):
    encoder = kind.fit(problem.inputs, np.arange(rows), np.zeros(rows, bool), np.ones(rows))
    assert np.isfinite(encoder.encode(problem.inputs)).all()


def test_a_row_without_weight_teaches_nothing(problem, kind):
    weight = (np.arange(len(problem.truth)) % 4 > 0).astype(float)
    columns = []
    for each in (problem, relabelled(problem, weight == 0)):
        weighted = replace(each, truth=Truth(each.truth.positive, weight), common=Shared())
        columns.append(weighted.crossed(kind, 0).columns)
    np.testing.assert_array_equal(*columns)
