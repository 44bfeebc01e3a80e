"""What is kept of the rows behind a version: scores, labels, weights, costs and hashes, but never features."""

import json
from dataclasses import dataclass

import numpy as np

from cutline.decision.counts import Scores, Truth
from cutline.store.runs import pack, unpack


@dataclass(frozen=True)
class Evidence:
    validation: Scores
    test: Scores
    seen: np.ndarray  # the hashes of the rows that the model was trained or tuned on
    repeats: np.ndarray  # which rows of a separate test file are among them
    fingerprint: dict[str, str]  # a hash of each column of the test part

    def shares_test_part(self, other: "Evidence") -> bool:
        common = self.fingerprint.keys() & other.fingerprint.keys()
        same = bool(common) and all(self.fingerprint[name] == other.fingerprint[name] for name in common)
        return same and np.array_equal(self.test.truth.positive, other.test.truth.positive)

    def to_bytes(self) -> bytes:
        arrays = {"seen": self.seen, "repeats": self.repeats, "fingerprint": json.dumps(self.fingerprint).encode()}
        for part, scores in (("validation", self.validation), ("test", self.test)):
            truth = scores.truth
            columns = {"probability": scores.probability, "positive": truth.positive}
            columns |= {
                "amounts": np.array(list(truth.amounts.values())),
                "amount_names": np.array(list(truth.amounts), str),
            }
            arrays |= {f"{part}_{name}": values for name, values in columns.items()}
            arrays |= {f"{part}_weight": truth.weight, f"{part}_group": truth.group}
        return pack(arrays)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Evidence":
        arrays = unpack(content)

        def scores(part: str) -> Scores:
            amounts = dict(zip(arrays[f"{part}_amount_names"].tolist(), arrays[f"{part}_amounts"]))
            truth = Truth(
                arrays[f"{part}_positive"], arrays.get(f"{part}_weight"), arrays.get(f"{part}_group"), amounts
            )
            return Scores(arrays[f"{part}_probability"], truth)

        fingerprint = json.loads(arrays["fingerprint"].item())
        return cls(scores("validation"), scores("test"), arrays["seen"], arrays["repeats"], fingerprint)
