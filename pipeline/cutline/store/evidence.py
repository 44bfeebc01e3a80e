"""What is kept of the rows behind a version: scores, labels, weights, costs and hashes, but never features."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cutline.data.seen import Seen
from cutline.decision.counts import Scores, Truth
from cutline.store.migration import upgrade_evidence
from cutline.store.runs import pack, unpack


@dataclass(frozen=True)
class Evidence:
    validation: Scores
    test: Scores
    seen: Seen
    repeats: np.ndarray  # the rows of a separate test file that are copies, and do not count
    fingerprint: dict[str, str]  # a hash of each column of the test part
    refitted: np.ndarray | None = None  # the registered model's own scores of the validation rows

    @property
    def counted(self) -> Scores:
        return self.test[~self.repeats]

    def shares_test_part(self, other: "Evidence") -> bool:
        common = self.fingerprint.keys() & other.fingerprint.keys()
        same = bool(common) and all(self.fingerprint[name] == other.fingerprint[name] for name in common)
        return same and np.array_equal(self.test.truth.positive, other.test.truth.positive)

    def to_bytes(self) -> bytes:
        arrays = {
            "repeats": self.repeats,
            "fingerprint": json.dumps(self.fingerprint).encode(),
            "refitted": self.refitted,
        }
        arrays |= {"seen": self.seen.hashes, "identifiers": np.array([name for name, _ in self.seen.marked], str)}
        arrays |= {f"marked_{place}": marks for place, (_, marks) in enumerate(self.seen.marked)}
        for part, scores in (("validation", self.validation), ("test", self.test)):
            truth = scores.truth
            columns = {"probability": scores.probability, "positive": truth.positive}
            columns |= {
                "amounts": np.array(list(truth.amounts.values())),
                "amount_names": np.array(list(truth.amounts), str),
            }
            arrays |= {f"{part}_{name}": values for name, values in columns.items()}
            # Groups are numbered as they come, since a hash would tie a label to a guessable name.
            group = None if truth.group is None else pd.factorize(truth.group)[0]
            arrays |= {f"{part}_weight": truth.weight, f"{part}_group": group}
        return pack(arrays)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Evidence":
        arrays = unpack(content)
        if "identifiers" not in arrays:
            arrays = upgrade_evidence(arrays)

        def scores(part: str) -> Scores:
            amounts = dict(zip(arrays[f"{part}_amount_names"].tolist(), arrays[f"{part}_amounts"]))
            truth = Truth(
                arrays[f"{part}_positive"], arrays.get(f"{part}_weight"), arrays.get(f"{part}_group"), amounts
            )
            return Scores(arrays[f"{part}_probability"], truth)

        fingerprint = json.loads(arrays["fingerprint"].item())
        marked = [(name, arrays[f"marked_{place}"]) for place, name in enumerate(arrays["identifiers"].tolist())]
        seen = Seen(arrays["seen"], tuple(marked))
        return cls(scores("validation"), scores("test"), seen, arrays["repeats"], fingerprint, arrays.get("refitted"))
