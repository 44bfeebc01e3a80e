"""Figures as they are written in a sentence."""

from collections.abc import Callable, Mapping


def number(value: float) -> str:
    """Three or four digits, without an exponent."""
    size = abs(value)
    if size >= 1000 or size == 0:
        return f"{value:,.0f}"
    if size >= 10:
        return f"{value:,.1f}"
    return f"{value:.3f}" if size >= 0.01 else f"{value:.6f}"


def percent(share: float) -> str:
    return f"{share:.3%}" if 0 < share < 0.01 else f"{share:.1%}"


def span(figures: Mapping[str, float], name: str, scale: float = 1, spell: Callable[[float], str] = number) -> str:
    """A figure with its interval in brackets."""
    value, low, high = (spell(scale * figures[name + end]) for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})"
