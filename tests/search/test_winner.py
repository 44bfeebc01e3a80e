import pytest

from cutline.decision.assessment import Assessment
from cutline.decision.objectives.fbeta import FBeta
from cutline.decision.threshold import Tuning
from cutline.families.problem import Candidate
from cutline.report.trials import winner as in_words
from cutline.runtime.rules import HALF
from cutline.search.trial import Trial
from cutline.search.winner import choose, ranking_metric


def trial(number, objective, loss, state="complete", reachable=None):
    metrics = {"objective": objective, "log_loss": loss}
    assessment = Assessment((1, 1, 0), Tuning(HALF, objective, 0.02, reachable), metrics, None)
    return Trial(number, Candidate("xgboost", {}), state, assessment)


def test_within_a_standard_error_the_lower_loss_wins_and_that_is_said():
    ranking = choose(None, [trial(0, 0.70, 0.30), trial(1, 0.69, 0.28), trial(2, 0.60, 0.10)], "objective")
    assert (ranking.contenders[0].number, ranking.winner.number) == (0, 1)
    assert "not the top row" in in_words(ranking, FBeta())
    assert "not the top row" not in in_words(choose(None, ranking.trials[1:], "objective"), FBeta())


def test_pruned_and_infeasible_trials_cannot_win():
    barred = [trial(0, 0.9, 0.1, "pruned"), trial(1, 0.9, 0.1, reachable=0.5)]
    assert choose(None, barred, "objective").winner is None
    assert choose(None, [*barred, trial(2, 0.1, 0.9)], "objective").winner.number == 2


@pytest.mark.parametrize(
    ("rate", "metric"), [(0.05, "average_precision"), (0.45, "roc_auc"), (0.95, "average_precision")]
)
def test_auto_ranks_by_the_balance_of_the_classes(rate, metric):
    assert ranking_metric("auto", rate) == metric
