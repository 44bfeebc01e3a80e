"""What every verb returns: typed fields that print as a summary, in a terminal or a notebook."""

import json
from dataclasses import dataclass, field, fields
from html import escape
from typing import Any

import pandas as pd


@dataclass(frozen=True, repr=False, kw_only=True)
class Result:
    summary: list[str]
    warnings: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    next: str | None = None

    def __repr__(self) -> str:
        ending = [f"{name}: {link}" for name, link in self.links.items()]
        if self.next:
            ending.append(f"Next: {self.next}")
        parts = (self.summary, [f"Warning: {line}" for line in self.warnings], ending)
        return "\n\n".join("\n".join(part) for part in parts if part)

    def _repr_html_(self) -> str:
        parts = [f'<div style="white-space: pre-wrap">{escape(chr(10).join(self.summary))}</div>']
        parts += [f"<p><b>Warning:</b> {escape(line)}</p>" for line in self.warnings]
        parts += [table.head(10).to_html(index=False, float_format="{:.4g}".format) for table in self._tables.values()]
        parts.append(" · ".join(f'<a href="{escape(link)}">{escape(name)}</a>' for name, link in self.links.items()))
        parts += [f"<p>Next: <code>{escape(self.next)}</code></p>"] if self.next else []
        return "\n".join(parts)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values."""
        tables = {name: json.loads(table.to_json(orient="records")) for name, table in self._tables.items()}
        return {each.name: getattr(self, each.name) for each in fields(self)} | tables

    @property
    def _tables(self) -> dict[str, pd.DataFrame]:
        return {name: value for name, value in vars(self).items() if isinstance(value, pd.DataFrame)}


@dataclass(frozen=True, repr=False, kw_only=True)
class VersionResult(Result):
    """A result that is about one version of a model."""

    model: str
    version: int
    threshold: float

    @property
    def uri(self) -> str:
        return f"models:/{self.model}/{self.version}"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"uri": self.uri}


@dataclass(frozen=True, repr=False, kw_only=True)
class OutOfReach(Result):
    """What `Refused` holds when a floor or budget cannot be met: the best floor, or the smallest budget, that can."""

    run_id: str | None
    reachable: float
