"""What the columns that the settings name are for."""

from collections.abc import Collection
from dataclasses import dataclass, field

from cutline.runtime.kinds import Kind
from cutline.settings import Settings
from cutline.tables.header import whole_names


@dataclass(frozen=True)
class Roles:
    target: str
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    amounts: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    types: dict[str, Kind] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings) -> "Roles":
        assert settings.target is not None
        return cls(
            target=settings.target,
            weight=settings.weight,
            group=settings.split.group,
            time=settings.split.time,
            amounts=tuple(settings.objective.columns),
            drop=settings.drop,
            keep=settings.keep,
            types=settings.types,
        )

    @property
    def needed(self) -> list[str]:
        """The columns that labelled rows must have besides the features."""
        return [name for name in (self.target, self.weight, self.group, self.time, *self.amounts) if name]


def with_whole_names(settings: Settings, columns: Collection[str]) -> Settings:
    """With the names in `drop` and `keep` joined again, where one of these columns holds a comma."""
    whole = {"drop": whole_names(settings.drop, columns), "keep": whole_names(settings.keep, columns)}
    return settings.model_copy(update=whole)
