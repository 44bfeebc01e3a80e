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
    """Every trial in order, and the blend last. Those that are `done` already are not run or reported again."""
    earlier = {trial.number: trial for trial in done}
    trials: list[Trial] = []
    with start_workers(problem, settings.search) as submit:
        deadline = time.monotonic() + (settings.search.timeout or math.inf)
        schedule = Schedule(settings, Proposer(settings, problem.families, ranked_by), submit, earlier)
        schedule.advance(trials)
        with watch as report:
            while schedule.running:
                stop_if_asked()
                if trial := schedule.next_result(WAIT_SECONDS):
                    trials.append(trial)
                    schedule.advance(trials)
                    if trial.number not in earlier:
                        report(trial)
                if time.monotonic() > deadline and _may_end(trials, done):
                    break
            if len(trials) in earlier:  # the blend of a search that had ended
                trials.append(earlier[len(trials)])
            elif settings.search.blend and (blended := blend(problem, trials)):
                trials.append(blended)
                report(blended)
    return trials


def _may_end(trials: list[Trial], done: Sequence[Trial]) -> bool:
    has_all_earlier = all(each.number < len(trials) or each.is_blend for each in done)
    return has_all_earlier and any(each.state == "complete" for each in trials)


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
    earlier: dict[int, Trial]  # of a resumed run, by their numbers
    running: deque[Pending] = field(default_factory=deque)
    asked: int = 0
    told: int = 0

    def advance(self, finished: list[Trial]) -> None:
        """Start every trial that can be proposed from the `finished` ones."""
        starts = starting_points(self.proposer.families)
        for number in range(self.asked, self.settings.trials):
            is_start = number < len(starts)
            needed = 0 if is_start else max(0, number - lag(number) + 1)
            if needed > len(finished):
                return
            for trial in finished[self.told : needed]:
                self.proposer.tell(trial)
            self.told, self.asked = needed, number + 1
            if done := self.earlier.get(number):
                self.proposer.ask(number, done.candidate)
                self.running.append(_ended(done))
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


def _ended(trial: Trial) -> Pending:
    return lambda seconds: trial
