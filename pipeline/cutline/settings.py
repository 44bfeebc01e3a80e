"""Every setting, with its default, its limits and its meaning. `--help` reads this, so it imports nothing heavy."""

import csv
import unicodedata
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator
from pydantic.fields import FieldInfo

from cutline.decision.objectives import DEFAULT_KIND, OBJECTIVES, AnyObjective
from cutline.runtime.kinds import Kind
from cutline.section import Section

NAME = r"^\w([\w. -]{0,198}\w)?$"


def _split(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    lines = csv.reader(value.splitlines(), skipinitialspace=True)
    return [name.strip() for line in lines for name in line if name.strip()]


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]


class Reading(Section):
    """Each of these is found from the file when it is not given."""

    header: bool = Field(default=True, description="whether the file has a row of column names")
    sheet: str | None = Field(default=None, description="the sheet of a workbook, or the file in a zip")
    encoding: str | None = Field(default=None, description="of a text file, as in cp1250")
    decimal: Literal["point", "comma"] | None = Field(default=None, description="the decimal mark")
    dates: Literal["day_first", "month_first"] | None = Field(default=None, description="how 01/02/2024 is read")
    missing: Names = Field(default=(), description="more spellings of a missing value, as in -999,unknown")


class Split(Section):
    test_size: float = Field(default=0.2, gt=0, lt=1, description="the share of rows to test on")
    folds: int = Field(default=5, ge=2, le=20, description="of the cross-validation")
    group: str | None = Field(default=None, description="a column whose entities stay on one side of every split")
    time: str | None = Field(default=None, description="a column by which validation and test rows come later")


class Range(Section):
    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _is_a_range(self) -> "Range":
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("low must not exceed high, and must be above 0 on a log scale")
        return self


class Ratios(Range):
    low: float = Field(ge=0.1)
    high: float
    log: bool = True


class Search(Section):
    families: Names = Field(default=(), description="the model families to search, in place of the default ones")
    rank_by: Literal["objective", "roc_auc", "average_precision", "auto"] = Field(
        default="objective", description="what ranks the trials"
    )
    undersample: Annotated[float, Field(ge=0.1)] | Ratios | None = Field(
        default=None, description="negatives kept per positive in training: a number, or .low and .high to search"
    )
    blend: bool = Field(default=True, description="end with a blend of the best trials")
    prune: bool = Field(default=True, description="stop a trial whose first fold is poor")
    jobs: int | None = Field(default=None, ge=1, le=1024, description="threads; one for each core unless set")
    timeout: float | None = Field(default=None, gt=0, description="seconds after which the search delivers its best")
    dask: str | None = Field(default=None, description="the address of a Dask scheduler that runs the trials")


class Promotion(Section):
    confidence: float = Field(default=0.8, ge=0.5, lt=1, description="how sure it must be that the challenger is ahead")


class FamilySettings(Section):
    estimator: str = Field(description="a built-in family, or the import path of a scikit-learn classifier")
    default: bool = Field(default=True, description="whether it is searched when search.families is not set")
    fixed: dict[str, Any] = Field(default_factory=dict, description="a parameter that is not searched")
    space: dict[str, Range | list[Any]] = Field(
        default_factory=dict, description="a parameter's list of choices, or its .low, .high and .log"
    )
    starts: tuple[dict[str, Any], ...] = Field(default=(), description="parameters to try before Optuna takes over")
    max_rows: int | None = Field(default=None, ge=100, description="on a larger table, train on a sample of this size")


