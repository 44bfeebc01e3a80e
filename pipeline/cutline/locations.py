"""Where the example settings are: inside the package in a wheel, and at the top of a checkout."""

from pathlib import Path

CONF = next(each for each in (Path(__file__).parent / "conf", Path(__file__).parents[2] / "conf") if each.is_dir())
