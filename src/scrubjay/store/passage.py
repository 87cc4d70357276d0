"""The one kind of record that is searched: text, vectors, labels and times."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, NamedTuple

from scrubjay.ids import ID_LENGTH, digest
from scrubjay.ports.table import Data

INDEXED_KINDS = ("memory", "chunk", "mention", "assertion", "event")
CITING_KINDS = ("watch", "paragraph", "assertion", "event", "mention", "ledger")
"""The graph's records of one document. They carry its labels, and are erased with it."""
KINDS = tuple(dict.fromkeys((*INDEXED_KINDS, "document", "setting", *CITING_KINDS, "identity", "vocabulary")))
"""A passage of the other kinds has no windows. It is never searched, but is listed, erased and exported alike."""
LABELS = ("upload", "user", "session", "corpus", "agent", "namespace", "document")
"""In the order in which a listing prefers to follow them."""
PINNABLE = ("user", "session", "agent", "namespace")
"""The labels to which a credential can be pinned."""

_TIME_OFFSET = 1 << 60  # Keeps times before 1970 positive in a sort key.


@dataclass(frozen=True, kw_only=True, slots=True)
class Header:
    """What decides who sees a passage. Listings hold a copy, so that they filter without reading records."""

    id: str
    kind: str
    occurred_at: int
    labels: Mapping[str, str] = field(default_factory=dict)
    owner: str | None = None
    """Set on a personal passage."""
    pinned: bool = False
    archived: bool = False
    failed: bool = False
    """A document that has no text to serve, because its file could not be read."""
    deleted_until: int | None = None
    """Deleted in bulk, and restorable until this time."""
    replaced_at: int | None = None
    version_of: str | None = None
    """On the copy that an update keeps: the passage whose earlier text this is."""
    epoch: int = 0
    """How many tombstones the space had seen when the passage was made or restored."""

    @property
    def is_put_away(self) -> bool:
        return self.archived or self.deleted_until is not None

    @property
    def is_unserved(self) -> bool:
        return self.archived or self.failed or self.replaced_at is not None

    @property
    def order(self) -> str:
        """By time, then by id, because imported turns share timestamps."""
        return f"{self.occurred_at + _TIME_OFFSET:016x}{self.id}"


class Body(NamedTuple):
    text: str
    windows: list[list[int]]
    """Start and end of each stretch of the text that is indexed by itself."""
    model: str | None = None
    vectors: bytes = b""
    """One int8 row for each window; empty while the embedder is away."""
    word_model: str | None = None
    words: bytes = b""
    """A vector for each word, if the best ranking was on."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Passage(Header):
    created_at: int
    updated_at: int
    valid_from: int
    stated_at: int
    """When it was last said: its time, or that of a later update or repeat."""
    size: int
    window_count: int
    body: Body | None = None
    """None for a long text that has not been loaded from its blob."""
    blob: str | None = None
    speaker: str | None = None
    is_turn: bool = False
    claims: list[str] = field(default_factory=list)
    """Fingerprints that no other passage of the space may hold. They make a repeated write harmless."""
    lineage: str | None = None
    revision: int = 0
    """Passages that replace one another share a lineage, and count up in it."""
    details: Data = field(default_factory=dict)
    """The owning service's own fields."""
    version: str = ""

    @property
    def loaded(self) -> Body:
        assert self.body is not None
        return self.body

    @property
    def may_repeat(self) -> bool:
        """People say the same thing twice in a conversation, and each time is a turn."""
        return self.is_turn and "session" in self.labels

    @property
    def thread(self) -> str | None:
        """Names a turn's conversation. Its turns share labels and owner, so whoever sees one may see all."""
        return digest(self.kind, dict(self.labels), self.owner) if self.is_turn else None

    @property
    def locator(self) -> "Locator":
        return Locator(self.thread or "", self.order)


class Locator(NamedTuple):
    """Enough to find a passage and its neighbouring turns. It never changes, and holds no text."""

    thread: str
    order: str

    @property
    def id(self) -> str:
        return self.order[-ID_LENGTH:]


def header_data(header: Header) -> Data:
    return _without_defaults(header, _HEADER_DEFAULTS)


def passage_data(passage: Passage) -> Data:
    data = _without_defaults(passage, _PASSAGE_DEFAULTS)
    data.pop("version", None)
    if passage.blob:
        data.pop("body", None)
    return data


def passage_from(data: Data, version: str) -> Passage:
    body = data.pop("body", None)
    return Passage(**data, body=body and Body(*body), version=version)


def _without_defaults(record: Header, defaults: list[tuple[str, Any]]) -> Data:
    return {name: value for name, default in defaults if (value := getattr(record, name)) != default}


def _defaults(shape: type[Header]) -> list[tuple[str, Any]]:
    return [(f.name, f.default if f.default_factory is MISSING else f.default_factory()) for f in fields(shape)]


_HEADER_DEFAULTS, _PASSAGE_DEFAULTS = _defaults(Header), _defaults(Passage)
