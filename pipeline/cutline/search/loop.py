"""The search: ask, run, and tell in trial order."""

import time
from collections.abc import Iterator

from cutline.config import Settings
from cutline.modeling.blend import blend
from cutline.modeling.problem import Problem
from cutline.modeling.trial import Trial, bar_for
from cutline.search.proposals import Proposer
from cutline.search.workers import Pending, Workers


def lag(number: int) -> int:
    """How many trials may run at once. One more result matters less as a search grows."""
    return max(5, number // 5)


class SearchLoop:
    """Iterating gives each new trial in order, and the blend last. The first trials start at once.

    Trial `n` is proposed from the results of exactly the trials up to `n - lag(n)`, however fast the later
    ones finish. That lets several run at once, and makes the outcome independent of timing and of the workers.
    """

    def __init__(self, problem: Problem, settings: Settings, ranked_by: str, workers: Workers, done: list[Trial]):
        self.problem, self.settings, self.workers, self.trials = problem, settings, workers, list(done)
        self.proposer = Proposer(settings, ranked_by)
        self.deadline = time.monotonic() + (settings.search.timeout or float("inf"))
        self.pending: dict[int, Pending] = {}
        self.told = 0
        self._fill()

    def __iter__(self) -> Iterator[Trial]:
        while self.pending:
            trial = self.pending[len(self.trials)](0.5)
            if trial:
                del self.pending[trial.number]
                self.trials.append(trial)
                self._fill()
                yield trial
            if time.monotonic() > self.deadline and any(each.state == "complete" for each in self.trials):
                break
        unblended = self.settings.search.blend and not self.trials[-1].shares
        if unblended and (last := blend(self.problem, self.trials, len(self.trials))):
            self.trials.append(last)
            yield last

    def _fill(self) -> None:
        for number in range(len(self.trials) + len(self.pending), self.settings.trials):
            starting = number < len(self.proposer.starts)
            known = 0 if starting else max(0, number - lag(number) + 1)
            if known > len(self.trials):
                return
            for trial in self.trials[self.told : known]:
                self.proposer.tell(trial)
            self.told = known
            candidate = self.proposer.ask(number)
            bar = bar_for(candidate.family, self.trials[:known]) if self.settings.search.prune else None
            self.pending[number] = self.workers.submit(number, candidate, bar)
