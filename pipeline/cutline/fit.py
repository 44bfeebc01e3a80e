"""From a prepared dataset to a fitted, tested model: search, choose, refit, test. No store takes part."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace

from cutline.data.preparation import Prepared
from cutline.data.profiling import with_reliance
from cutline.data.scored_rows import ScoredRows
from cutline.decision.counts import Scores
from cutline.decision.performance import Performance, measure_performance
from cutline.decision.served import Served, carry_over
from cutline.families import family_of
from cutline.families.problem import Problem
from cutline.features import ENCODERS
from cutline.interrupts import stop_if_asked
from cutline.runtime.matrix import layout
from cutline.runtime.model import Member, Model
from cutline.runtime.odds import IDENTITY
from cutline.search.importance import column_importance
from cutline.search.loop import Watch, search
from cutline.search.proposals import with_switches
from cutline.search.trial import Trial
from cutline.search.winner import Ranking, choose, ranking_metric
from cutline.search.workers import thread_pool
from cutline.settings import Settings

# The final model scores the validation rows again, to check its rule. Past this many, only for a floor or budget.
RESCORED_ROWS = 50_000
UNWATCHED: Watch = nullcontext(lambda trial: None)


@dataclass(frozen=True)
class Fitted:
    ranking: Ranking
    model: Model
    scored: ScoredRows
    served: Served
    performance: Performance
    importance: dict[str, float]  # of each column, the strongest first


@dataclass(frozen=True)
class NoModel:
    """`reachable` is the nearest floor or budget that could be kept, or None if every trial failed."""

    ranking: Ranking
    reachable: float | None


def fit(
    prepared: Prepared, settings: Settings, done: Sequence[Trial] = (), watch: Watch = UNWATCHED
) -> Fitted | NoModel:
    """`done` are the trials of a search that is resumed, and `watch` hears of each new one."""
    ranked_by = ranking_metric(settings.search.rank_by, prepared.truth.base_rate)
    trials = search(pose(prepared, settings), settings, ranked_by, done, watch)

    problem = pose(prepared, settings)  # the search has closed its own
    ranking = choose(problem, trials, ranked_by)
    if ranking.winner is None:
        reachable = [trial.assessed.tuning.reachable or 0 for trial in trials if trial.state == "complete"]
        return NoModel(ranking, max(reachable, default=None))

    with thread_pool(settings.search.jobs) as pool:
        model = _refit(problem, ranking, prepared, pool)
        stop_if_asked()
        measuring = pool.submit(column_importance, model, problem.inputs, problem.truth.positive)
        scored = _score(problem, ranking.winner, model, prepared)
        stop_if_asked()
        served = carry_over(settings.objective, model.rule, scored.validation, scored.refitted, scored.counted)
        if served.reachable is not None:
            return NoModel(ranking, served.reachable)
        performance = measure_performance(
            settings.objective, served.rule, scored.counted, scored.validation, settings.weight, served.chosen_on
        )
        importance = measuring.result()
    profile = with_reliance(prepared.profile, model.columns, importance)
    return Fitted(ranking, replace(model, rule=served.rule, profile=profile), scored, served, performance, importance)


def pose(prepared: Prepared, settings: Settings) -> Problem:
    """What the search may know: all but the test rows."""
    switches = [kind.switch for kind in ENCODERS if kind.outputs(prepared.inputs)]
    return Problem(
        inputs=prepared.inputs,
        layout=layout(prepared.columns),
        truth=prepared.truth,
        time=prepared.time,
        folds=prepared.folds,
        objective=settings.objective,
        families={name: with_switches(family, switches) for name, family in settings.searched.items()},
        seed=settings.seed,
    )


def _refit(problem: Problem, ranking: Ranking, prepared: Prepared, pool: Executor) -> Model:
    """The winner, or each member of a winning blend, on all training rows."""
    winner = ranking.won
    shares = winner.shares or {winner.number: 1.0}

    def member(trial: Trial) -> Member:
        family = family_of(problem.families[trial.candidate.family].estimator)
        own = problem.for_candidate(trial.candidate)
        learner = family.refit(own, trial.candidate, trial.rounds)
        takes = tuple(kind.switch for kind in own.encoders)
        return Member(learner, trial.assessed.calibration, shares[trial.number], takes)

    members = tuple(pool.map(member, [trial for trial in ranking.trials if trial.number in shares]))
    calibration = winner.assessed.calibration if winner.is_blend else IDENTITY
    taken = {switch for each in members for switch in each.takes}
    encoders = tuple(problem.crossed(kind, None).encoder for kind in ENCODERS if kind.switch in taken)
    rule = winner.assessed.tuning.rule
    return Model(prepared.columns, members, calibration, rule, prepared.labels, encoders=encoders)


def _score(problem: Problem, winner: Trial, model: Model, prepared: Prepared) -> ScoredRows:
    refitted = None
    if problem.objective.is_constrained or len(problem.scored) <= RESCORED_ROWS:
        # An encoder knows its training rows by heart, so they keep the columns that the members were fitted on.
        encoded = {kind: problem.crossed(kind, None).columns for kind in map(type, model.encoders)}
        refitted = model.calibrated(model.margin(problem.inputs, encoded))[problem.scored]
    return ScoredRows(
        validation=Scores(winner.probability, problem.validation),
        test=Scores(model.probability(prepared.test.features), prepared.test.truth),
        seen=prepared.seen,
        repeats=prepared.repeats,
        fingerprint=prepared.test.fingerprint(),
        refitted=refitted,
    )
