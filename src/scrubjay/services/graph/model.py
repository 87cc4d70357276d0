"""The graph as passages. Each record that holds a document's words carries that document's labels and no other's.

An entity is not stored. It is the mentions of its id that a caller can see, so it goes with the last of them.
"""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import regex

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ids import ID_LENGTH, digest
from scrubjay.ports.table import Data
from scrubjay.services.actor import Actor
from scrubjay.store.passage import PINNABLE, Header, Passage

MENTION, ASSERTION, EVENT, LEDGER = "mention", "assertion", "event", "ledger"
PARAGRAPH, WATCH, IDENTITY, VOCABULARY = "paragraph", "watch", "identity", "vocabulary"
PENDING = {"pending": "yes"}
"""The label of a ledger whose document's facts have not been found."""
MAX_NAME, MAX_OBJECT, MAX_PREDICATE, MAX_QUOTE = 200, 500, 80, 1500
MAX_NAME_WORDS = 8
PREDICATE_FORM = r"[\p{L}\p{M}\p{N}]+(?:_[\p{L}\p{M}\p{N}]+)*"

Origin = Literal["agent", "model", "rules"]
Precision = Literal["year", "month", "day", "time"]
Labels = Mapping[str, str]

_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "‐": "-", "–": "-", "—": "-"})
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
ORNAMENTS = frozenset(
    {"the", "mr", "mrs", "ms", "dr", "prof", "inc", "corp", "corporation", "co", "company", "ltd", "llc", "gmbh", "plc"}
)


@dataclass(frozen=True)
class Viewer:
    actor: Actor
    corpus: str | None = None
    """The one corpus that the credential or the call is limited to."""
    reads_documents: bool = True
    narrowed: Labels = field(default_factory=dict)
    """Labels that leave out whatever has another value for them."""

    @classmethod
    def of_job(cls, space: str) -> Self:
        return cls(Actor(space, "scrubjay"))

    @property
    def space(self) -> str:
        return self.actor.space

    @property
    def labels(self) -> dict[str, str]:
        return self.actor.labels({"corpus": self.corpus} if self.corpus else {})

    @property
    def scope(self) -> dict[str, str]:
        return scope_of(self.actor.pinned)

    def sees(self, header: Header) -> bool:
        agrees = all(header.labels.get(name, value) == value for name, value in self.narrowed.items())
        return agrees and self.labels.items() <= header.labels.items()

    def require_every_corpus(self) -> None:
        if self.corpus:
            raise ScrubjayError("forbidden", "This changes every corpus, and the credential is limited to one.")


@dataclass(frozen=True)
class Name:
    text: str
    type: str | None = None


@dataclass(frozen=True, kw_only=True)
class Fact:
    subject: Name
    predicate: str
    object: Name
    quote: str
    valid_from: int | None = None
    valid_to: int | None = None


@dataclass(frozen=True, kw_only=True)
class Happening:
    title: str
    occurred_at: int
    precision: Precision
    names: list[Name]
    quote: str


@dataclass(frozen=True)
class Sighting:
    name: Name
    quote: str


Finding = Fact | Happening | Sighting


def scope_of(labels: Labels) -> dict[str, str]:
    """Names, merges and predicates are shared by the corpora of one scope, and never between scopes."""
    return {name: labels[name] for name in PINNABLE if name in labels}


def record_id(*parts: object) -> str:
    return digest(*parts)[:ID_LENGTH]


def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).translate(_PLAIN).casefold().split())


def entity_id(labels: Labels, name: str, kind_of_thing: str | None = None) -> str:
    return record_id("entity", scope_of(labels), plain(name), kind_of_thing)


def likeness(labels: Labels, name: str) -> str:
    """Equal for names that differ only in punctuation, spacing, accents, word order, title or legal form."""
    words = _WORD.findall(regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", plain(name))))
    kept = [word for word in words if word not in ORNAMENTS] or words
    return record_id(scope_of(labels), "".join(reversed(kept) if len(kept) == 2 and "," in name else kept) or name)


def predicate_id(text: str) -> str:
    if not (name := "_".join(_WORD.findall(plain(regex.sub(r"(?<=\p{Ll})(?=\p{Lu})", " ", text))))):
        raise ScrubjayError("invalid_argument", "A predicate needs a letter or a digit, as in works_at.")
    return name


def mention_id(document_id: str, entity: str) -> str:
    return record_id(MENTION, document_id, [entity])


def vocabulary_id(labels: Labels) -> str:
    return record_id(VOCABULARY, scope_of(labels))


def with_details(record: Passage, **changes: Any) -> Passage:
    """A value of None removes the detail."""
    return replace(record, details=present(**{**record.details, **changes}), updated_at=times.now())


def present(**fields: Any) -> Data:
    return {name: value for name, value in fields.items() if value is not None}


def iso(moment: int | None) -> str | None:
    return None if moment is None else times.to_iso(moment)


def not_found(what: str) -> ScrubjayError:
    return ScrubjayError("not_found", f"No {what} has that id. Check it and the tenant.")
