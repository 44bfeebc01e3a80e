"""One file for each feature step. They are saved with each model, so they import only `runtime`, relatively."""

from pkgutil import resolve_name

from ..runtime.steps import Step

# In the order in which they are applied.
REGISTERED = (
    "pairs:Pairs",
    "dense:Dense",
)
STEPS: tuple[type[Step], ...] = tuple(resolve_name(f"{__name__}.{place}") for place in REGISTERED)
