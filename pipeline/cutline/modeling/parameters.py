"""Refusing the parameters that a model would take and then ignore."""

import io
import re
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

import xgboost
from sklearn.linear_model import LogisticRegression

from cutline.errors import InputError, cause, suggestion
from cutline.modeling.families import Family, Range, build_estimator
from cutline.modeling.vetting import toy_table

# XGBoost takes either name, and silently drops one if it gets both. Cutline itself sets those in ALWAYS_SET.
ALIASES = {
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "alpha": "reg_alpha",
    "min_split_loss": "gamma",
    "random_state": "seed",
    "n_jobs": "nthread",
}
ALWAYS_SET = {
    "xgboost": {"learning_rate", "seed", "nthread"},
    "xgboost_forest": {"learning_rate", "seed", "nthread", "reg_lambda"},
}
ROUNDS = ("n_estimators", "num_boost_round", "num_round", "early_stopping_rounds", "eval_metric")
STOPPING = "Boosting stops when the validation log loss does, and max_rounds limits it."
INSTEAD = {
    "xgboost": dict.fromkeys(ROUNDS, STOPPING),
    "xgboost_forest": dict.fromkeys((*ROUNDS[1:], "max_rounds", "num_parallel_tree"), "n_estimators sets its size."),
}
OWN = {
    "xgboost": ("max_rounds", "paired"),
    "xgboost_forest": ("n_estimators", "paired"),
    "logistic": ("splines", "waves", "gamma"),
}
BY_COLUMN = ("monotone_constraints", "interaction_constraints")  # a toy table has other columns
# How XGBoost, LightGBM and scikit-learn say it. Each group holds the names.
COMPLAINTS = re.compile(
    r"Parameters: \{(.*?)\} are not used|Unknown parameter: (\w+)|(\w+)=\S+ will be ignored"
    r"|(\w+) parameter is only used|will ignore the (.*?) parameter|'(\w+)' has no effect"
)


def require_applied(name: str, family: Family) -> None:
    if found := _unreachable(family) or _ignored(family):
        raise InputError(f"families.{name}: {found}")


def _unreachable(family: Family) -> str | None:
    """What would not even get to the model."""
    if both := sorted(family.fixed.keys() & family.space.keys()):
        return f"{both[0]} is both fixed and in the space. Remove one."
    for key in (key for start in family.starts for key in start):
        if key not in family.space and key not in family.fixed:
            return f"starts sets {key}, which is not in the space. Add it there, or to fixed."
    searched = family.space.get("class_weight")
    for weights in [family.fixed.get("class_weight"), *(searched if isinstance(searched, list) else ())]:
        if isinstance(weights, dict) and weights.keys() - {"0", "1"}:
            return "the keys of class_weight are 0 for the negative label and 1 for the positive one."
    return None


def _ignored(family: Family) -> str | None:
    """Each choice is tried, since a parameter may apply under only one of them."""
    ends = {key: [each.low, each.high] if isinstance(each, Range) else each for key, each in family.space.items()}
    first = family.fixed | {key: values[0] for key, values in ends.items()}
    others = [first | {key: value} for key, values in ends.items() for value in values[1:]]
    found = _ignored_in(family.estimator, first)
    for params in others:
        if found:
            found = {key: found[key] for key in found.keys() & _ignored_in(family.estimator, params).keys()}
    return found[min(found)] if found else None


def _ignored_in(path: str, params: dict[str, Any]) -> dict[str, str]:
    """A sentence for each parameter that is to be refused."""
    given = {key: value for key, value in params.items() if key not in (*OWN.get(path, ()), "verbose", "verbosity")}
    if path in ALWAYS_SET:
        return _ignored_by_booster(path, given)
    if path == "logistic":
        if "gamma" in params and not params.get("waves"):
            return {"gamma": "gamma would be ignored without waves. Set waves, or remove it."}
        known = [*LogisticRegression().get_params(), *OWN[path]]
        if unknown := given.keys() - known:
            return {key: f"there is no parameter {key}. {suggestion(key, known)}" for key in unknown}
        path = "sklearn.linear_model.LogisticRegression"
    with suppress(Exception):  # a wrong value is for vetting, or for the trial, to report
        ignored = _complaints(lambda: build_estimator(path, given, 0).fit(*toy_table())) & given.keys()
        return {key: f"{path} would ignore {key}. Mend its name, or remove it." for key in ignored}
    return {}


def _ignored_by_booster(path: str, given: dict[str, Any]) -> dict[str, str]:
    found = {key: f"{key} would be ignored. {INSTEAD[path][key]}" for key in given.keys() & INSTEAD[path].keys()}
    for alias, name in ALIASES.items():
        if alias in given and name in {*given, *ALWAYS_SET[path]}:
            found[alias] = f"{alias} is another name for {name}, which is set too. Write {name} instead."
    tried = {key: value for key, value in given.items() if key not in (*found, *BY_COLUMN)}
    tried = {"objective": "binary:logistic", "nthread": 1} | tried | {"validate_parameters": True}
    try:
        with xgboost.config_context(verbosity=1):
            rows = xgboost.QuantileDMatrix(*toy_table(), max_bin=tried.get("max_bin"), nthread=1)
            unused = _complaints(lambda: xgboost.Booster(tried, [rows]).update(rows, 0)) & given.keys()
    except ValueError as error:
        return found or {"": f"XGBoost cannot be fitted with these parameters. {cause(error)}"}
    for key in unused:
        known = xgboost.XGBClassifier().get_xgb_params().keys() - {key, *INSTEAD[path], *ALIASES}
        found[key] = f"XGBoost would ignore {key}. {suggestion(key, sorted({*known, *OWN[path]}))}"
    return found


def _complaints(fit: Callable[[], object]) -> set[str]:
    """The parameters that a library says, in a warning or in print, that it does not use."""
    with warnings.catch_warnings(record=True, action="always") as heard, redirect_stdout(io.StringIO()) as printed:
        fit()
    said = "\n".join([printed.getvalue(), *(str(each.message) for each in heard or ())])
    return {name for groups in COMPLAINTS.findall(said) for name in re.findall(r"\w+", " ".join(groups))}
