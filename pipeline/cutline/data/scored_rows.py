"""What is kept of the rows behind a model: scores, labels, weights, costs and hashes, but never features."""

from dataclasses import dataclass

import numpy as np

from cutline.data.seen import Seen
from cutline.decision.counts import Scores


@dataclass(frozen=True)
class ScoredRows:
    validation: Scores
    test: Scores
    seen: Seen
    repeats: np.ndarray  # the rows of a separate test file that are copies, and do not count
    fingerprint: dict[str, str]  # a hash of each column of the test part
    refitted: np.ndarray | None = None  # the final model's own scores of the validation rows

    @property
    def counted(self) -> Scores:
        return self.test[~self.repeats]

    def shares_test_part(self, other: "ScoredRows") -> bool:
        common = self.fingerprint.keys() & other.fingerprint.keys()
        same = bool(common) and all(self.fingerprint[name] == other.fingerprint[name] for name in common)
        return same and np.array_equal(self.test.truth.positive, other.test.truth.positive)
