"""Moving an alias such as `champion`: one move at a time, with a history to roll back through."""

import json
import time
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime

from cutline.errors import Refused
from cutline.report.words import markdown
from cutline.store.connection import Store
from cutline.store.lease import claim
from cutline.store.runs import find_run, user
from cutline.store.versions import Version, aliases, all_versions, get_version

REMEMBERED = 500
# A claim this old, whose move never came, was left by a process that died.
ABANDONED_SECONDS = 30


@dataclass(frozen=True)
class History:
    """An alias as it stood at one moment. `holders` ends with the current one, even if it was set by hand."""

    store: Store
    name: str
    alias: str
    current: int | None
    holders: list[int]
    moves: int

    @property
    def holder(self) -> Version | None:
        return get_version(self.store, self.name, self.current) if self.current else None

    def promote(self, version: Version) -> None:
        self._move([*self.holders, version.number])

    def previous(self) -> tuple[Version, list[int]] | None:
        """The last holder before the current one that still exists, and the history that ends with it."""
        for place in reversed(range(len(self.holders))):
            if self.holders[place] != self.current and (
                found := get_version(self.store, self.name, self.holders[place])
            ):
                return found, self.holders[: place + 1]
        return None

    def restore(self, holders: list[int]) -> None:
        self._move(holders)

    def _move(self, holders: list[int]) -> None:
        move = self._claim()
        if move is None or read_history(self.store, self.name, self.alias) != self:
            raise Refused(f"{self.name}@{self.alias} was moved by someone else meanwhile, so it was left. Try again.")
        self._write(self.holders, self.moves)  # a holder set by hand is remembered even if this process dies now
        self.store.client.set_registered_model_alias(self.name, self.alias, str(holders[-1]))
        self._write(holders, move)

    def _write(self, holders: list[int], moves: int) -> None:
        record = json.dumps({"versions": holders[-REMEMBERED:], "moves": moves})
        self.store.client.set_registered_model_tag(self.name, f"cutline.history.{self.alias}", record)

    def _claim(self) -> int | None:
        """The number of this move, if no other process has it. Aliases have no compare-and-set, but params do."""
        runs = (find_run(self.store, each.run_id) for each in all_versions(self.store, self.name) if each.run_id)
        move = self.moves + 1
        if not (ledger := next(filter(None, runs), None)):
            return move
        created = self.store.client.get_registered_model(self.name).creation_timestamp
        prefix = f"cutline.move.{zlib.crc32(str(created).encode()):x}.{self.alias}."
        claims = ledger.fetch().data.params
        while (token := claims.get(f"{prefix}{move}")) and int(token.split("-")[0]) < time.time() - ABANDONED_SECONDS:
            move += 1
        return move if claim(ledger, f"{prefix}{move}") else None


def read_history(store: Store, name: str, alias: str) -> History:
    current = aliases(store, name).get(alias)
    tag = store.client.get_registered_model(name).tags.get(f"cutline.history.{alias}")
    record = json.loads(tag or '{"versions": [], "moves": 0}')
    holders = record["versions"] + ([current] if current and record["versions"][-1:] != [current] else [])
    return History(store, name, alias, current, holders, record["moves"])


def record_verdict(version: Version, alias: str, verdict: str, reasons: list[str]) -> None:
    """On the version's page: the latest verdict in tags, and each one in the description."""
    when, evidence = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC", " ".join(reasons)
    tags = {"verdict": verdict, "alias": alias, "evidence": evidence, "user": user(), "time": when}
    paragraph = f"**{markdown(f'{alias}: {verdict}')}** ({markdown(user())}, {when}). {markdown(evidence)}"
    version.annotate({f"promotion.{name}": value for name, value in tags.items()}, paragraph)
