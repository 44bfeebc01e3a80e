"""Fitting feature steps inside a fold, once for all the trials that ask for them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from cutline.families.problem import Problem
from cutline.runtime.steps import Sample, Step, apply_steps, features_after


def fold_steps(
    problem: Problem, kinds: Sequence[type[Step]], params: Mapping[str, Any], fold: int | None
) -> tuple[Step, ...]:
    """Each step is fitted on what the steps before it give."""
    steps: tuple[Step, ...] = ()
    for place, kind in enumerate(kinds):
        depends_on_fold = problem.encoders or any(each.reads_labels for each in kinds[: place + 1])
        key = (kind, fold if depends_on_fold else "every fold", steps_key(kinds[:place], params))
        fitted = problem.shared(key, partial(_fit, problem, kind, steps, fold))
        steps += (fitted.tuned(params, problem.seed),)
    return steps


def steps_key(kinds: Sequence[type[Step]], params: Mapping[str, Any]) -> str:
    """Equal for two trials whose steps give the same matrix in a fold."""
    return repr([(kind, [params.get(name) for name in (kind.switch, *kind.options) if name]) for kind in kinds])


def _fit(problem: Problem, kind: type[Step], before: tuple[Step, ...], fold: int | None) -> Step:
    if not kind.reads_labels:
        # What an encoder makes differs from fold to fold.
        rows = problem.matrix(fold, problem.training_rows(fold)) if problem.encoders else problem.inputs.matrix
        matrix = apply_steps(before, rows)
        return kind.fit(Sample(matrix, features_after(before, problem.features), problem.seed))
    negatives, positives = np.bincount(problem.truth.positive)
    rates = (kind.rows_per_class / negatives, kind.rows_per_class / positives)
    return kind.fit(problem.training_sample(fold, rates, before))
