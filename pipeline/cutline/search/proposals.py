"""What to try next: the families' starting points, and then Optuna's TPE."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from cutline.families.problem import Candidate
from cutline.search.trial import Trial
from cutline.settings import FamilySettings, Range, Settings

Space = Range | list[Any]


def starting_points(families: Mapping[str, FamilySettings]) -> list[Candidate]:
    """The families take turns. Each has at least one, and the parameters that a start leaves open are drawn."""
    own = [[Candidate(name, start) for start in family.starts or [{}]] for name, family in families.items()]
    return [start for turn in zip_longest(*own) for start in turn if start]


def with_switches(family: FamilySettings, switches: list[str]) -> FamilySettings:
    """The search turns these on and off, unless the settings say. The second start has them off, and the others on."""
    free = [name for name in switches if name not in family.fixed and name not in family.space]
    if not free:
        return family
    starts = [dict.fromkeys(free, place != 1) | start for place, start in enumerate(family.starts or [{}])]
    space = family.space | {name: [True, False] for name in free}
    return family.model_copy(update={"space": space, "starts": tuple(starts)})


class Proposer:
    """A proposal depends only on the seed, its number and the trials told so far, so a resumed search repeats it."""

    def __init__(self, settings: Settings, families: Mapping[str, FamilySettings], ranked_by: str) -> None:
        self.families = families
        self.settings = settings
        self.ranked_by = ranked_by
        self.study = optuna.create_study(direction="maximize")
        self.untold: dict[int, optuna.Trial] = {}

    def ask(self, number: int, known: Candidate | None) -> Candidate:
        """What is `known` already, of a starting point or of a trial that a resumed run has done, is not drawn."""
        families, ratio = self.families, self.settings.search.undersample
        seed = int(np.random.SeedSequence([self.settings.seed, number]).generate_state(1)[0])
        self.study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=3, group=True, constant_liar=False)
        if known:
            self.study.enqueue_trial(self._as_optuna_params(known))
        trial = self.untold[number] = self.study.ask()

        family = str(trial.suggest_categorical("family", list(families)))
        params = {name: _suggest(trial, f"{family}.{name}", space) for name, space in families[family].space.items()}
        undersample = _suggest(trial, "undersample", ratio) if isinstance(ratio, Range) else ratio
        return Candidate(family, params, undersample)

    def tell(self, result: Trial) -> None:
        trial = self.untold.pop(result.number)
        if result.state == "complete":
            self.study.tell(trial, result.metrics[self.ranked_by])
        elif result.state == "pruned":
            trial.report(result.metrics[self.ranked_by], step=0)
            self.study.tell(trial, state=TrialState.PRUNED)
        else:
            self.study.tell(trial, state=TrialState.FAIL)

    def _as_optuna_params(self, known: Candidate) -> dict[str, Any]:
        params: dict[str, Any] = {"family": known.family}
        for name, space in self.families[known.family].space.items():
            if name in known.params and _is_within(value := known.params[name], space):
                params[f"{known.family}.{name}"] = space.index(value) if isinstance(space, list) else value
        if known.undersample is not None:
            params["undersample"] = known.undersample
        return params


def _suggest(trial: optuna.Trial, name: str, space: Space) -> Any:
    if isinstance(space, list):  # by position, since a choice may be a list or a mapping
        return space[trial.suggest_categorical(name, range(len(space)))]
    if isinstance(space.low, int) and isinstance(space.high, int):
        return trial.suggest_int(name, space.low, space.high, log=space.log)
    return trial.suggest_float(name, space.low, space.high, log=space.log)


def _is_within(value: Any, space: Space) -> bool:
    if isinstance(space, list):
        return value in space
    is_whole = isinstance(space.low, int) and isinstance(space.high, int)
    return isinstance(value, int if is_whole else int | float) and space.low <= value <= space.high