class Settings(Section):
    data: str | None = Field(default=None, description="the table")
    test: str | None = Field(default=None, description="a table to test on, in place of a part of data")
    target: str | None = Field(default=None, description="the column to predict")
    positive: str | None = Field(default=None, description="the label to look for; usually the rarer one unless set")
    weight: str | None = Field(default=None, description="a column that says how much each row counts")
    drop: Names = Field(default=(), description="columns to leave out, as in A,B")
    keep: Names = Field(default=(), description="columns that you vouch for, to use although Cutline would not")
    types: dict[str, Kind] = Field(default_factory=dict, description="a column's type, in place of the one found")
    model: str | None = Field(default=None, pattern=NAME, description="the registered name; the target's unless set")
    alias: str = Field(default="champion", pattern=r"^[A-Za-z][\w-]{0,60}$", description="the alias that is promoted")
    experiment: str | None = Field(default=None, description="the MLflow experiment, which is created if it is new")
    seed: int = Field(default=0, ge=0, lt=2**31, description="the same seed and settings give the same result")
    trials: int = Field(default=30, ge=1, le=10_000, description="how many models to try")
    objective: AnyObjective = Field(
        default_factory=OBJECTIVES[DEFAULT_KIND], description="what the decision is tuned for"
    )
    read: Reading = Field(default_factory=Reading)
    split: Split = Field(default_factory=Split)
    search: Search = Field(default_factory=Search)
    promote: Promotion = Field(default_factory=Promotion)
    families: dict[str, FamilySettings] = Field(default_factory=dict)

    @property
    def searched(self) -> dict[str, FamilySettings]:
        names = self.search.families or [name for name, family in self.families.items() if family.default]
        return {name: self.families[name] for name in names}

    @property
    def model_name(self) -> str:
        if self.model:
            return self.model
        words = "".join(char if _is_in_a_word(char) else " " for char in str(self.target).lower()).split()
        return "_".join(words).strip("_")[:100] or "model"

    def stored(self) -> dict[str, Any]:
        """What is kept with a run. A cluster's address may hold credentials, and changes no result."""
        return self.model_dump(mode="json", exclude={"search": {"dask"}})


def _is_in_a_word(char: str) -> bool:
    """In many scripts a vowel is a mark, which is no letter to a regular expression."""
    return unicodedata.category(char)[0] in "LMN" or char == "_"


# The settings and sections that a verb takes. `train` and `demo` take them all.
_OF_LABELLED_ROWS = ("read", "target", "weight", "split.group", "keep")
TAKEN_BY = {
    "study": (
        *("read", "positive", "drop", "keep", "types", "weight", "split.folds", "split.group", "split.time"),
        *("objective.beta", "seed", "experiment", "search.jobs"),
    ),
    "predict": ("read",),
    "evaluate": (*_OF_LABELLED_ROWS, "experiment"),
    "retune": ("objective", "experiment", *_OF_LABELLED_ROWS, "split.time", "split.test_size", "seed"),
    "retune without data": ("objective", "experiment"),
    "promote": (*_OF_LABELLED_ROWS, "alias", "promote", "objective"),
    "rollback": ("alias",),
    "ui": (),
}


def is_taken(name: str, verb: str) -> bool:
    return verb not in TAKEN_BY or any(f"{name}.".startswith(f"{each}.") for each in TAKEN_BY[verb])


def definitions() -> dict[str, FieldInfo]:
    """Every setting by its dotted name. A part in capitals is the user's to choose."""
    return dict(_definitions())


def _definitions() -> Iterator[tuple[str, FieldInfo]]:
    for name, field in Settings.model_fields.items():
        if name == "objective":
            kinds: Any = Literal[*OBJECTIVES]
            yield "objective.kind", FieldInfo(annotation=kinds, default=DEFAULT_KIND, description=field.description)
            for objective in OBJECTIVES.values():
                yield from (each for each in _of_section(name, objective) if each[0] != "objective.kind")
        elif name == "families":
            for key, own in _of_section("families.NAME", FamilySettings):
                yield (f"{key}.PARAMETER" if own.default_factory is dict else key), own
        elif name == "types":
            yield "types.COLUMN", FieldInfo(annotation=Kind, description=field.description)
        elif isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from _of_section(name, field.annotation)
        else:
            yield name, field


def _of_section(name: str, section: type[Section]) -> list[tuple[str, FieldInfo]]:
    return [(f"{name}.{key}", field) for key, field in section.model_fields.items()]
