"""What `predict` says."""

from pathlib import Path

from cutline.data.scoring import Totals
from cutline.numerals import number
from cutline.runtime.rules import Rule


def summary(ref: str, rule: Rule, totals: Totals, out: Path | None) -> list[str]:
    lines = [f"models:/{ref} flagged {totals.flagged:,} of {totals.rows:,} rows (threshold {number(rule.threshold)})."]
    lines += totals.notes
    lines += [f"The input's own column {old!r} is kept as {new!r}." for old, new in totals.renamed.items()]
    if totals.noted:
        lines.append(f"Rows with a cell unlike any in training, which the column note names: {totals.noted:,}.")
    if out:
        lines.append(f"Wrote {out}.")
    return lines
