"""One file for each feature step. They are saved with each model, so they import only `runtime`, relatively."""

from pkgutil import resolve_name

from ..runtime.encoders import Encoder
from ..runtime.steps import Step

# In the order in which they are applied, except that encoders always come first.
REGISTERED = (
    "text:Text",
    "codes:Codes",
    "pairs:Pairs",
    "dense:Dense",
)
KNOWN = tuple(resolve_name(f"{__name__}.{place}") for place in REGISTERED)
ENCODERS: tuple[type[Encoder], ...] = tuple(kind for kind in KNOWN if issubclass(kind, Encoder))
STEPS: tuple[type[Step], ...] = tuple(kind for kind in KNOWN if issubclass(kind, Step))
