"""Asking chardet for the encoding of a table."""

import re

import chardet

from cutline.errors import InputError
from cutline.tables.packing import TextFile, check_unpacked

BLOCK = 1 << 18
SEPARATORS = rb'[,;\t\r\n"]|(?<![\x80-\xff])\|'  # a bar can also be the second byte of an East Asian character
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp874", "cp932", "cp949", "gb18030", "big5"]
ENCODINGS += [f"cp{page}" for page in range(1250, 1258)]


def guess_encoding(sample: bytes) -> str | None:
    """chardet's best, or None if these bytes are not text."""
    if b"\0" not in sample:  # UTF-16 and binary files go as they are
        # chardet's models are of prose. Numbers, and the same few words in every row, drown the letters that tell.
        *whole, cut_short = re.split(SEPARATORS, sample)
        cells = [*(cell + b"\n" for cell in dict.fromkeys(whole)), cut_short]
        sample = b"".join(cell for cell in cells if not cell.isascii())
    ranking = chardet.detect_all(sample, ignore_threshold=True, include_encodings=ENCODINGS, compat_names=False)
    return max(ranking, key=_likelihood)["encoding"]


def _likelihood(guess: chardet.DetectionDict) -> float:
    """A few accents fit many code pages about equally. The Western one is by far the most used."""
    if guess["encoding"] == "cp1252":
        return guess["confidence"] + 0.015
    # Text that is really in another script wins by far more than this, and `°C` as one Chinese character does not.
    return guess["confidence"] * (1 if guess["encoding"] in ("cp1250", "cp1254", "cp1257") else 0.5)


def find_encoding(file: TextFile, given: str | None) -> tuple[str, tuple[str, ...]]:
    """The encoding, and a note if it is a guess. The unpacked size is checked on the way."""
    packed = file.path.stat().st_size
    sample, size = b"", 0
    with file.open() as stream:
        while block := stream.read(BLOCK):
            size += len(block)
            check_unpacked(file.name, packed, size)
            if not sample or (not block.isascii() and sample.isascii()):
                # The block may end within its only accented word.
                sample = block[:4096] if block.isascii() else block + stream.read(4096)
    encoding = given or guess_encoding(sample)
    if encoding is None and file.member:
        raise InputError(f"{file.name} is not a table of text. Unpack it first.")
    if encoding is None:
        raise InputError(f"{file.name} is not a table that Cutline reads: CSV, TSV, ARFF, Parquet or XLSX.")
    if given or encoding.startswith("utf"):
        return encoding, ()
    return encoding, (f"The encoding of {file.name} was guessed as {encoding}. If that is wrong, set read.encoding.",)
