"""After the search: choose the winner, refit it, score it once on the test rows, and register it."""

from dataclasses import dataclass, replace
from itertools import groupby

import pandas as pd

from cutline.config import Settings
from cutline.decision.counts import Scores
from cutline.errors import CutlineError, Refused, listing
from cutline.modeling.importance import column_importance, parameter_importance
from cutline.modeling.trial import Trial
from cutline.modeling.winner import choose, eligible, refit
from cutline.report import words
from cutline.report.charts import search_plots
from cutline.report.leaderboard import leaderboard, rank
from cutline.report.page import SearchStory, Subject
from cutline.report.verdict import judge
from cutline.search.workers import thread_pool
from cutline.store.address import trials_page
from cutline.store.evidence import Evidence
from cutline.store.runs import Run
from cutline.store.trials import mark_winner
from cutline.workflows.caller import caller
from cutline.workflows.preparing import Prepared
from cutline.workflows.publishing import describe, in_markdown, in_text, links, publish, ui_hint
from cutline.workflows.result import OutOfReach, VersionResult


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
    board = leaderboard(ranked, choice.winner if choice else None)
    run.write({"leaderboard.csv": board.to_csv(index=False).encode()})
    pages = {"Ranked trials": trials_page(run.experiment_id, run.id, ranked_by)}
    if choice is None:
        raise _no_winner(run, settings, prepared, trials, pages)

    winner, contenders = choice.winner, eligible(ranked)
    with thread_pool(settings.search.jobs) as pool:
        model = refit(problem, winner, trials, (prepared.columns, prepared.labels), pool.map)
        importance = pool.submit(column_importance, model, problem.matrix, problem.truth.positive)
        scoring = pool.submit(model.probability, prepared.test.features)
        plots = search_plots(contenders, winner, objective)
        test, validation = Scores(scoring.result(), prepared.test.truth), Scores(winner.probability, problem.validation)
        verdict, strongest = judge(objective, model.threshold, test, validation), importance.result()

    searched = sum(not trial.shares for trial in trials)
    notes = list(prepared.notes)
    notes += [f"search.timeout ended the search after {searched} trials."] if searched < settings.trials else []
    findings = prepared.warnings + words.search_doubts(trials, choice, verdict, strongest)
    warnings = findings + words.doubts(verdict)
    subject = Subject(settings.model_name, settings.roles.target, model.labels, model.columns, notes, findings)
    story = SearchStory(choice, contenders, len(trials), strongest, parameter_importance(trials))
    evidence = Evidence(validation, test, prepared.hashes, prepared.repeats, prepared.test.fingerprint())
    said = words.winner(choice, objective)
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
        f"**Leaders, by {words.score_name(objective, ranked_by)}**",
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
    by_kind = groupby(sorted(prepared.columns, key=lambda column: column.kind), lambda column: column.kind)
    return [f"Read as {kind}: {listing((column.name for column in columns), 20)}." for kind, columns in by_kind]


def _no_winner(
    run: Run, settings: Settings, prepared: Prepared, trials: list[Trial], pages: dict[str, str]
) -> Exception:
    complete = [trial.assessed.cutoff for trial in trials if trial.state == "complete"]
    if not complete:
        return CutlineError(f"Every trial failed. The first was {trials[0].name}: {trials[0].reason}")
    reachable = max(cutoff.reachable or 0 for cutoff in complete)
    said = words.out_of_reach(settings.objective, reachable)
    run.log(metrics={"reachable_floor": reachable})
    describe(run, [words.markdown(said)], pages)
    shown = links(run.store, pages)
    result = OutOfReach(
        run_id=run.id, reachable=reachable, summary=prepared.notes, warnings=prepared.warnings, links=shown
    )
    return Refused(said, result)
