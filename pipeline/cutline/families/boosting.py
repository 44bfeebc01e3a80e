"""Boosted trees, which grow in all folds in step and stop on their pooled loss."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import xgboost

from cutline.decision.counts import Truth
from cutline.families.family import Params, Stage
from cutline.families.problem import Candidate, Problem
from cutline.families.trees import OF_LOOPS, Trees, scored_rows
from cutline.runtime.learners import Boosted, Learner
from cutline.runtime.odds import expit

# The loss is looked at every STRIDE rounds. Boosting stops after PATIENCE rounds that lower it by less than MIN_GAIN.
STRIDE, PATIENCE, MIN_GAIN = 10, 20, 5e-4
# The final model of a small table learns this many times more slowly than its trial, which steadies it.
SLOWER, SMALL = 3, 50_000
STOPPING = "Boosting stops when the validation log loss does, and max_rounds limits it."


@dataclass
class FoldBooster:
    """One fold's booster, which remembers its validation margins at every stride."""

    problem: Problem
    booster: xgboost.Booster
    fit: xgboost.DMatrix
    score: xgboost.DMatrix
    truth: Truth
    offset: float  # undoes the thinning of the training rows
    max_rounds: int
    losses: list[float] = field(default_factory=list)
    margins: list[np.ndarray] = field(default_factory=list)

    def rounds(self, stride: int) -> int:
        return min(STRIDE * (stride + 1), self.max_rounds)

    def loss(self, stride: int) -> float:
        while len(self.losses) <= stride:
            self._grow(len(self.losses))
        return self.losses[stride]

    def _grow(self, stride: int) -> None:
        for number in range(STRIDE * stride, self.rounds(stride)):
            self.problem.check_running()
            self.booster.update(self.fit, number)
        margin = self.booster.predict(self.score, output_margin=True, validate_features=False)
        rightness = np.where(self.truth.positive, 1, -1) * (margin + self.offset)
        self.losses.append(float(-np.log(expit(rightness)) @ self.truth.weights))
        self.margins.append(margin)


class Boosting(Trees):
    defaults: ClassVar[Params] = {"learning_rate": 0.1, "max_rounds": 1000}
    size = "max_rounds"
    instead: ClassVar[dict[str, str]] = dict.fromkeys(("n_estimators", *OF_LOOPS), STOPPING)

    def stages(self, problem: Problem, candidate: Candidate) -> Iterator[Stage]:
        first = self._start(problem, candidate, 0)
        yield _best_stage([first])
        others = [self._start(problem, candidate, fold) for fold in range(1, len(problem.folds))]
        yield _best_stage([first, *others])

    def refit(self, problem: Problem, candidate: Candidate, rounds: int) -> Learner:
        slower = SLOWER if len(problem.truth) <= SMALL else 1
        params = self.booster_params(problem, candidate)
        del params["max_rounds"]
        params["learning_rate"] /= slower
        rows = self.binned(problem, candidate, None)
        booster = xgboost.Booster(params, [rows])
        for number in range(rounds * slower):
            problem.check_running()
            booster.update(rows, number)
        return Boosted(booster.reset(), self.steps(problem, candidate, None))

    def _start(self, problem: Problem, candidate: Candidate, fold: int) -> FoldBooster:
        params = self.booster_params(problem, candidate)
        max_rounds = params.pop("max_rounds")
        steps = self.steps(problem, candidate, fold)
        fit = self.binned(problem, candidate, fold)
        key = ("scored", fold, self.matrix_key(problem, candidate))
        score = problem.shared(key, lambda: scored_rows(problem, fold, steps))
        truth = problem.truth[problem.folds[fold][1]]
        offset = np.log(np.divide(*problem.keep_rates(candidate)))
        return FoldBooster(problem, xgboost.Booster(params, [fit, score]), fit, score, truth, offset, max_rounds)


def _best_stage(boosters: list[FoldBooster]) -> Stage:
    max_rounds = boosters[0].max_rounds
    best, lowest = 0, np.inf
    for stride in range(math.ceil(max_rounds / STRIDE)):
        loss = sum(booster.loss(stride) for booster in boosters)
        if loss < lowest * (1 - MIN_GAIN):
            best, lowest = stride, loss
        elif (stride - best) * STRIDE >= PATIENCE:
            break
    margin = np.concatenate([booster.margins[best] for booster in boosters])
    rounds = boosters[0].rounds(best)
    return Stage(margin, "max_rounds" if rounds == max_rounds else None, rounds)
