"""The last trial: a greedy average of finished trials, which needs no training."""

from collections import Counter

import numpy as np

from cutline.decision.assessment import assess
from cutline.decision.calibration import log_loss
from cutline.decision.counts import Truth
from cutline.families.problem import Candidate, Problem
from cutline.runtime.odds import logit
from cutline.search.trial import Trial

PICKS, POOL, MAX_MEMBERS = 10, 16, 5
# A new member must lower the loss by this share to be worth fitting and serving.
MIN_GAIN = 2e-4


def blend(problem: Problem, trials: list[Trial]) -> Trial | None:
    """Of the trials with the lowest loss, and the best of each family."""
    complete = [trial for trial in trials if trial.state == "complete"]
    if len(complete) < 2:
        return None
    complete.sort(key=lambda trial: trial.metrics["log_loss"])
    leaders = {trial.candidate.family: trial for trial in reversed(complete)}
    pool = {trial.number: trial.probability for trial in (*complete[:POOL], *leaders.values())}

    picks = _greedy_picks(pool, problem.validation)
    shares = {number: count / picks.total() for number, count in picks.items()}
    margin = logit(np.sum([share * pool[number] for number, share in shares.items()], axis=0))
    members = ", ".join(f"{shares[trial.number]:.2f} {trial.name}" for trial in complete if trial.number in shares)
    assessment = assess(margin, problem.validation, problem.objective)
    return Trial(len(trials), Candidate("blend", {"members": members}), "complete", assessment, margin, shares=shares)


def _greedy_picks(pool: dict[int, np.ndarray], truth: Truth) -> Counter[int]:
    """Pick, again and again, the trial that lowers the loss of the average most. Gives the picks at the lowest loss."""
    picks: Counter[int] = Counter()
    total = np.zeros(len(truth))
    best, lowest = picks, np.inf
    for count in range(1, PICKS + 1):
        losses = {}
        for number in pool if len(picks) < MAX_MEMBERS else picks:
            handicap = 1 if number in picks else 1 + MIN_GAIN
            losses[number] = handicap * log_loss((total + pool[number]) / count, truth)
        pick = min(losses, key=losses.__getitem__)
        picks = picks + Counter([pick])
        total += pool[pick]
        if losses[pick] < lowest:
            best, lowest = picks, losses[pick]
    return best
