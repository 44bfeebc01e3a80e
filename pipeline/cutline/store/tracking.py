"""A training run while its search goes on: its start, and each trial as it comes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from cutline.caller import progress
from cutline.data.preparation import Prepared
from cutline.errors import InputError, Refused
from cutline.fit import pose
from cutline.interrupts import on_interrupt_say
from cutline.report import trials
from cutline.report.curves import CurvePlots
from cutline.report.verbs.train import to_resume
from cutline.search.trial import Trial
from cutline.search.winner import ranking_metric
from cutline.settings import Settings
from cutline.store.connection import Store
from cutline.store.lease import lease
from cutline.store.opening import command, open_run
from cutline.store.rehearsal import rehearse
from cutline.store.run_settings import log_settings, save_settings
from cutline.store.runs import LABELS, Run, labels_tag, recording
from cutline.store.trials import log_trial


@contextmanager
def training_run(store: Store, resumed: Run | None, settings: Settings, prepared: Prepared) -> Iterator[Run]:
    """The run, holding all that it takes to resume it. From then on, a failure says how."""
    run = resumed or open_run(store, f"train {settings.model_name}", settings.experiment)
    with recording(run, "train"), nullcontext() if resumed else lease(run):
        run.log(tags={"data_hash": prepared.digest, LABELS: labels_tag(prepared.labels)})
        save_settings(run, settings)
        rehearse(run, settings.model_name)
        advice = to_resume(command(store, "train", resume=run.id))
        on_interrupt_say(advice)
        try:
            log_settings(run, settings)
            yield run
        except BaseException as error:
            if not isinstance(error, Refused | InputError):
                error.add_note(advice)
            raise


@contextmanager
def logging_trials(
    begin: Callable[[], Run], settings: Settings, prepared: Prepared, done: list[Trial]
) -> Iterator[Callable[[Trial], None]]:
    """Watches a search. `begin` is called only on entering, so the first trials run while a new store is made."""
    run, objective = begin(), settings.objective
    ranked_by = ranking_metric(settings.search.rank_by, prepared.truth.base_rate)
    curves = CurvePlots(objective, pose(prepared, settings).validation.base_rate)
    scores = [trial.metrics[ranked_by] for trial in done if trial.can_win]

    def log(trial: Trial) -> None:
        plots = {}
        if trial.assessment:
            plots = curves.draw(trials.plot_title(trial, settings.weight), trial.assessed.curve, trial.metrics)
        fixed = {} if trial.is_blend else settings.families[trial.candidate.family].fixed
        log_trial(run, trial, trials.run_name(trial, objective, ranked_by), fixed, plots, settings.weight)

        series = {}
        if trial.can_win:
            scores.append(trial.metrics[ranked_by])
            series[f"search_{ranked_by}"] = scores[-1]
        if scores:
            series[f"search_best_{ranked_by}"] = max(scores)
            run.log(metrics=series, step=trial.number + 1)
            bar.set_postfix_str(trials.best_so_far(max(scores), objective, ranked_by), refresh=False)
        bar.update(0 if trial.is_blend else 1)

    with progress("Searching", "trial", settings.trials, min(len(done), settings.trials)) as bar:
        yield log
