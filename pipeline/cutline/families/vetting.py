"""Refusing, before the search, a family whose parameters would be ignored or whose models could not be shipped."""

from cutline.errors import InputError
from cutline.families import family_of
from cutline.families.family import Params
from cutline.settings import FamilySettings, Range, Settings


def require_applied(settings: Settings) -> None:
    for name, family in settings.searched.items():
        if found := _unreachable(family) or _ignored(family):
            raise InputError(f"families.{name}: {found}")


def require_shippable(settings: Settings) -> None:
    for name, family in settings.searched.items():
        first = _variants(family)[0]
        if found := family_of(family.estimator).unfit_to_ship(first, weighted=settings.weight is not None):
            raise InputError(f"families.{name}: {found}")


def _unreachable(family: FamilySettings) -> str | None:
    """What would not even get to the model."""
    if both := sorted(family.fixed.keys() & family.space.keys()):
        return f"{both[0]} is both fixed and in the space. Remove one."
    for name in (name for start in family.starts for name in start):
        if name not in family.space and name not in family.fixed:
            return f"starts sets {name}, which is not in the space. Add it there, or to fixed."
    for weights in (params.get("class_weight") for params in _variants(family)):
        if isinstance(weights, dict) and weights.keys() - {"0", "1"}:
            return "the keys of class_weight are 0 for the negative label and 1 for the positive one."
    return None


def _ignored(family: FamilySettings) -> str | None:
    """A parameter may apply under only one choice of another, so it must be ignored in every variant."""
    ignored = family_of(family.estimator).ignored
    first, *others = _variants(family)
    found = ignored(first)
    for params in others:
        if found:
            found = {name: found[name] for name in found.keys() & ignored(params).keys()}
    return found[min(found)] if found else None


def _variants(family: FamilySettings) -> list[Params]:
    """The first value of every searched parameter, and then each other choice or end of a range in turn."""
    values = {name: [each.low, each.high] if isinstance(each, Range) else each for name, each in family.space.items()}
    first = family.fixed | {name: own[0] for name, own in values.items()}
    return [first, *(first | {name: value} for name, own in values.items() for value in own[1:])]
