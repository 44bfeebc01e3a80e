"""Finding the columns that give the target away, and which of them is to blame."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from cutline.data.splits import position
from cutline.decision.counts import Truth
from cutline.decision.objectives.fbeta import FBeta
from cutline.decision.sweep import Sweep
from cutline.runtime.cells import key
from cutline.runtime.columns import Column
from cutline.runtime.encoders import Inputs
from cutline.runtime.matrix import layout

TELLING_AUC = 0.985
SAMPLE_PER_CLASS, BINS = 10_000, 32
# Rows give a class away when PURE of them are of it. PART and WHOLE are shares of that class.
PURE, PART, WHOLE = 0.99, 0.1, 0.9
MIN_ROWS, LUCK = 10, 1e-6
TELLING_WORDS, PART_BY_A_WORD = 5, 0.5
EXTENTS = ("whole", "part", "hint")


@dataclass(frozen=True)
class Leak:
    """A `whole` leak is left out, a `part` stops promotion, and a `hint` is named."""

    extent: Literal["whole", "part", "hint"]
    way: Literal["value", "missing", "filled for positives", "filled for negatives", "gap", "words", "length"]
    size: float  # the AUC of a whole leak, and otherwise the share of the class
    rows: np.ndarray  # those that it gives away
    columns: tuple[str, ...] = ()  # those to blame
    dates: tuple[str, ...] = ()  # the two ends of a gap


def find_leaks(
    inputs: Inputs, columns: tuple[Column, ...], truth: Truth, keep: tuple[str, ...], time: str | None
) -> list[Leak]:
    """One leak for each pattern. Of two dates whose distance leaks, the `time` column is not to blame."""
    probe, vouched, found = _Probe(truth), set(map(key, keep)), dict[str, Leak]()
    matrix = inputs.matrix
    named, sources = {column.name: column for column in columns}, [each.sources for each in layout(columns)]
    own = [named[names[0]] for names in sources if len(names) == 1]
    pairs = sources[len(own) :]  # of dates
    examined = [(column, probe.examine(values, column)) for column, values in zip(own, matrix.T)]
    examined += [(named[name], probe.examine_codes(hashes)) for name, hashes in inputs.codes.items()]
    examined += [(named[name], probe.examine_words(words)) for name, words in inputs.words.items()]
    for column, leak in examined:
        if leak and key(column.name) not in vouched:
            way = "length" if column.kind == "text" and leak.way == "value" else leak.way
            leak = replace(leak, way=way, columns=(column.name,))
            found[column.name] = min(found.get(column.name, leak), leak, key=_rank)

    gaps, days = [], dict(zip((column.name for column in reversed(own)), matrix.T[len(own) - 1 :: -1]))
    explained = {name for name, leak in found.items() if leak.extent == "whole"}
    for pair, gap in zip(pairs, matrix.T[len(own) :]):
        suspects = {name: days[name] for name in pair if key(name) not in (*vouched, key(time))}
        if suspects and not explained.intersection(pair) and (leak := probe.examine(gap, Column("gap", "number"))):
            is_news = all(_rank(leak) < _rank(found[name]) for name in pair if name in found)
            if leak.way == "value" and is_news:
                gaps.append(replace(leak, way="gap", columns=_derived(suspects, gap, truth.positive), dates=pair))
    return _merged(list(found.values())) + _once_each(gaps)


def _derived(dates: dict[str, np.ndarray], gap: np.ndarray, positive: np.ndarray) -> tuple[str, ...]:
    """The date that is the other plus the gap, and so moves with the gap within a class. In doubt, both."""
    table = pd.DataFrame(dates, dtype=float).assign(**{"": gap.astype(float)}).dropna()
    centred = table - table.groupby(positive[table.index]).transform("mean")
    links = centred.corr()[""].drop("").abs().fillna(0)
    clear = links.max() > 2 * links.min() + 3 / np.sqrt(len(table) + 1)
    return (links.idxmax(),) if clear else tuple(dates)


def _rank(leak: Leak) -> int:
    return EXTENTS.index(leak.extent)


def _merged(leaks: list[Leak]) -> list[Leak]:
    """Columns that give the same rows away are one leak."""
    merged: list[Leak] = []
    for leak in sorted(leaks, key=_rank):
        for place, other in enumerate(merged):
            if leak.extent == other.extent and (leak.rows & other.rows).sum() >= 0.9 * (leak.rows | other.rows).sum():
                way = leak.way if leak.way == other.way else "value"
                merged[place] = replace(
                    other, way=way, size=min(leak.size, other.size), columns=other.columns + leak.columns
                )
                break
        else:
            merged.append(leak)
    return merged


def _once_each(gaps: list[Leak]) -> list[Leak]:
    """A date that is to blame for one gap, or is in several, explains all the gaps that it is in."""
    found, gaps = [], sorted(gaps, key=lambda gap: (_rank(gap), len(gap.columns)))
    while gaps:
        counts = {name: sum(name in gap.columns for gap in gaps) for name in gaps[0].columns}
        blamed = tuple(name for name, count in counts.items() if count == max(counts.values()))
        found.append(replace(gaps[0], columns=blamed))
        gaps = [gap for gap in gaps if not set(blamed).intersection(gap.dates)]
    return found


@dataclass(frozen=True)
class _Probe:
    """Tries one column at a time against the labels. A column can know a group by heart, which is no leak."""

    truth: Truth

    def examine(self, values: np.ndarray, column: Column) -> Leak | None:
        positive, blank = self.truth.positive, np.isnan(values)
        if column.kind == "category":  # NaN is a rare level there
            blank = values == column.levels.index("") if "" in column.levels else np.zeros(len(values), bool)
        if blank.any() and (auc := self._auc(blank[self._sample].astype(int))) >= TELLING_AUC:
            return Leak("whole", "missing", auc, positive)
        if (auc := self._auc(_binned(values[self._sample], column))) >= TELLING_AUC:
            return Leak("whole", "value", auc, positive)

        suspects = {"missing": blank, "filled for positives": ~blank, "value": self._telling_values(values, column)}
        shares = {way: self._share(rows, positive) for way, rows in suspects.items()}
        way = max(shares, key=shares.__getitem__)
        if shares[way] >= WHOLE and positive.mean() < 0.5:
            return Leak("whole", way, (1 + shares[way]) / 2, positive)  # type: ignore[arg-type]
        if shares[way] >= PART and positive.mean() < 0.5:
            return Leak("part", way, shares[way], suspects[way])  # type: ignore[arg-type]
        if share := shares["filled for positives"]:
            return Leak("hint", "filled for positives", share, ~blank)
        if (share := self._share(~blank, ~positive)) >= PART:
            return Leak("hint", "filled for negatives", share, ~blank)
        return None

    def examine_codes(self, hashes: np.ndarray) -> Leak | None:
        """With all its values told apart. That some of so many hold positives alone is what makes codes useful."""
        auc = self._auc(pd.factorize(hashes[self._sample])[0])
        return Leak("whole", "value", auc, self.truth.positive) if auc >= TELLING_AUC else None

    def examine_words(self, words: sparse.csr_array) -> Leak | None:
        """Honest text may tell nearly all, through many words. A note on the outcome tells it in a few."""
        positive, sampled = self.truth.positive, self._sampled
        rows = words[self._sample]
        buckets = np.unique(rows.indices)
        rows = rows[:, buckets]
        hits, misses = (sampled.weights * sampled.positive) @ rows, (sampled.weights * ~sampled.positive) @ rows
        lead = np.abs(hits / positive.sum() - misses / (~positive).sum())
        if (auc := (1 + lead.max()) / 2) >= TELLING_AUC:
            return Leak("whole", "words", float(auc), positive)

        def with_telling_words(side: np.ndarray, own: np.ndarray, count: int) -> np.ndarray:
            pure = np.flatnonzero((own >= PURE * (hits + misses)) & (own >= MIN_ROWS))
            chosen = pure[_covering(rows[:, pure], side[self._sample], count)]
            return np.diff(words[:, buckets[chosen]].indptr) > 0

        by_negatives = self._share(with_telling_words(~positive, misses, TELLING_WORDS), ~positive)
        by_positives = self._share(with_telling_words(positive, hits, TELLING_WORDS), positive)
        if by_positives >= WHOLE or (1 + by_negatives) / 2 >= TELLING_AUC:
            return Leak("whole", "words", (1 + max(by_positives, by_negatives)) / 2, positive)
        by_one = with_telling_words(positive, hits, 1)
        share = self._share(by_one, positive)
        return Leak("part", "words", share, by_one) if share >= PART_BY_A_WORD else None

    def _share(self, rows: np.ndarray, side: np.ndarray) -> float:
        """The share of a class that lies in these rows, if they hold that class alone and luck cannot explain it."""
        own, stray = np.count_nonzero(rows & side), np.count_nonzero(rows & ~side)
        if own < MIN_ROWS or own < PURE * (own + stray):
            return 0.0
        share, units = own / side.sum(), self._worth[rows].sum()
        # Where a class is 99% of all rows, being pure means holding far less of the other than chance would put there.
        lopsided = stray <= share * (~side).sum() / 20
        return float(share) if lopsided and units >= MIN_ROWS and side.mean() ** units < LUCK else 0.0

    def _telling_values(self, values: np.ndarray, column: Column) -> np.ndarray:
        """The rows whose value only positives have. Of a measurement, the far end of the scale is no such value."""
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        rows, hits = np.bincount(codes), np.bincount(codes, self.truth.positive)
        misses = rows - hits
        if misses.max() >= PURE * misses.sum() and rows.sum() - rows[misses.argmax()] < hits.sum() / PURE:
            return codes != misses.argmax()  # as with a refund, which is 0 for every negative
        fewest = max(MIN_ROWS, np.log(LUCK) / np.log(self.truth.positive.mean()))
        telling = (np.bincount(codes, self._worth) >= fewest) & (hits >= PURE * rows)
        if column.kind != "category" and len(distinct) > BINS:
            telling &= hits >= PART * hits.sum()
        return telling[codes]

    def _auc(self, bins: np.ndarray) -> float:
        """Of the sample, when each half is scored by the other half's share of positives in its bin."""
        truth, half = self._sampled, self._half
        scores, hits = np.empty(len(bins)), truth.weights * truth.positive
        for learn in (half, ~half):
            caught, rows = (np.bincount(bins[learn], each[learn], bins.max() + 1) for each in (hits, truth.weights))
            scores[~learn] = ((caught + truth.base_rate) / (rows + 1))[bins[~learn]]
        return float(Sweep(scores, truth, FBeta()).counts.roc_auc)

    @cached_property
    def _worth(self) -> np.ndarray:
        """What each row proves: the rows of a group with one outcome are worth one row together."""
        if self.truth.group is None:
            return np.ones(len(self.truth))
        group = pd.factorize(self.truth.group)[0]
        rows, hits = np.bincount(group), np.bincount(group, self.truth.positive)
        return np.where((hits == 0) | (hits == rows), 1 / rows, 1)[group]

    @cached_property
    def _sample(self) -> np.ndarray:
        random, positive = np.random.default_rng(0), self.truth.positive
        return np.concatenate(
            [random.permutation(np.flatnonzero(side))[:SAMPLE_PER_CLASS] for side in (positive, ~positive)]
        )

    @cached_property
    def _sampled(self) -> Truth:
        positive = self.truth.positive[self._sample].astype(int)
        return Truth(positive == 1, (np.bincount(self.truth.positive) / np.bincount(positive))[positive])

    @cached_property
    def _half(self) -> np.ndarray:
        return position(self.truth[self._sample], 0) < 0.5


def _covering(words: sparse.csr_array, wanted: np.ndarray, count: int) -> np.ndarray:
    """So many words, each of which is in the most of the `wanted` rows that the earlier ones are not in."""
    left, chosen = wanted.astype(float), []
    for _ in range(count if words.shape[1] else 0):
        chosen.append((left @ words).argmax())
        left[words[:, chosen[-1:]].nonzero()[0]] = 0
    return np.array(chosen, int)


def _binned(values: np.ndarray, column: Column) -> np.ndarray:
    distinct, bins = np.unique(values, return_inverse=True)
    if column.kind == "category" or len(distinct) <= BINS:
        return bins
    edges = np.nanquantile(values, np.linspace(0, 1, BINS + 1)[1:-1])
    return np.where(np.isnan(values), BINS, np.searchsorted(edges, values))
