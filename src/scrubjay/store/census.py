"""Running totals of documents. A row counts those whose headers agree, so whatever judges a header judges the row."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from scrubjay.ids import digest
from scrubjay.ports.table import ABSENT, Action, Data, Delete, Key, Put, Row, Table
from scrubjay.store import keys
from scrubjay.store.passage import PINNABLE, Header, header_data
from scrubjay.store.selection import Selection
from scrubjay.store.state import SpaceState

# Twice this, in hexadecimal, leaves room in a sort key for two digests.
_NAME_BYTES = 400
_ROWS_AT_ONCE = 1000


class Group(NamedTuple):
    header: Header
    """With no id or time."""
    size: int


class Recount:
    """What some writes do to the totals."""

    def __init__(self, space: str) -> None:
        self._space = space
        self._changes = Counter[Key]()
        self._headers: dict[Key, Data] = {}

    @property
    def keys(self) -> list[Key]:
        return [key for key, change in self._changes.items() if change]

    def add(self, one: Header, change: int) -> None:
        if one.kind != "document" or one.replaced_at is not None or one.deleted_until is not None:
            return
        alike = {name: getattr(one, name) for name in ("kind", "labels", "owner", "pinned", "archived", "epoch")}
        header = header_data(Header(id="", occurred_at=0, **alike))
        sort = _prefix(one.labels.get("corpus", "")) + digest(alike)
        for labels in ({}, *({name: one.labels[name]} for name in PINNABLE if name in one.labels)):
            key = Key(_partition(self._space, labels), sort)
            self._changes[key] += change
            self._headers[key] = header

    def actions(self, stored: Mapping[Key, Row]) -> Iterator[Action]:
        """A row goes with its last document, and takes the labels with it."""
        for key in self.keys:
            row = stored.get(key)
            size, version = self._changes[key] + (row.data["size"] if row else 0), row.version if row else ABSENT
            yield Put(key, {"header": self._headers[key], "size": size}, version) if size > 0 else Delete(key, version)


def groups(table: Table, state: SpaceState, selection: Selection, after: str | None = None) -> Iterator[Group]:
    """Of the documents that a listing shows, in order of their corpus's name, from past the corpus `after`."""
    only = selection.labels.get("corpus")
    start = max(_prefix(only) if only else "", _end(after) if after else "") or None
    end = _end(only) if only else None
    for rows in table.walk(_partition(state.space, selection.labels), start=start, end=end, page=_ROWS_AT_ONCE):
        for row in rows:
            header = Header(**row.data["header"])
            if selection.admits(header) and not state.is_deleted(header):
                yield Group(header, row.data["size"])


def _partition(space: str, labels: Mapping[str, str]) -> str:
    name = next((name for name in PINNABLE if name in labels), None)
    return keys.by_label(space, "census", name, labels[name]) if name else keys.by_kind(space, "census")


def _prefix(corpus: str) -> str:
    return f"{corpus.encode()[:_NAME_BYTES].hex()}-{digest(corpus)}"


def _end(corpus: str) -> str:
    return f"{_prefix(corpus)}~"
