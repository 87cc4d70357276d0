"""Takes a document from its parsed text to served chunks. The record holds all progress, so anyone can go on."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from scrubjay.errors import ScrubjayError
from scrubjay.ids import new_id
from scrubjay.ports.parser import DEFAULT_MAX_BYTES, Block
from scrubjay.ports.table import Data
from scrubjay.search.windows import with_vectors
from scrubjay.services.core import Core
from scrubjay.services.documents import model, sharing
from scrubjay.services.documents.chunking import Chunk, chunks_of
from scrubjay.services.documents.configuration import RETRIEVAL, Configuration
from scrubjay.services.documents.following import extraction_ticket
from scrubjay.services.documents.model import CHUNK, Corpus, Document
from scrubjay.services.documents.parting import Follower, Parting
from scrubjay.services.documents.schedule import collection_ticket
from scrubjay.services.upkeep.embedding import EMBED
from scrubjay.store.batch import Batch
from scrubjay.store.jobs import standing_ticket
from scrubjay.store.passage import Body
from scrubjay.store.selection import Selection

TOO_LARGE = f"The file is larger than {DEFAULT_MAX_BYTES // 2**20} MB, the limit for a document. Split it."
# With its two listings and perhaps a blob, a chunk is four of a transaction's hundred actions.
CHUNKS_AT_ONCE = 22
# Leaving the archive rewrites up to seventeen listings and totals, with the last chunks.
_CHUNKS_WHILE_REVIVING = 18
LONGEST_NOTE = 500

Change = Callable[[Batch, Document], Document | None]


@dataclass
class Building:
    core: Core
    configuration: Configuration
    source_followers: list[Follower] = field(default_factory=list)

    def current(self, space: str, document_id: str) -> Document | None:
        return model.live_one(self.core.reader, self.core.reader.state(space), document_id)

    def failed(self, batch: Batch, document: Document, message: str) -> Document:
        """An earlier version goes on serving, unless the document mirrors an object that no longer has that text."""
        batch.submit(collection_ticket(batch.state.space, document.record.labels))
        after = document.changed(
            unread=None, building=None, revives=None, stale=document.abandoned, error=message[:LONGEST_NOTE]
        )
        if document.facts.object_version or not document.facts.serving:
            return after.changed(stale=document.uploads, serving=None, chunks=0, flagged=None).with_text("")
        return after.changed(content_claim=None)

    def rechunked(self, batch: Batch, document: Document) -> Document:
        corpus = Corpus.of(batch.state.space, document.record.labels)
        size = self.configuration.effective(self.configuration.read(batch.state, corpus, RETRIEVAL)[0]).chunk_size
        building = {"upload": new_id(), "chunk_size": size, "done": 0}
        return document.changed(building=building, stale=document.abandoned, error=None)

    def advance(self, space: str, document_id: str, deadline: float) -> Document | None:
        """Writes, names, flags and removes chunks until the document is settled or the time is up."""
        document = self.current(space, document_id)
        while document and time.monotonic() < deadline:
            facts = document.facts
            if facts.flagged is not None:
                document = self.change(space, document_id, self._flag_some)
            elif facts.building:
                document = self._build(space, document, facts.building, deadline)
            elif facts.arriving and not facts.unread:
                document = self._take_source(space, document_id, deadline)
            elif facts.is_renamed:
                document = self._rename(space, document)
            elif facts.stale and self.remove_chunks(space, facts.stale[0], deadline):
                document = self.change(space, document_id, partial(_without_stale, upload=facts.stale[0]))
            else:
                break
        return document

    def change(self, space: str, document_id: str, how: Change) -> Document | None:
        """The document afterwards. `how` gives None to leave it as it is."""

        def plan(batch: Batch) -> Document | None:
            before = model.live_one(self.core.reader, batch.state, document_id)
            after = before and how(batch, before)
            return after.save(batch, before) if after else before

        return self.core.writer.commit(space, plan)

    def remove_chunks(self, space: str, upload: str, deadline: float) -> bool:
        """False if some are left."""

        def plan(ids: list[str], batch: Batch) -> None:
            for chunk in self.core.reader.get(space, ids).values():
                batch.remove(chunk)

        headers = self.core.reader.walk(space, Selection(kind=CHUNK, viewer=None, labels={"upload": upload}))
        while ids := [header.id for header in islice(headers, CHUNKS_AT_ONCE)]:
            if time.monotonic() > deadline:
                return False
            self.core.writer.commit(space, partial(plan, ids))
        return True

    def _build(self, space: str, document: Document, building: Data, deadline: float) -> Document | None:
        records = self.core.reader.load(space, [document.record])
        if not records or records[0].details.get("building") != building:
            return self.current(space, document.id)
        chunks = chunks_of([Block(**block) for block in json.loads(records[0].loaded.text)], building["chunk_size"])
        if chunks and (names := sharing.names_of(document)):
            chunks[0] = chunks[0].named(names)
        at_once = _CHUNKS_WHILE_REVIVING if document.facts.revives else CHUNKS_AT_ONCE
        while True:
            some = chunks[building["done"] : building["done"] + at_once]
            write = partial(self._write, building, len(chunks), list(zip(some, self._embedded(some), strict=True)))
            try:
                after = self.change(space, document.id, write)
            except ScrubjayError as error:
                if error.code != "quota_exceeded":
                    raise
                return self.change(space, document.id, partial(self.failed, message=error.message))
            following = after and after.facts.building
            if not following or following["upload"] != building["upload"] or time.monotonic() > deadline:
                return after
            building = following

    def _take_source(self, space: str, document_id: str, deadline: float) -> Document | None:
        """In a transaction of its own, since the last chunks may fill theirs."""

        def plan(batch: Batch) -> list[str]:
            now = model.live_one(self.core.reader, batch.state, document_id)
            if not (now and now.facts.arriving) or now.facts.unread or now.facts.building:
                return []
            return Parting(self.core.reader, batch).settle_one(now, self.source_followers)

        for left in self.core.writer.commit(space, plan):
            self.advance(space, left, deadline)
        return self.current(space, document_id)

    def _rename(self, space: str, document: Document) -> Document | None:
        """Only the first chunk is written again, so a name costs one vector and every chunk keeps its id."""
        names, serving = sharing.names_of(document), document.facts.serving
        ids = [model.chunk_id(serving, 0)] if serving else []
        first = self.core.reader.get_loaded(space, ids)
        chunks = [Chunk(model.text_of(one), one.details).named(names) for one in first]
        bodies = self._embedded(chunks) if chunks else []

        def write(batch: Batch, now: Document) -> Document | None:
            if (sharing.names_of(now), now.facts.serving) != (names, serving):
                return None
            for stored, chunk, body in zip(self.core.reader.get(space, ids).values(), chunks, bodies, strict=False):
                named = model.with_text(stored, body.text)
                batch.save(stored, replace(named, body=body, window_count=len(body.windows), details=chunk.details))
                if not body.vectors:
                    batch.submit(standing_ticket(space, EMBED))
            return now.changed(is_renamed=None)

        try:
            return self.change(space, document.id, write)
        except ScrubjayError as error:
            if error.code != "quota_exceeded":
                raise
            # A name is not worth failing the document. Reindexing adds it.
            return self.change(space, document.id, lambda _, now: now.changed(is_renamed=None))

    def _embedded(self, chunks: list[Chunk]) -> list[Body]:
        bodies = [chunk.body() for chunk in chunks]
        try:
            return with_vectors(self.core.ports.embedder, bodies)
        except ScrubjayError:
            return bodies

    def _write(
        self, building: Data, total: int, some: list[tuple[Chunk, Body]], batch: Batch, document: Document
    ) -> Document | None:
        if document.facts.building != building:
            return None
        upload, record = building["upload"], document.record
        labels = {**record.labels, "document": document.id, "upload": upload}
        for index, (chunk, body) in enumerate(some, building["done"]):
            fields = {"body": body, "details": {**chunk.details, "index": index}}
            batch.save(None, model.new_passage(batch.state, CHUNK, model.chunk_id(upload, index), labels, **fields))
        if not all(body.vectors for _, body in some):
            batch.submit(standing_ticket(batch.state.space, EMBED))
        if (done := building["done"] + len(some)) < total:
            return document.changed(building={**building, "done": done})
        batch.submit(extraction_ticket(batch.state.space, document.id))
        stale = [*document.facts.stale, *filter(None, [document.facts.serving])]
        if document.facts.revives:
            document = document.changed(archived_at=None, revives=None)
        flagged = 0 if document.facts.archived_at else None
        served = document.changed(serving=upload, served_claim=document.facts.content_claim, chunks=total)
        return served.changed(building=None, stale=stale, flagged=flagged)

    def _flag_some(self, batch: Batch, document: Document) -> Document | None:
        """A search checks the record, so this only keeps archived chunks from crowding its candidates."""
        facts, archived = document.facts, document.record.archived
        if facts.flagged is None:
            return None
        end = min(facts.flagged + CHUNKS_AT_ONCE, facts.chunks)
        ids = [model.chunk_id(str(facts.serving), index) for index in range(facts.flagged, end)]
        for chunk in self.core.reader.get(batch.state.space, ids).values():
            if chunk.archived != archived:
                batch.save(chunk, replace(chunk, archived=archived))
        return document.changed(flagged=end if end < facts.chunks else None)


def _without_stale(_: Batch, document: Document, upload: str) -> Document:
    return document.changed(stale=[other for other in document.facts.stale if other != upload])
