"""What every family of models is: it fits folds, refits, and refuses what would not work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cutline.families.fold_steps import fold_steps
from cutline.families.problem import Candidate, Problem
from cutline.features import ENCODERS, STEPS
from cutline.runtime.learners import Learner
from cutline.runtime.steps import Sample, Step

Params = dict[str, Any]


class Fit(NamedTuple):
    learner: Learner
    unconverged: str | None = None  # the parameter to raise


class Stage(NamedTuple):
    """Out-of-fold margins, fold after fold."""

    margin: np.ndarray
    unconverged: str | None = None
    rounds: int = 0  # for a family that finds its own length


@dataclass(frozen=True)
class Family:
    """A subclass needs `fit` alone."""

    estimator: str  # the name that the settings call it by

    needs: ClassVar[tuple[type[Step], ...]] = ()  # the steps that its model cannot do without
    offers: ClassVar[tuple[str, ...]] = ()  # the options of those steps that users may set

    def fit(self, problem: Problem, candidate: Candidate, fold: int | None) -> Fit:
        """The model of one fold, or of all rows."""
        raise NotImplementedError

    def stages(self, problem: Problem, candidate: Candidate) -> Iterator[Stage]:
        """The first fold and then, unless the trial is pruned, all folds."""
        margins, unconverged = [], None
        for fold in range(len(problem.folds)):
            problem.check_running()
            fit = self.fit(problem, candidate, fold)
            margins.append(fit.learner.margin(problem.scored_matrix(fold)))
            unconverged = unconverged or fit.unconverged
            if fold == 0:
                yield Stage(margins[0], unconverged)
        yield Stage(np.concatenate(margins), unconverged)

    def refit(self, problem: Problem, candidate: Candidate, rounds: int) -> Learner:
        """The model that is served. `rounds` are those of the last stage."""
        return self.fit(problem, candidate, None).learner

    def ignored(self, params: Params) -> dict[str, str]:
        """A sentence for each of these parameters that the model would take and then ignore."""
        return {}

    def unfit_to_ship(self, params: Params, weighted: bool) -> str | None:
        """Why its models could not be fitted, saved or served."""
        return None

    # For subclasses to build on

    def sample(self, problem: Problem, candidate: Candidate, fold: int | None) -> Sample:
        """The rows to fit on, after the steps."""
        return problem.training_sample(fold, problem.keep_rates(candidate), self.steps(problem, candidate, fold))

    def steps(self, problem: Problem, candidate: Candidate, fold: int | None) -> tuple[Step, ...]:
        params = problem.params(candidate)
        of_steps = {name: params[name] for name in self.step_parameters if name in params}
        return fold_steps(problem, self.step_kinds(params), of_steps, fold)

    def step_kinds(self, params: Params) -> list[type[Step]]:
        return [kind for kind in STEPS if kind in self.needs or (kind.switch and params.get(kind.switch))]

    @property
    def step_parameters(self) -> list[str]:
        of_steps = [name for kind in STEPS if kind.switch for name in (kind.switch, *kind.options)]
        return [*self.offers, *of_steps, *(kind.switch for kind in ENCODERS)]

    def model_params(self, params: Params) -> Params:
        """Without those of the steps."""
        return {name: value for name, value in params.items() if name not in self.step_parameters}
