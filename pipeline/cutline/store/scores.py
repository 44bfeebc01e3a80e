"""The scored rows behind a version, as one file of its run."""

import json
from typing import Any

import numpy as np
import pandas as pd

from cutline.data.scored_rows import ScoredRows
from cutline.data.seen import Seen
from cutline.decision.counts import Scores, Truth
from cutline.store.migration import upgrade_scores
from cutline.store.runs import pack, unpack


def to_bytes(scored: ScoredRows) -> bytes:
    arrays = {
        "repeats": scored.repeats,
        "fingerprint": json.dumps(scored.fingerprint).encode(),
        "refitted": scored.refitted,
        "seen": scored.seen.hashes,
        "identifiers": np.array([name for name, _ in scored.seen.marked], str),
    }
    arrays |= {f"marked_{place}": marks for place, (_, marks) in enumerate(scored.seen.marked)}
    return pack(arrays | _part_arrays("validation", scored.validation) | _part_arrays("test", scored.test))


def from_bytes(content: bytes) -> ScoredRows:
    arrays = upgrade_scores(unpack(content))
    marked = [(name, arrays[f"marked_{place}"]) for place, name in enumerate(arrays["identifiers"].tolist())]
    return ScoredRows(
        validation=_part("validation", arrays),
        test=_part("test", arrays),
        seen=Seen(arrays["seen"], tuple(marked)),
        repeats=arrays["repeats"],
        fingerprint=json.loads(arrays["fingerprint"].item()),
        refitted=arrays.get("refitted"),
    )


def _part_arrays(part: str, scores: Scores) -> dict[str, Any]:
    truth = scores.truth
    arrays = {
        "probability": scores.probability,
        "positive": truth.positive,
        "weight": truth.weight,
        # Groups are numbered as they come, since a hash would tie a label to a guessable name.
        "group": None if truth.group is None else pd.factorize(truth.group)[0],
        "amounts": np.array(list(truth.amounts.values())),
        "amount_names": np.array(list(truth.amounts), str),
    }
    return {f"{part}_{name}": values for name, values in arrays.items()}


def _part(part: str, arrays: dict[str, np.ndarray]) -> Scores:
    amounts = dict(zip(arrays[f"{part}_amount_names"].tolist(), arrays[f"{part}_amounts"]))
    truth = Truth(arrays[f"{part}_positive"], arrays.get(f"{part}_weight"), arrays.get(f"{part}_group"), amounts)
    return Scores(arrays[f"{part}_probability"], truth)
