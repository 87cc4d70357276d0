"""A document, its chunks and their corpus, as passages.

A document's record says which upload's chunks are served. Chunks of any other upload are being built or removed.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ids import ID_LENGTH, digest, is_id
from scrubjay.ports.table import Data
from scrubjay.services.actor import Actor
from scrubjay.store.batch import Batch
from scrubjay.store.jobs import Ticket
from scrubjay.store.passage import Body, Header, Passage
from scrubjay.store.reader import Reader
from scrubjay.store.selection import Selection
from scrubjay.store.state import SpaceState

DOCUMENT, CHUNK, SETTING = "document", "chunk", "setting"
INGEST = "ingest"
UNTITLED = "untitled"
Status = Literal["processing", "ready", "failed", "archived"]


@dataclass(frozen=True)
class Corpus:
    """As one caller sees it."""

    actor: Actor
    name: str

    @classmethod
    def of(cls, space: str, labels: Mapping[str, str]) -> Self:
        """For a job, which acts for whoever has these labels."""
        pinned = {name: value for name, value in labels.items() if name != "corpus"}
        return cls(Actor(space, "scrubjay", pinned), labels["corpus"])

    @property
    def space(self) -> str:
        return self.actor.space

    @property
    def labels(self) -> dict[str, str]:
        return self.actor.labels({"corpus": self.name})

    def selection(self, kind: str) -> Selection:
        return self.actor.selection(kind, self.labels)

    def fingerprint(self, *parts: object) -> str:
        """Without the space's name, under another of which the corpus may be imported."""
        return digest(self.labels, *parts)[:ID_LENGTH]

    def content_claim(self, digest_of_bytes: str) -> str:
        return self.fingerprint("content", digest_of_bytes)

    def origin_claim(self, origin: str | None) -> str | None:
        return origin and self.fingerprint("origin", origin)


@dataclass(frozen=True, kw_only=True)
class Facts:
    """The `details` of a document's record, whose text is the parsed blocks as JSON."""

    name: str
    source_uri: str | None = None
    is_source_cut: bool | None = None
    """The source's address had credentials, and what is kept of it cannot be fetched."""
    source_type: str | None = None
    """The `mime_type` that the caller gave, by which the source is read again."""
    copies: list[Data] | None = None
    """Every file that it stands for, once its bytes have come again. See `sharing`."""
    sources: dict[str, int] | None = None
    """The origin claims of the copies that it holds a `share_claim` for, with when each last sent these bytes."""
    arriving: dict[str, int] | None = None
    """Likewise, sources that another document stands for until this one is served. See `parting`."""
    is_renamed: bool | None = None
    """Its first chunk has still to be given the names that are searched."""
    object_version: str | None = None
    """Set on a document that mirrors an S3 object."""
    content_claim: str | None = None
    origin_claim: str | None = None
    unread: Data | None = None
    """The source that has still to be parsed: `blob` and `until`, or `uri`; `mime_type`; `attempts`."""
    building: Data | None = None
    """The chunks that are being written: `upload`, `chunk_size`, `done`."""
    serving: str | None = None
    served_claim: str | None = None
    """The `content_claim` of the bytes that are served, which a coming version may not share."""
    chunks: int = 0
    stale: list[str] = field(default_factory=list)
    """Uploads whose chunks have still to be removed."""
    flagged: int | None = None
    """How many chunks have followed the latest archiving or restoring. None when all have."""
    error: str | None = None
    metadata: Data = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    uploaded_at: int = 0
    archived_at: int | None = None
    revives: bool | None = None
    """An archived document has a new version on the way, and leaves the archive only when that is whole."""
    same_as: str | None = None
    """What came to an upload URL, or was fetched later, was already this other document."""


