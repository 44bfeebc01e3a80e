"""What `rollback` says. `held` is an alias with its model, as in churn@champion."""

from cutline.numerals import number
from cutline.runtime.rules import Rule


def summary(held: str, version: int, rule: Rule) -> list[str]:
    return [f"{held} is version {version} again, with its threshold {number(rule.threshold)}."]


def replaces(version: int | None) -> list[str]:
    return [f"It replaces version {version} in a rollback."] if version else []


def gives_way_to(version: int) -> list[str]:
    return [f"Version {version} is restored."]


def changed_by_hand(held: str, moved_to: int | None, restored: int) -> str:
    how = f"moved by hand to version {moved_to}" if moved_to else "removed by hand"
    return (
        f"{held} was {how}. MLflow keeps no record of such moves, so another version may have "
        f"held it just before. This restores version {restored}, the last holder that Cutline knows of."
    )
