"""Reading what format 1 stored as format 2. The files themselves are never changed."""

import re
from ast import literal_eval
from typing import Any

import numpy as np

from cutline.runtime.cells import key

LEAK = re.compile(r"""(?:Column|Whether) ('.*'|".*") (?:is missing )?(?:nearly )?gives the target away""")


def upgrade_training(training: dict[str, Any], source: dict[str, Any] | None) -> dict[str, Any]:
    """`source` is the training of the version that this one was retuned from."""
    settings = training["settings"]
    named = [literal_eval(found[1]) for found in map(LEAK.match, training["findings"]) if found]
    leaks = [name for name in named if key(name) not in map(key, settings["keep"])]
    stated = source is not None and (source["stated"] or source["settings"]["objective"] != settings["objective"])
    return training | {"leaks": leaks, "stated": stated}


def upgrade_evidence(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Format 1 marked every test row that equals a training row. Where training rows match as often, it is chance."""
    sizes = np.unique(arrays["seen"], return_counts=True)[1]
    by_chance = arrays["repeats"].mean() <= 2 * sizes[sizes > 1].sum() / sizes.sum()
    return arrays | {"repeats": arrays["repeats"] & ~by_chance, "identifiers": np.array([], str)}
