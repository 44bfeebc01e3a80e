import numpy as np
import pytest

from cutline.decision.calibration import fit_calibration
from cutline.decision.counts import Truth
from cutline.runtime.odds import calibrate, logit
from tests.kit import scored


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.01, 0), (30, 5), (1, 4)])
def test_distorted_margins_become_the_true_probabilities(scale, shift):
    probability, positive = scored(60_000, 0)
    margin = scale * logit(probability) + shift
    assert np.abs(calibrate(margin, fit_calibration(margin, Truth(positive))) - probability).mean() < 0.006


def test_weights_move_the_base_rate():
    probability, positive = scored(20_000, 0)
    truth, margin = Truth(positive, np.where(positive, 1.0, 5.0)), logit(probability)
    mean = np.average(calibrate(margin, fit_calibration(margin, truth)), weights=truth.weight)
    assert mean == pytest.approx(truth.base_rate, rel=0.01)


def test_equal_scores_give_the_base_rate():
    margin, truth = np.zeros(1000), Truth(np.arange(1000) < 100)
    assert calibrate(margin, fit_calibration(margin, truth)) == pytest.approx(0.1, abs=0.002)


def test_separated_classes_keep_their_order_and_stay_short_of_certainty():
    margin = np.linspace(-3, 3, 40)
    probability = calibrate(margin, fit_calibration(margin, Truth(margin > 1)))
    assert (np.diff(probability) > 0).all() and probability[0] > 0 and probability[-1] < 1
