"""What every feature step must do."""

from dataclasses import replace

import numpy as np
import pytest

from cutline.decision.counts import Truth
from cutline.families.fold_steps import fold_steps
from cutline.families.problem import Shared
from cutline.features import STEPS
from cutline.runtime.learners import Linear, load_learner, save_learner
from cutline.runtime.steps import apply_steps, features_after
from tests.fitting import problem_of
from tests.kit import customers

TABLE = customers(600).assign(left=lambda table: table["joined"].sample(frac=1, random_state=0).to_numpy())
ASKED = {"splines": True, "waves": 7} | {kind.switch: 4 for kind in STEPS if kind.switch}
# Each step alone, and all of them in a row.
chains = pytest.mark.parametrize(
    "kinds", [*([kind] for kind in STEPS), STEPS], ids=lambda kinds: "+".join(kind.__name__ for kind in kinds)
)


@pytest.fixture(scope="module")
def problem():
    return problem_of(TABLE, target="churn")


def output(problem, kinds, fold=0):
    return apply_steps(fold_steps(problem, kinds, ASKED, fold), problem.inputs.matrix)


@chains
def test_a_column_moves_only_the_outputs_that_name_it(problem, kinds):
    steps = fold_steps(problem, kinds, ASKED, 0)
    before, features = apply_steps(steps, problem.inputs.matrix), features_after(steps, problem.features)
    assert before.shape == (len(problem.inputs.matrix), len(features)) and before.dtype == np.float32
    for name in {name for feature in problem.features for name in feature.sources}:
        own = [name in feature.sources for feature in problem.features]
        after = apply_steps(steps, np.where(own, problem.inputs.matrix[::-1], problem.inputs.matrix))
        moved = ~np.isclose(before, after, equal_nan=True).all(0)
        assert moved.any() and all(name in features[place].sources for place in np.flatnonzero(moved))


@chains
def test_the_labels_of_the_rows_that_a_fold_scores_shape_nothing(problem, kinds):
    positive, scored = problem.truth.positive.copy(), problem.folds[0][1]
    positive[scored] = np.random.default_rng(0).permutation(positive[scored])
    np.testing.assert_array_equal(
        output(replace(problem, truth=Truth(positive), common=Shared()), kinds), output(problem, kinds)
    )


@chains
def test_a_row_alone_and_a_saved_step_give_the_same(problem, kinds, tmp_path):
    learner = Linear(np.zeros(1), fold_steps(problem, kinds, ASKED, None))
    loaded = load_learner(tmp_path / "member", save_learner(learner, tmp_path / "member"), STEPS)
    alone = [apply_steps(loaded.steps, row[np.newaxis])[0] for row in problem.inputs.matrix[:20]]
    np.testing.assert_array_equal(alone, output(problem, kinds, None)[:20])


@pytest.mark.parametrize("kind", STEPS)
def test_trials_share_a_fit(problem, kind, monkeypatch):
    fits, fit = [], kind.fit
    monkeypatch.setattr(kind, "fit", lambda sample: fits.append(sample) or fit(sample))
    fresh = replace(problem, common=Shared())
    for fold in (0, 1, 0, 1):
        fold_steps(fresh, [kind], ASKED, fold)
    if kind.reads_labels:
        assert [len(each.matrix) for each in fits] == [len(rows) for rows, _ in problem.folds[:2]]
    else:
        assert [each.positive for each in fits] == [None]
