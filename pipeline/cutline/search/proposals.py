"""What to try next: the families' starting points, and then Optuna's TPE."""

from itertools import zip_longest
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from cutline.config import Settings
from cutline.modeling.families import Candidate, Range
from cutline.modeling.trial import Trial

STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


def _distribution(space: Range | list[Any]) -> BaseDistribution:
    if isinstance(space, list):
        return CategoricalDistribution(range(len(space)))  # by position, since a choice may be a list or a mapping
    if isinstance(space.low, int) and isinstance(space.high, int):
        return IntDistribution(space.low, space.high, log=space.log)
    return FloatDistribution(space.low, space.high, log=space.log)


class Proposer:
    """A proposal depends only on the seed, its number and the trials told so far, so a resumed search repeats it."""

    def __init__(self, settings: Settings, ranked_by: str) -> None:
        self.settings, self.ranked_by, self.families = settings, ranked_by, settings.searched
        self.study = optuna.create_study(direction="maximize")
        turns = zip_longest(*([(name, each) for each in one.starts or [{}]] for name, one in self.families.items()))
        self.starts = [start for turn in turns for start in turn if start]

    def ask(self, number: int) -> Candidate:
        seed = int(np.random.SeedSequence([self.settings.seed, number]).generate_state(1)[0])
        self.study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=3, group=True, constant_liar=False)
        trial = self.study.ask()
        family, known = self.starts[number] if number < len(self.starts) else (None, {})
        family = family or str(trial.suggest_categorical("family", list(self.families)))

        def suggest(name: str, space: Range | list[Any]) -> Any:
            match _distribution(space):
                case IntDistribution() as whole:
                    return trial.suggest_int(name, whole.low, whole.high, log=whole.log)
                case FloatDistribution() as real:
                    return trial.suggest_float(name, real.low, real.high, log=real.log)
            assert isinstance(space, list)
            return space[trial.suggest_categorical(name, range(len(space)))]

        params = {
            name: known[name] if name in known and _within(known[name], space) else suggest(f"{family}.{name}", space)
            for name, space in self.families[family].space.items()
        }
        ratio = self.settings.search.undersample
        undersample = suggest("undersample", ratio) if isinstance(ratio, Range) else ratio
        # Results enter through `tell` alone, so that fresh and resumed trials take one path.
        self.study.tell(trial, state=TrialState.FAIL)
        return Candidate(family, params, undersample)

    def tell(self, trial: Trial) -> None:
        if trial.state == "failed":
            return
        candidate, value = trial.candidate, trial.metrics[self.ranked_by]
        drawn = {
            f"{candidate.family}.{name}": (candidate.params[name], space)
            for name, space in self.families[candidate.family].space.items()
        }
        if isinstance(self.settings.search.undersample, Range):
            drawn["undersample"] = (candidate.undersample, self.settings.search.undersample)
        params = {name: space.index(each) if isinstance(space, list) else each for name, (each, space) in drawn.items()}
        distributions = {name: _distribution(space) for name, (_, space) in drawn.items()}
        self.study.add_trial(
            optuna.trial.create_trial(
                state=STATES[trial.state],
                value=value,
                intermediate_values={0: value},
                params=params | {"family": candidate.family},
                distributions=distributions | {"family": CategoricalDistribution(list(self.families))},
            )
        )


def _within(value: Any, space: Range | list[Any]) -> bool:
    if isinstance(space, list):
        return value in space
    whole = isinstance(space.low, int) and isinstance(space.high, int)
    return isinstance(value, int if whole else int | float) and space.low <= value <= space.high
