"""The search: ask, run, and tell in trial order."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from cutline.families.problem import Problem
from cutline.interrupts import stop_if_asked
from cutline.search.blend import blend
from cutline.search.proposals import Proposer, starting_points
from cutline.search.trial import Trial, bar_for
from cutline.search.workers import Pending, Submit, start_workers
from cutline.settings import Settings

# Entered once the first trials are under way. What it gives is called with each new trial, in order.
Watch = AbstractContextManager[Callable[[Trial], None]]
WAIT_SECONDS = 0.2


def search(problem: Problem, settings: Settings, ranked_by: str, done: Sequence[Trial], watch: Watch) -> list[Trial]:
    """The trials that are `done` already, the new ones, and the blend."""
    with start_workers(problem, settings.search) as submit:
        deadline = time.monotonic() + (settings.search.timeout or math.inf)
        trials = list(done)
        schedule = Schedule(settings, Proposer(settings, ranked_by), submit)
        schedule.advance(trials)
        with watch as report:
            while schedule.running:
                stop_if_asked()
                if trial := schedule.next_result(WAIT_SECONDS):
                    trials.append(trial)
                    schedule.advance(trials)
                    report(trial)
                if time.monotonic() > deadline and any(each.state == "complete" for each in trials):
                    break
            if settings.search.blend and not trials[-1].is_blend and (blended := blend(problem, trials)):
                trials.append(blended)
                report(blended)
    return trials


def lag(number: int) -> int:
    """How many trials may run at once. One more result matters less as a search grows."""
    return max(5, number // 5)


@dataclass
class Schedule:
    """Trial `n` is proposed from the results of exactly the trials up to `n - lag(n)`, however fast later ones finish.

    That lets several run at once, and makes the outcome independent of timing and of the workers.
    """

    settings: Settings
    proposer: Proposer
    submit: Submit
    running: deque[Pending] = field(default_factory=deque)
    asked: int = 0
    told: int = 0

    def advance(self, finished: list[Trial]) -> None:
        """Start every trial that can be proposed from the `finished` ones."""
        starts = starting_points(self.settings.searched)
        for number in range(self.asked, self.settings.trials):
            is_start = number < len(starts)
            needed = 0 if is_start else max(0, number - lag(number) + 1)
            if needed > len(finished):
                return
            for trial in finished[self.told : needed]:
                self.proposer.tell(trial)
            self.told, self.asked = needed, number + 1
            if number < len(finished):  # before the run was resumed
                self.proposer.ask(number, finished[number].candidate)
                continue
            candidate = self.proposer.ask(number, starts[number] if is_start else None)
            bar = bar_for(candidate.family, finished[:needed]) if self.settings.search.prune else None
            self.running.append(self.submit(number, candidate, bar))

    def next_result(self, seconds: float) -> Trial | None:
        """The oldest of the running trials, if it ends in time."""
        trial = self.running[0](seconds)
        if trial:
            self.running.popleft()
        return trial
