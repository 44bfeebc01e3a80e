"""After the search: choose the winner, refit it, score it once on the test rows, and register it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pandas as pd

from cutline.config import Settings
from cutline.data.profiling import with_reliance
from cutline.decision.counts import Scores
from cutline.decision.objectives import Floor
from cutline.errors import CutlineError, Refused, listing
from cutline.modeling.importance import column_importance, parameter_importance
from cutline.modeling.trial import Trial
from cutline.modeling.winner import choose, eligible, refit
from cutline.report import words
from cutline.report.charts import search_plots
from cutline.report.leaderboard import leaderboard, rank
from cutline.report.page import SearchStory, Subject
from cutline.runtime.model import Model
from cutline.runtime.odds import calibrate
from cutline.search.workers import thread_pool
from cutline.store.address import trials_page
from cutline.store.evidence import Evidence
from cutline.store.runs import Run
from cutline.store.trials import mark_winner
from cutline.workflows.caller import caller
from cutline.workflows.preparing import Prepared
from cutline.workflows.publishing import describe, in_markdown, in_text, links, publish, settle, ui_hint, weight_tag
from cutline.workflows.result import OutOfReach, VersionResult

# The final model scores the validation rows again, to check its threshold. Past this many, only for a floor or budget.
RESCORED_ROWS = 50_000


@dataclass(frozen=True, repr=False, kw_only=True)
class Trained(VersionResult):
    """`metrics` are the parent run's, and `features` gives each column's type."""

    run_id: str
    rows: int
    positives: int
    features: dict[str, str]
    metrics: dict[str, float]
    winner: str
    leaderboard: pd.DataFrame


def deliver(
    run: Run, settings: Settings, prepared: Prepared, trials: list[Trial], children: list[str], ranked_by: str
) -> Trained:
    problem, objective = replace(prepared.problem), settings.objective  # the search has closed its own
    choice, ranked = choose(problem, trials, ranked_by), rank(trials, ranked_by)
    board = leaderboard(ranked, choice.winner if choice else None).assign(**weight_tag(settings.weight))
    run.write({"leaderboard.csv": board.to_csv(index=False).encode()})
    pages = {"Ranked trials": trials_page(run.experiment_id, run.id, ranked_by)}
    shown = links(run.store, pages)
    found = OutOfReach(run_id=run.id, reachable=0, summary=prepared.notes, warnings=prepared.warnings, links=shown)
    if choice is None:
        with _explaining_refusal(run, settings, pages):
            raise _no_winner(settings, trials, found)

    winner, contenders = choice.winner, eligible(ranked)
    with thread_pool(settings.search.jobs) as pool:
        model = refit(problem, winner, trials, (prepared.columns, prepared.labels), pool.map)
        importance = pool.submit(column_importance, model, problem.matrix, problem.truth.positive)
        scoring = pool.submit(gather_evidence, prepared, winner, model)
        plots = search_plots(contenders, winner, objective, bool(settings.weight))
        evidence = scoring.result()
        with _explaining_refusal(run, settings, pages):
            verdict, moved = settle(settings, model.threshold, evidence, found)
        strongest = importance.result()
    profile = with_reliance(prepared.profile, model.columns, strongest)
    model = replace(model, threshold=verdict.threshold, profile=profile)

    searched = sum(not trial.shares for trial in trials)
    notes = prepared.notes + moved
    notes += [f"search.timeout ended the search after {searched} trials."] if searched < settings.trials else []
    findings = prepared.warnings + words.search_doubts(trials, choice, verdict, strongest)
    warnings = findings + words.doubts(verdict)
    target = settings.roles.target
    subject = Subject(settings.model_name, target, model.labels, model.columns, notes, findings, prepared.leaks)
    story = SearchStory(choice, contenders, len(trials), strongest, parameter_importance(trials))
    said = words.winner(choice, objective, settings.weight)
    mark_winner(run, children[winner.number])
    tags = {"trials": searched, "winner": winner.name}
    version, own = publish(run, settings, model, evidence, verdict, subject, words.markdown(said), tags, (story, plots))

    run.log(metrics={f"validation_{name}": value for name, value in winner.metrics.items() if name != "threshold"})
    run.log(tags={"model": version.ref, "winning_trial": winner.name, "trials": searched})
    pages |= own
    board_lines = words.bullets(words.trial_title(each, ranked_by) for each in contenders[:5])
    parts = [
        words.markdown(said),
        *in_markdown(verdict, warnings),
        f"**Leaders, by {'weighted ' * bool(settings.weight)}{words.score_name(objective, ranked_by)}**",
        board_lines,
        "**Data**",
    ]
    describe(run, [*parts, words.bullets(notes)], pages | {"All trials": trials_page(run.experiment_id, run.id, None)})
    size = f"Read {prepared.rows:,} rows with {prepared.positives:,} positives."
    registered = f"Registered models:/{version.ref} with the alias challenger."
    return Trained(
        run_id=run.id,
        model=version.name,
        version=version.number,
        threshold=model.threshold,
        rows=prepared.rows,
        positives=prepared.positives,
        features={column.name: column.kind for column in model.columns},
        metrics=dict(sorted(run.fetch().data.metrics.items())),
        winner=winner.name,
        leaderboard=board,
        summary=[size, *notes, *_types(prepared), "", said, *in_text(verdict), "", registered, *ui_hint(run.store)],
        warnings=warnings,
        links=links(run.store, pages),
        next=caller().command("promote", model=version.ref),
    )


def _types(prepared: Prepared) -> list[str]:
    by_kind: dict[str, list[str]] = {}
    for column in prepared.columns:
        by_kind.setdefault("duration or time of day" if column.holds_spans else column.kind, []).append(column.name)
    return [f"Read as {kind}: {listing(names, 20)}." for kind, names in sorted(by_kind.items())]


def gather_evidence(prepared: Prepared, winner: Trial, model: Model) -> Evidence:
    problem, tested, refitted = prepared.problem, prepared.test, None
    if problem.objective.is_constrained or len(problem.scored) <= RESCORED_ROWS:
        refitted = calibrate(model.margin(problem.matrix), model.calibration)[problem.scored]
    validation = Scores(winner.probability, problem.validation)
    test = Scores(model.probability(tested.features), tested.truth)
    return Evidence(validation, test, prepared.seen, prepared.repeats, tested.fingerprint(), refitted)


def _no_winner(settings: Settings, trials: list[Trial], found: OutOfReach) -> Exception:
    complete = [trial.assessed.cutoff for trial in trials if trial.state == "complete"]
    if not complete:
        return CutlineError(f"Every trial failed. The first was {trials[0].name}: {trials[0].reason}")
    reachable = max(cutoff.reachable or 0 for cutoff in complete)
    return Refused(words.out_of_reach(settings.objective, reachable), replace(found, reachable=reachable))


@contextmanager
def _explaining_refusal(run: Run, settings: Settings, pages: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        name = "reachable_floor" if isinstance(settings.objective, Floor) else "reachable_rate"
        run.log(metrics={name: refusal.result.reachable})
        describe(run, [words.markdown(str(refusal))], pages)
        raise