@dataclass(frozen=True)
class Document:
    record: Passage
    facts: Facts

    @classmethod
    def of(cls, record: Passage) -> Self:
        return cls(record, Facts(**record.details))

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def status(self) -> Status:
        if self.facts.archived_at and not self.facts.revives:
            return "archived"
        return "processing" if self.facts.unread or self.facts.building else "failed" if self.facts.error else "ready"

    @property
    def is_settled(self) -> bool:
        facts = self.facts
        has_work = facts.unread or facts.building or facts.arriving or facts.stale or facts.is_renamed
        return not has_work and facts.flagged is None

    @property
    def is_being_replaced(self) -> bool:
        """If the coming text fails, the old one stays, so no other file may join it for the coming bytes."""
        facts = self.facts
        is_read_again = facts.content_claim and facts.content_claim == facts.served_claim
        return bool(facts.serving and (facts.unread or facts.building) and not is_read_again)

    @property
    def uploads(self) -> list[str]:
        return [*filter(None, [self.facts.serving]), *self.abandoned]

    @property
    def abandoned(self) -> list[str]:
        """The stale uploads, once the one that is being built is given up."""
        return [*self.facts.stale, *([self.facts.building["upload"]] if self.facts.building else [])]

    def changed(self, **changes: Any) -> "Document":
        return Document(self.record, replace(self.facts, **changes))

    def archived(self) -> "Document":
        return self.changed(archived_at=times.now(), revives=None, flagged=0)

    def restored(self) -> "Document":
        """Its time to live starts again, or the next collection would take it back."""
        return self.changed(archived_at=None, revives=None, flagged=0, uploaded_at=times.now())

    def with_text(self, text: str) -> "Document":
        return Document(with_text(self.record, text), self.facts)

    def save(self, batch: Batch, before: "Document | None") -> "Document":
        facts, now = self.facts, times.now()
        record = replace(
            self.record,
            details={name: value for name, value in vars(facts).items() if value is not None},
            claims=[*filter(None, (facts.content_claim, facts.origin_claim)), *map(share_claim, facts.sources or ())],
            archived=bool(facts.archived_at),
            failed=self.status == "failed" and not facts.serving,
            replaced_at=now if facts.same_as else None,
            updated_at=now,
        )
        batch.save(before.record if before else None, record)
        return Document(record, facts)

    def summary(self) -> Data:
        facts = self.facts
        shown = {"document_id": self.id, "filename": facts.name, "status": self.status, "chunks_count": facts.chunks}
        return {**shown, **({"error_message": facts.error} if facts.error else {})}

    def listing(self) -> Data:
        created_at = times.to_iso(self.record.created_at)
        return {**self.summary(), "source_uri": self.facts.source_uri, "created_at": created_at}


def share_claim(origin_claim: str) -> str:
    """Leads from a source to the document that it shares. Its origin claim stays free for a new version."""
    return digest("share", origin_claim)[:ID_LENGTH]


def new_passage(state: SpaceState, kind: str, passage_id: str, labels: Mapping[str, str], **fields: Any) -> Passage:
    moments = dict.fromkeys(("occurred_at", "created_at", "updated_at", "valid_from", "stated_at"), times.now())
    body: Body = fields.pop("body", Body("", []))
    given = {**moments, "size": len(body.text.encode()), "window_count": len(body.windows), **fields}
    return Passage(id=passage_id, kind=kind, labels=labels, epoch=state.meta.epoch, body=body, **given)


def with_text(record: Passage, text: str) -> Passage:
    return replace(record, body=Body(text, []), blob=None, size=len(text.encode()))


def chunk_id(upload: str, index: int) -> str:
    return digest(upload, index)[:ID_LENGTH]


def text_of(chunk: Passage) -> str:
    """Less the document's names, which follow the text of its first chunk only so that they are searched."""
    return chunk.loaded.text[: chunk.details.get("end")]


def ingest_ticket(space: str, document_id: str, delay_seconds: float = 0) -> Ticket:
    """One job for each document, so that its lease keeps two workers apart."""
    due_at = times.now() + int(delay_seconds * times.SECOND)
    return Ticket(space=space, kind=INGEST, job_id=document_id, due_at=due_at)


def live(reader: Reader, state: SpaceState, ids: Iterable[str]) -> dict[str, Document]:
    """Whoever they belong to."""
    records = reader.get(state.space, filter(is_id, ids)).values()
    return {one.id: Document.of(one) for one in records if one.kind == DOCUMENT and not state.is_deleted(one)}


def live_one(reader: Reader, state: SpaceState, document_id: str) -> Document | None:
    return live(reader, state, [document_id]).get(document_id)


def holders(reader: Reader, batch: Batch, claims: Iterable[str | None]) -> list[Document]:
    """In the order of the claims. A deleted one that its erasure has not reached is removed, to free its claims."""
    space, wanted = batch.state.space, [claim for claim in claims if claim]
    ids = reader.holders(space, wanted)
    # A source has two claims, and two uploads could each take one on finding the other free.
    batch.count_on_free(claim for claim in wanted if claim not in ids)
    records = reader.get(space, [ids[claim] for claim in wanted if claim in ids]).values()
    for record in records:
        if batch.state.is_deleted(record) and record.locator not in batch.changed:
            batch.remove(record)
    return [Document.of(record) for record in records if not batch.state.is_deleted(record)]


def find_all(reader: Reader, state: SpaceState, corpus: Corpus, ids: list[str]) -> list[Document]:
    found, selection = live(reader, state, ids), corpus.selection(DOCUMENT)
    documents = [found.get(one) for one in ids]
    if not all(document and selection.admits(document.record) for document in documents):
        raise ScrubjayError("not_found", "No document of this corpus has that id. Check `session_id` and the tenant.")
    return [
        find(reader, state, corpus, document.facts.same_as) if document.facts.same_as else document
        for document in filter(None, documents)
    ]


def find(reader: Reader, state: SpaceState, corpus: Corpus, document_id: str) -> Document:
    return find_all(reader, state, corpus, [document_id])[0]


def headers(
    reader: Reader, state: SpaceState, selection: Selection, start: str | None = None, page: int = 500
) -> Iterator[Header]:
    """Of the documents that a listing shows, newest first."""
    found = reader.walk(state.space, selection, start=start, page=page)
    return (header for header in found if header.replaced_at is None and not state.is_deleted(header))
