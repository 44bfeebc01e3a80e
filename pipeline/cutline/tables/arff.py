"""ARFF files, and the data sets that OpenML serves in that format."""

import io
import re

import pandas as pd

from cutline.errors import InputError
from cutline.settings import Reading
from cutline.tables.encoding import find_encoding
from cutline.tables.header import column_names
from cutline.tables.packing import TextFile, check_unpacked
from cutline.tables.table import Table

ATTRIBUTE = re.compile(
    r"""(?im)^[ \t]*@attribute[ \t]+(?P<name>'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|[^\s{]+)[ \t]*"""
    r"(?P<kind>\{.*?\}(?=[ \t]*(?:%[^'\"\n]*)?$)|\{.*\}|\w+).*"
)
# liac-arff knows no dates, and cuts the fraction off a value declared as an integer.
KINDS = {"date": "string", "integer": "real"}


def read_arff(file: TextFile, reading: Reading) -> Table:
    import arff

    encoding, notes = find_encoding(file, reading.encoding)
    with io.TextIOWrapper(file.open(), encoding) as stream:
        text = stream.read()
    names: list[str] = []

    def plainly(found: re.Match[str]) -> str:
        """liac-arff misreads a declaration with tabs, a comment, or quotes around both its name and its values."""
        name = found["name"]
        names.append(re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name)
        return f"@attribute a{len(names)} {KINDS.get(found['kind'].lower(), found['kind'])}"

    text = re.sub(r"(?im)^[ \t]*@relation\b.*", "@relation table", ATTRIBUTE.sub(plainly, text), count=1)
    # A sparse row lists only its cells that are not zero.
    check_unpacked(file.name, file.path.stat().st_size, 8 * len(names) * text.count("\n{"), "Split it.")
    columns, parsed = column_names(names), arff.loads(text)
    nominal = [name for name, (_, kind) in zip(columns, parsed["attributes"]) if isinstance(kind, list)]
    rows = pd.DataFrame(parsed["data"], columns=columns).astype(dict.fromkeys(nominal, "category"))
    return Table(rows, file.name, notes=notes)


def read_openml(number: str) -> pd.DataFrame:
    from sklearn.datasets import fetch_openml

    if not number.isdigit():
        raise InputError(f"openml:{number} is not a data set's number. Write it as in openml:31.")

    def fetch(parser: str) -> pd.DataFrame:
        # Named as a target, a column with gaps would be refused.
        return fetch_openml(data_id=int(number), target_column=None, as_frame=True, n_retries=1, parser=parser).frame

    try:
        return fetch("liac-arff")  # the one parser that knows both kinds of quotes
    except (OSError, MemoryError):
        raise
    except Exception:  # but it knows no dates
        return fetch("pandas")
