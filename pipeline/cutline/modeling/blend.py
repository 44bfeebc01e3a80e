"""The last trial: a greedy average of finished trials, which needs no training."""

from collections import Counter

import numpy as np

from cutline.decision.calibration import log_loss
from cutline.modeling.families import Candidate
from cutline.modeling.problem import Problem
from cutline.modeling.trial import Trial, assess
from cutline.runtime.odds import logit

PICKS, POOL, MAX_MEMBERS = 10, 16, 5
# A new member must lower the loss by this share to be worth fitting and serving.
MIN_GAIN = 2e-4


def blend(problem: Problem, trials: list[Trial], number: int) -> Trial | None:
    complete = sorted((each for each in trials if each.state == "complete"), key=lambda each: each.metrics["log_loss"])
    if len(complete) < 2:
        return None
    leaders = {trial.candidate.family: trial for trial in reversed(complete)}
    pool = {trial.number: trial.probability for trial in (*complete[:POOL], *leaders.values())}
    picks: Counter[int] = Counter()
    total, lowest, best = np.zeros(len(problem.validation)), np.inf, picks
    for count in range(1, PICKS + 1):
        losses = {
            each: log_loss((total + pool[each]) / count, problem.validation) * (1 if each in picks else 1 + MIN_GAIN)
            for each in (pool if len(picks) < MAX_MEMBERS else picks)
        }
        pick = min(losses, key=losses.__getitem__)
        picks, total = picks + Counter([pick]), total + pool[pick]
        if losses[pick] < lowest:
            lowest, best = losses[pick], picks
    shares = {each: count / best.total() for each, count in best.items()}
    margin = logit(np.sum([share * pool[each] for each, share in shares.items()], axis=0))
    members = ", ".join(f"{shares[trial.number]:.2f} {trial.name}" for trial in complete if trial.number in shares)
    assessment = assess(margin, problem.validation, problem.objective)
    return Trial(number, Candidate("blend", {"members": members}), "complete", assessment, margin, shares=shares)
