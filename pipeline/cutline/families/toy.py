"""Trying a model on a toy table, to hear before the search what its library has to say."""

import io
import re
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout

import numpy as np
import xgboost

# How XGBoost, LightGBM and scikit-learn say that they do not use a parameter. Each group holds the names.
COMPLAINTS = re.compile(
    r"Parameters: \{(.*?)\} are not used|Unknown parameter: (\w+)|(\w+)=\S+ will be ignored"
    r"|(\w+) parameter is only used|will ignore the (.*?) parameter|'(\w+)' has no effect"
)
SILENCING = ("verbose", "verbosity")


def toy_table() -> tuple[np.ndarray, np.ndarray]:
    rows = np.random.default_rng(0).normal(size=(200, 4))
    return rows, (rows[:, 0] + np.sin(9 * rows[:, 1]) > 0).astype(int)


def said_to_be_unused(fit: Callable[[], object]) -> set[str]:
    """The parameters that a library says, in a warning or in print, that it does not use."""
    with (
        warnings.catch_warnings(record=True, action="always") as heard,
        redirect_stdout(io.StringIO()) as printed,
        xgboost.config_context(verbosity=1),  # an earlier fit may have silenced it
    ):
        fit()
    said = "\n".join([printed.getvalue(), *(str(each.message) for each in heard or ())])
    return {name for groups in COMPLAINTS.findall(said) for name in re.findall(r"\w+", " ".join(groups))}
