"""The product's whole search and refit, without logging, for benchmarks and tests that run it many times."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from cutline.config import given, resolve
from cutline.decision.counts import Scores
from cutline.decision.served import carry_over
from cutline.modeling.trial import Trial
from cutline.modeling.winner import Choice, choose, refit
from cutline.runtime.model import Model
from cutline.search.loop import SearchLoop
from cutline.search.workers import start_workers, thread_pool
from cutline.workflows.delivering import gather_evidence
from cutline.workflows.preparing import prepare


@dataclass(frozen=True)
class Found:
    trials: list[Trial]
    choice: Choice
    model: Model
    validation: Scores
    test: Scores


def search(data: pd.DataFrame, test: pd.DataFrame | None, **overrides: Any) -> Found | None:
    """None when a floor or budget is out of reach. The target is the column `label`."""
    settings = resolve(given(None, {"target": "label", "positive": "1"} | overrides))
    prepared = prepare(settings, data, test)
    with start_workers(prepared.problem, settings.search) as workers:
        trials = list(SearchLoop(prepared.problem, settings, "objective", workers, []))
    problem = replace(prepared.problem)
    if not (choice := choose(problem, trials, "objective")):
        return None
    with thread_pool(settings.search.jobs) as pool:
        model = refit(problem, choice.winner, trials, (prepared.columns, prepared.labels), pool.map)
    evidence = gather_evidence(prepared, choice.winner, model)
    served = carry_over(settings.objective, model.threshold, evidence.validation, evidence.refitted, evidence.counted)
    if served.reachable is not None or served.smallest is not None:
        return None
    return Found(trials, choice, replace(model, threshold=served.threshold), evidence.validation, evidence.test)
