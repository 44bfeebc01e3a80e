"""Descriptions for MLflow's pages, in which users' text stays text."""

import re
from collections.abc import Iterable, Mapping

from cutline.decision.performance import Performance
from cutline.report import words


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~]|:(?=//)", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def link(name: str, page: str) -> str:
    return f"[{name}]({page.removeprefix('/')})"


def description(pages: Mapping[str, str], *parts: str) -> str:
    """Links to the `pages`, and then a paragraph for each part that is not empty."""
    links = " · ".join(link(name, page) for name, page in pages.items())
    return "\n\n".join(part for part in (links, *parts) if part)


def decision(performance: Performance, warnings: list[str], rows: str = "test rows") -> str:
    parts = [words.basis(performance, rows), bullets(words.decision(performance))]
    if warnings:
        parts += ["**Warnings**", bullets(warnings)]
    return "\n\n".join(parts)
