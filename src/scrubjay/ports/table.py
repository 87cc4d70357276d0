"""A key-value table as narrow as DynamoDB, with DynamoDB's limits on every backend.

Every read is strongly consistent. A backend that is down, full or throttling raises
`ScrubjayError("unavailable")`; from `transact` that means the writes may or may not have been applied.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Final, NamedTuple

import msgpack

from scrubjay.together import together

MAX_ITEM_BYTES = 400 * 1024
MAX_TRANSACTION_ACTIONS = 100
MAX_TRANSACTION_BYTES = 4 * 1024 * 1024
MAX_PARTITION_KEY_BYTES = 2048
MAX_SORT_KEY_BYTES = 1024
_ATTRIBUTE_OVERHEAD_BYTES = 64

ABSENT: Final = ""
"""As `expect`: the row must not exist."""

Data = dict[str, Any]


class Key(NamedTuple):
    partition: str
    sort: str


class Row(NamedTuple):
    key: Key
    version: str
    data: Data


def decode(body: bytes) -> Data:
    data: Data = msgpack.unpackb(body)
    return data


@dataclass(frozen=True)
class Put:
    """`expect` is the version that the row must have, ABSENT, or None for no condition."""

    key: Key
    data: Data
    expect: str | None = None
    # Random rather than counted, so that a row deleted and made again never matches an old reader.
    version: str = field(default_factory=lambda: os.urandom(8).hex())

    @cached_property
    def body(self) -> bytes:
        body: bytes = msgpack.packb(self.data)
        return body


@dataclass(frozen=True)
class Delete:
    key: Key
    expect: str | None = None


@dataclass(frozen=True)
class Check:
    key: Key
    expect: str


Action = Put | Delete | Check


class Conflict(Exception):
    """An expectation failed, or another transaction held one of the rows. Nothing was written."""


def size_of(action: Action) -> int:
    body = len(action.body) if isinstance(action, Put) else 0
    return len(action.key.partition.encode()) + len(action.key.sort.encode()) + body + _ATTRIBUTE_OVERHEAD_BYTES


class Table(ABC):
    @abstractmethod
    def get_many(self, keys: Sequence[Key]) -> dict[Key, Row]:
        """The rows that exist. Any number of keys, repeats allowed; one round trip, as batches go together."""

    def get(self, key: Key) -> Row | None:
        return self.get_many([key]).get(key)

    @abstractmethod
    def query(
        self,
        partition: str,
        *,
        after: str | None = None,
        before: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[Row]:
        """Rows whose sort key lies strictly between the bounds, in UTF-8 order. Short only when there are no more."""

    def walk(
        self,
        partition: str,
        *,
        start: str | None = None,
        end: str | None = None,
        descending: bool = False,
        page: int = 500,
    ) -> Iterator[list[Row]]:
        """The rows past `start` and short of `end`, a page at a time."""
        while True:
            after, before = (end, start) if descending else (start, end)
            rows = self.query(partition, after=after, before=before, descending=descending, limit=page)
            if rows:
                yield rows
            if len(rows) < page:
                return
            start = rows[-1].key.sort

    def transact(self, actions: Sequence[Action]) -> None:
        """Apply all of the actions durably, or raise Conflict and apply none."""
        if actions:
            _check_limits(actions)
            self._commit(actions)

    def apply_each(self, actions: Sequence[Action]) -> list[Action]:
        """For small actions on distinct rows, which need not succeed together.

        Gives back those to try again: a conflict can hold back an action's neighbours too.
        """
        refusals = together([partial(self._refused, [action]) for action in actions])
        return [action for refused in refusals for action in refused]

    def _refused(self, actions: Sequence[Action]) -> Sequence[Action]:
        try:
            self.transact(actions)
        except Conflict:
            return actions
        return []

    @abstractmethod
    def _commit(self, actions: Sequence[Action]) -> None: ...

    @abstractmethod
    def scrub(self) -> None:
        """Remove what deleted rows left behind in the storage that the adapter controls."""


def _check_limits(actions: Sequence[Action]) -> None:
    if len(actions) > MAX_TRANSACTION_ACTIONS:
        raise ValueError(f"A transaction holds at most {MAX_TRANSACTION_ACTIONS} actions, not {len(actions)}.")
    if len({action.key for action in actions}) < len(actions):
        raise ValueError("A transaction may name a row only once.")
    for partition, sort in (action.key for action in actions):
        if not (
            0 < len(partition.encode()) <= MAX_PARTITION_KEY_BYTES and 0 < len(sort.encode()) <= MAX_SORT_KEY_BYTES
        ):
            raise ValueError("A key is empty or too long.")
    sizes = [size_of(action) for action in actions]
    if max(sizes) > MAX_ITEM_BYTES:
        raise ValueError(f"A row holds at most {MAX_ITEM_BYTES} bytes, not {max(sizes)}.")
    if sum(sizes) > MAX_TRANSACTION_BYTES:
        raise ValueError(f"A transaction holds at most {MAX_TRANSACTION_BYTES} bytes, not {sum(sizes)}.")
