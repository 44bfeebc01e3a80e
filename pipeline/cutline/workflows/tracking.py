"""Logging each trial as it comes, with the search's progress."""

from cutline.modeling.winner import eligible
from cutline.report import words
from cutline.report.curves import CurvePlots
from cutline.search.loop import SearchLoop
from cutline.store.runs import Run
from cutline.store.trials import log_trial
from cutline.workflows.caller import progress


def track(run: Run, loop: SearchLoop, ranked_by: str, earlier: list[str]) -> list[str]:
    """Run the search to its end. Gives the id of every trial's run, in order."""
    problem, children, total = loop.problem, list(earlier), loop.settings.trials
    weight = loop.settings.weight
    plots = CurvePlots(problem.objective, problem.validation.base_rate)
    with progress("Searching", "trial", total, min(len(earlier), total)) as bar:
        for trial in loop:
            name = words.trial_title(trial, ranked_by)
            rows = "the first fold" if trial.state == "pruned" else "validation rows"
            rows += ", weighted" * bool(weight)
            drawn = trial.assessment and plots.draw(f"{trial.name}, on {rows}", trial.assessed.curve, trial.metrics)
            family = problem.families.get(trial.candidate.family)
            children.append(log_trial(run, trial, name, family.fixed if family else {}, drawn or {}, weight))
            if scores := [each.metrics[ranked_by] for each in eligible(loop.trials)]:
                series = {f"search_best_{ranked_by}": max(scores)}
                series |= {f"search_{ranked_by}": scores[-1]} if eligible([trial]) else {}
                run.log(metrics=series, step=trial.number + 1)
                bar.set_postfix_str(
                    f"best {words.score_name(problem.objective, ranked_by)} {words.number(max(scores))}", False
                )
            bar.update(not trial.shares)
    return children
