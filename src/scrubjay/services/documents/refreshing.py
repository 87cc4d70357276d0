"""Gives a document what its source says now, without taking the old text from other files that had it."""

from dataclasses import dataclass

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ids import new_id
from scrubjay.services.documents import model, sharing
from scrubjay.services.documents.model import DOCUMENT, Corpus, Document, Facts
from scrubjay.services.documents.parsing import Reading
from scrubjay.services.documents.parting import Parting
from scrubjay.store.batch import Batch
from scrubjay.store.reader import Reader


@dataclass
class Refresh:
    """Of one document, within one transaction. `reading` is of the source that it cites."""

    reader: Reader
    batch: Batch
    document: Document
    reading: Reading

    @property
    def _corpus(self) -> Corpus:
        return Corpus.of(self.batch.state.space, self.document.record.labels)

    @property
    def _content_claim(self) -> str:
        return self._corpus.content_claim(str(self.reading.digest))

    def save(self) -> Document | None:
        """The source's document afterwards, or None if the source says what it did."""
        document = self.document
        if document.facts.content_claim == self._content_claim and not document.facts.error:
            return None
        read = self.reading.change(self.batch, document)
        if read.facts.error:
            raise ScrubjayError("fetch_failed", read.facts.error)
        known = [one.loaded.text for one in self.reader.load(self._corpus.space, [document.record])]
        if known == [read.record.loaded.text]:
            return self._save_read(read, document) if document.facts.error else None
        return self._save_read(read, document) if document.facts.origin_claim else self._part()

    def _part(self) -> Document:
        """A document that an upload has made for the source is left as it is, since it may be read another way."""
        document, source = self.document, sharing.cited_copy(self.document)
        origin_claim = self._corpus.origin_claim(source.address)
        own = next(iter(model.holders(self.reader, self.batch, [origin_claim])), None)
        if own and own.facts.unread:
            # It may come to nothing, and the watch would be lost with it.
            raise ScrubjayError("conflict", "An upload from that source has still to be read. Try again later.")
        staying = [copy for copy in sharing.copies_of(document) if copy.address != source.address]
        if staying or own:
            Parting(self.reader, self.batch).leave(document, staying)
        if own:
            return own
        before = None if staying else document
        blank = Document(model.new_passage(self.batch.state, DOCUMENT, new_id(), self._corpus.labels), Facts(name=""))
        start = sharing.standing_for(before or blank, [source], origin_claim)
        return self._save_read(self.reading.change(self.batch, start), before)

    def _save_read(self, read: Document, before: Document | None) -> Document:
        space, claim = self._corpus.space, self._content_claim
        is_free = self.reader.holders(space, [claim]).get(claim, read.id) == read.id
        self.batch.submit(model.ingest_ticket(space, read.id))
        return read.changed(content_claim=claim if is_free else None, uploaded_at=times.now()).save(self.batch, before)
