"""Telling free text from categories and identifiers, and what to learn of it before it is hashed."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cutline.data.kinds import NAMED_PERSON
from cutline.errors import InputError
from cutline.runtime.cells import key
from cutline.runtime.columns import Column
from cutline.runtime.hashes import MAX_CHARACTERS, UNSPACED, word_buckets

SAMPLE, JUDGED = 20_000, 500
MIN_DISTINCT, MIN_WORDS, MIN_WORDS_IF_NAMED, MIN_REPEATED = 20, 2.5, 4.5, 0.15
# Spelling out helps short texts alone, and takes five times the memory.
SHORT, MAX_SPELLED_CHARACTERS = 150, 30_000_000
MAX_TOTAL_CHARACTERS = 500_000_000
COMMON_WORDS, MIN_ROWS = 300, 3


def is_text(values: pd.Series, kept_levels: int) -> bool:
    """Whether the cells have several words, and differ too much for so many categories to tell them apart."""
    counts = Counter(_sample(values.dropna(), SAMPLE).tolist())
    counts = Counter({cell: rows for cell, rows in counts.items() if isinstance(cell, str)})
    if len(counts) <= MIN_DISTINCT:
        return False
    once = sum(rows == 1 for rows in counts.values())
    covered = sum(rows for _, rows in counts.most_common(kept_levels) if rows >= MIN_ROWS)
    if 3 * once < 2 * len(counts) and 2 * covered >= counts.total():
        return False
    cells = [key(cell[:MAX_CHARACTERS]) for cell in list(counts)[:: len(counts) // JUDGED + 1]]
    # A column called `name` or `email` may hold a title or the message, which is longer than a name or an address.
    return _mean_words(cells) > (MIN_WORDS_IF_NAMED if NAMED_PERSON.search(str(values.name)) else MIN_WORDS)


def _mean_words(cells: list[str]) -> float:
    """Words hold a letter and come again in other cells, as parts of a key do not. Unspaced, one is two characters."""
    words = Counter(word for cell in cells for word in re.split(r"[ ,;|]", cell) if _is_word(word))
    repeated = sum(count for count in words.values() if count > 1)
    spaced = words.total() if repeated >= MIN_REPEATED * words.total() else 0
    everything = pa.scalar("".join(cells).encode(errors="replace").decode())
    unspaced = pc.count_substring_regex(everything, f"[{UNSPACED}]").as_py()
    return max(spaced, unspaced / 2) / len(cells)


def _is_word(piece: str) -> bool:
    return "@" not in piece and any(map(str.isalpha, piece))


def with_words(column: Column, values: pd.Series) -> Column:
    """Whether to spell the texts out, and the buckets by which later ones are known to be like these."""
    texts = column.read(_sample(values, SAMPLE // 4))
    texts = texts[texts != ""]
    if not len(texts):
        return column
    lengths = [len(text) for text in texts]
    spelled = np.median(lengths) <= SHORT and np.mean(lengths) * values.count() <= MAX_SPELLED_CHARACTERS
    # Signs and digits are in a ticket's number too.
    letters = pc.replace_substring_regex(pa.array(texts), r"[^\pL\pM]+", " ").to_numpy(zero_copy_only=False)
    buckets, rows = np.unique(word_buckets(letters, spelled=False).indices, return_counts=True)
    commonest = np.argsort(-rows, kind="stable")[:COMMON_WORDS]
    common = np.sort(buckets[commonest[rows[commonest] >= MIN_ROWS]])
    return replace(column, spelled=bool(spelled), common_words=tuple(common.tolist()))


def require_bearable(texts: pd.DataFrame) -> None:
    sizes = {name: values.astype("str").str.len().clip(upper=MAX_CHARACTERS).sum() for name, values in texts.items()}
    if (total := sum(sizes.values())) > MAX_TOTAL_CHARACTERS:
        longest = max(sizes, key=sizes.__getitem__)
        raise InputError(
            f"The table holds {total:,.0f} characters of text, and the limit for training is "
            f"{MAX_TOTAL_CHARACTERS:,}. Train on fewer rows, shorten the texts, or name {longest!r} in drop."
        )


def _sample(values: pd.Series, about: int) -> pd.Series:
    return values.iloc[:: max(1, len(values) // about)]
