"""Codes and free text as hashes, so that a model can learn from any number of them and keep none."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

BUCKETS = 1 << 21
# A text is read up to this many characters, and spelled out up to that many.
MAX_CHARACTERS, MAX_SPELLED = 10_000, 300
SPELLED_SIZES = (3, 4)
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# A word by itself: a sign, or a character of a script that puts no spaces between its words.
ALONE = rf"[{UNSPACED}]|[^\pL\pM\pN ]"
BATCH_CHARACTERS = 1_000_000
# What phones and word processors put in place of the quotes and hyphens that were typed.
PLAIN_SIGNS = str.maketrans("\u2018\u2019\u201c\u201d\u201e\u2013\u2014", '\'\'"""--')

Tokens = tuple[np.ndarray, np.ndarray]  # the row of each, and its hash


def hash_texts(texts: Sequence[str] | np.ndarray) -> np.ndarray:
    return pd.util.hash_array(np.asarray(texts, object), categorize=False)


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The hash of two hashes, in this order."""
    return pd.util.hash_array(first * np.uint64(0x9E3779B97F4A7C15) + second)


def plain_signs(text: str) -> str:
    return text if text.isascii() else text.translate(PLAIN_SIGNS)


def word_buckets(texts: np.ndarray, spelled: bool) -> sparse.csr_array:
    """A row for each text that marks the buckets of its words, its pairs of words and the whole of it.

    A `spelled` text also has those of its runs of three and four characters, which survive endings and typing errors.
    """
    ends = np.cumsum([len(text) + 1 for text in texts])
    batches = np.split(texts, np.flatnonzero(np.diff(ends // BATCH_CHARACTERS)) + 1)
    return sparse.vstack([_buckets(batch, spelled) for batch in batches], format="csr")


def _buckets(texts: np.ndarray, spelled: bool) -> sparse.csr_array:
    words = _words(texts)
    tokens = [words, _runs(words, 2), (np.arange(len(texts)), hash_texts(texts))]
    if spelled:
        letters = _letters(texts)
        tokens += [_runs(letters, size) for size in SPELLED_SIZES]
    rows = np.concatenate([rows for rows, _ in tokens]).astype(np.int32)
    buckets = (np.concatenate([hashes for _, hashes in tokens]) % BUCKETS).astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), bool), (rows, buckets)), shape=(len(texts), BUCKETS))


def _words(texts: np.ndarray) -> Tokens:
    spaced = pc.replace_substring_regex(pa.array(texts, pa.large_string()), ALONE, r" \0 ")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(spaced))
    distinct = pc.list_flatten(words).dictionary_encode()
    hashes = hash_texts(distinct.dictionary.to_pylist())
    return pc.list_parent_indices(words).to_numpy(), hashes[distinct.indices.to_numpy()]


def _letters(texts: np.ndarray) -> Tokens:
    starts = [f" {text[:MAX_SPELLED]} " for text in texts]
    letters = np.frombuffer("".join(starts).encode("utf-32-le"), "<u4").astype(np.uint64)
    return np.repeat(np.arange(len(texts)), [len(start) for start in starts]), letters


def _runs(tokens: Tokens, size: int) -> Tokens:
    """Every `size` tokens that follow each other in a row."""
    rows, hashes = tokens
    runs = hashes
    for step in range(1, size):
        runs = joined(runs[:-1], hashes[step:])
    within_a_row = rows[: len(runs)] == rows[size - 1 :]
    return rows[: len(runs)][within_a_row], runs[within_a_row]
