import numpy as np
import pytest

from cutline import InputError
from cutline.data.splits import hold_out, make_folds
from cutline.decision.counts import Truth


def splits(truth, time, seed):
    return [hold_out(truth, time, 0.2, seed), *make_folds(truth, time, 5, seed)]


@pytest.mark.parametrize("seed", range(5))
def test_plain_splits_are_stratified_and_score_each_row_once(seed):
    truth = Truth(np.random.default_rng(seed).permutation(1000) < 50)
    parts = splits(truth, None, seed)
    assert all((len(score), truth.positive[score].sum()) == (200, 10) for _, score in parts)
    assert all(not np.intersect1d(fit, score).size for fit, score in parts)
    assert sorted(np.concatenate([score for _, score in parts[1:]])) == list(range(1000))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("grouped", "timed"), [(True, False), (False, True), (True, True)])
def test_groups_stay_whole_and_time_runs_forward(seed, grouped, timed):
    random = np.random.default_rng(seed)
    group, time = random.integers(0, 1500, 2000), random.integers(0, 60, 2000)
    for fit, score in splits(
        Truth(random.random(2000) < 0.2, group=group if grouped else None), time if timed else None, seed
    ):
        assert not grouped or not np.intersect1d(group[fit], group[score]).size
        assert not timed or time[fit].max() < time[score].min()


def test_positives_in_one_group_cannot_be_split():
    with pytest.raises(InputError, match="too few groups"):
        hold_out(Truth(np.arange(100) < 10, group=np.arange(100) // 10), None, 0.2, 0)
