"""Moving an alias such as `champion`: one move at a time, with a history to roll back through."""

import json
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from mlflow.exceptions import MlflowException
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from cutline.errors import InputError, Refused
from cutline.interrupts import stop_if_asked
from cutline.report.verbs.promote import paragraph
from cutline.store.connection import Store, or_none
from cutline.store.runs import user
from cutline.store.versions import Version, aliases, get_version

REMEMBERED = 500
# A claim this old, whose move never came, was left by a process that died.
ABANDONED_SECONDS = 30


class Saved(BaseModel):
    """The history tag, which anyone who manages the model can edit."""

    versions: list[Annotated[int, Field(gt=0, lt=2**31)]]
    moves: int
    by_hand: list[NonNegativeInt] = []


@dataclass(frozen=True)
class History:
    """An alias as it stood at one moment. `holders` ends with the current one, even if it was set by hand."""

    store: Store
    name: str
    alias: str
    current: int | None
    holders: list[int]
    by_hand: list[int]  # the places among the holders of those that Cutline did not set
    moves: int

    @property
    def holder(self) -> Version | None:
        return get_version(self.store, self.name, self.current) if self.current else None

    @property
    def held(self) -> str:
        return f"{self.name}@{self.alias}"

    def promote(self, version: Version) -> None:
        self._move([*self.holders, version.number])

    def previous(self) -> tuple[Version, list[int]] | None:
        """The last holder before the current one that still exists, and the history that ends with it."""
        for place in reversed(range(len(self.holders))):
            number = self.holders[place]
            if number != self.current and (found := get_version(self.store, self.name, number)):
                return found, self.holders[: place + 1]
        return None

    def restore(self, holders: list[int]) -> None:
        self._move(holders)

    def _move(self, holders: list[int]) -> None:
        stop_if_asked()
        with self._claim() as claimed:
            if not claimed or read_history(self.store, self.name, self.alias) != self:
                raise Refused(f"{self.held} was moved by someone else meanwhile, so it was left. Try again.")
            self._write(self.holders, self.moves)  # a holder set by hand is remembered even if this process dies now
            self.store.client.set_registered_model_alias(self.name, self.alias, str(holders[-1]))
            self._write(holders, self.moves + 1)

    def _write(self, holders: list[int], moves: int) -> None:
        dropped = max(0, len(holders) - REMEMBERED)
        by_hand = [place - dropped for place in self.by_hand if dropped <= place < len(holders)]
        record = json.dumps({"versions": holders[dropped:], "moves": moves, "by_hand": by_hand})
        self.store.client.set_registered_model_tag(self.name, f"cutline.history.{self.alias}", record)

    @contextmanager
    def _claim(self) -> Iterator[bool]:
        """Whether this process alone may move the alias, which has no compare-and-set.

        Each sets a tag of its own and then looks for others, so of two, at least one sees the other. The later claim
        gives way, and the earlier waits. That takes no right beyond managing the model.
        """
        client, prefix = self.store.client, f"cutline.claim.{self.alias}."
        own = f"{prefix}{time.time():.0f}-{uuid.uuid4().hex[:8]}"

        def rivals() -> list[str]:
            claims = [
                tag for tag in client.get_registered_model(self.name).tags if tag.startswith(prefix) and tag != own
            ]
            dead = [tag for tag in claims if tag < f"{prefix}{time.time() - ABANDONED_SECONDS:.0f}"]
            for tag in dead:
                or_none(partial(client.delete_registered_model_tag, self.name, tag))
            return [tag for tag in claims if tag not in dead]

        client.set_registered_model_tag(self.name, own, "moving")
        try:
            deadline = time.monotonic() + ABANDONED_SECONDS / 2
            while (others := rivals()) and own < min(others) and time.monotonic() < deadline:
                time.sleep(0.05)
            yield not others
        finally:
            with suppress(MlflowException):  # it expires anyway
                client.delete_registered_model_tag(self.name, own)


def read_history(store: Store, name: str, alias: str) -> History:
    if not re.fullmatch(r"[\w-]+", alias) or re.fullmatch(r"v\d+|latest", alias.lower()):
        raise InputError(
            f"MLflow takes no alias {alias!r}: it keeps latest, v1, v2 and so on for itself, and allows only letters, "
            "digits, underscores and hyphens. Name another, such as staging."
        )
    current, key = aliases(store, name).get(alias), f"cutline.history.{alias}"
    tag = store.client.get_registered_model(name).tags.get(key)
    try:
        saved = Saved.model_validate_json(tag) if tag else Saved(versions=[], moves=0)
    except ValidationError:
        raise InputError(
            f"The tag {key} of the model {name} was edited, and cannot be read. Put it back, or delete it: "
            f"{alias} then stays where it is, and only its earlier holders are forgotten."
        ) from None
    holders, by_hand = saved.versions, [place for place in saved.by_hand if place < len(saved.versions)]
    if current and holders[-1:] != [current]:
        holders, by_hand = [*holders, current], [*by_hand, len(holders)]
    return History(store, name, alias, current, holders, by_hand, saved.moves)


def record_verdict(version: Version, alias: str, verdict: str, reasons: list[str]) -> None:
    """On the version's page: the latest verdict in tags, and each one in the description."""
    when, evidence = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC", " ".join(reasons)
    tags = {"verdict": verdict, "alias": alias, "evidence": evidence, "user": user(), "time": when}
    said = paragraph(alias, verdict, user(), when, evidence)
    version.annotate({f"promotion.{name}": value for name, value in tags.items()}, said)
