"""The ways in. Each finds or makes the document, and reads as much as the caller's request has time for."""

import hmac
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import unquote

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ids import new_id
from scrubjay.ports.parser import DEFAULT_MAX_BYTES, Link, digest_of
from scrubjay.ports.table import Data
from scrubjay.services.core import Core
from scrubjay.services.documents import model, raw, sharing
from scrubjay.services.documents.building import TOO_LARGE, Building
from scrubjay.services.documents.configuration import LIFECYCLE, Configuration
from scrubjay.services.documents.model import DOCUMENT, Corpus, Document, Facts
from scrubjay.services.documents.parsing import Parsing, Reading, corrects_encoding
from scrubjay.services.documents.parting import Parting
from scrubjay.services.documents.schedule import collection_ticket
from scrubjay.store.batch import Batch

UPLOAD_PATH = "/api/v1/"
URL_SECONDS = 900
# API Gateway waits 30 seconds, of which cold starts take some. MCP clients commonly wait 60.
AWS_REQUEST_SECONDS, LOCAL_REQUEST_SECONDS = 16.0, 45.0
_ARRIVAL = 2 * URL_SECONDS * times.SECOND
_SIGNED = re.compile(r"(^|&)[^=&]*(sig|token|key|secret|credential|password|auth)[^=&]*=", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Upload:
    name: str
    is_named: bool = True
    """False if the caller gave no name, and `name` is a default."""
    origin: str | None = None
    """A later upload from the same origin is a new version."""
    source_uri: str | None = None
    mime_type: str | None = None
    source_type: str | None = None
    """`mime_type` if the caller gave it. One that was assumed for a text says nothing of the text's source."""
    object_version: str | None = None
    is_readable: bool = False
    """Its bytes have been read as its type."""

    @property
    def is_source_cut(self) -> bool | None:
        return self.origin != self.source_uri or None

    def is_version_of(self, corpus: Corpus, document: Document) -> bool:
        return bool(self.origin) and document.facts.origin_claim == corpus.origin_claim(self.origin)

    @property
    def shown_name(self) -> str:
        return " ".join(self.name.split())

    def copy_in(self, corpus: Corpus) -> sharing.Copy:
        origin_claim = corpus.origin_claim(self.origin)
        return sharing.Copy(self.shown_name, self.source_uri, self.is_source_cut, self.source_type, origin_claim)


@dataclass
class Uploading:
    core: Core
    configuration: Configuration
    parsing: Parsing
    building: Building

    @property
    def request_seconds(self) -> float:
        return AWS_REQUEST_SECONDS if self.core.settings.on_aws else LOCAL_REQUEST_SECONDS

    def from_bytes(self, corpus: Corpus, upload: Upload, content: bytes, *, wait: bool) -> Data:
        if len(content) > DEFAULT_MAX_BYTES:
            raise ScrubjayError("too_large", TOO_LARGE)
        deadline, claim = time.monotonic() + self.request_seconds, corpus.content_claim(digest_of(content))
        if known := self._known(corpus, upload, claim):
            return {**self._finish(corpus, known, deadline if wait else 0), "duplicate": True}
        if wait and (reading := self._read_now(upload, content)):
            return self._build_now(corpus, upload, claim, reading, deadline)
        document, blob = self._expect(corpus, upload, claim)
        self.receive(blob, content)
        return document.summary()

    def from_uri(self, corpus: Corpus, uri: str, name: str | None, mime_type: str | None, *, wait: bool) -> Data:
        deadline, link = time.monotonic() + self.request_seconds, self.core.content.sources.link(corpus.space, uri)
        shown = _citable(uri, link)
        default = unquote(link.label.rstrip("/").rpartition("/")[2])
        upload = Upload(
            name=name or default,
            is_named=bool(name),
            origin=uri,
            source_uri=shown,
            mime_type=mime_type,
            source_type=mime_type,
        )
        if not (wait and (reading := self._read_now(upload, link))):
            return self.read_later(corpus, upload, uri).summary()
        claim = reading.digest and corpus.content_claim(reading.digest)
        if claim and (known := self._known(corpus, upload, claim)):
            return {**self._finish(corpus, known, deadline), "duplicate": True}
        return self._build_now(corpus, upload, claim, reading, deadline)

    def read_later(self, corpus: Corpus, upload: Upload, uri: str) -> Document:
        unread = {"uri": uri, "mime_type": upload.mime_type}
        return self._begin(corpus, upload, None, lambda _, document: document.changed(unread=unread), 0)

    def create_url(self, corpus: Corpus, upload: Upload, origin: str | None) -> Data:
        objects, bucket = self.core.ports.objects, self.core.settings.bucket
        if not (objects or origin):
            raise ScrubjayError(
                "invalid_argument", "This server is not on HTTP, so it has no URL. Use upload_document's `file_path`."
            )
        if self._is_being_read(corpus, upload):
            # The URL may never be used, and must not take the place of a version that was acknowledged.
            raise ScrubjayError(
                "conflict", "An earlier upload from that source is still being read. Try again shortly."
            )
        document, blob = self._expect(corpus, upload, None)
        return {
            "upload_url": objects.upload_url(bucket, blob, URL_SECONDS)
            if objects and bucket
            else f"{origin}{UPLOAD_PATH}{blob}",
            "method": "PUT",
            "expires_at": times.to_iso(times.now() + URL_SECONDS * times.SECOND),
            "max_bytes": DEFAULT_MAX_BYTES,
            "document_id": document.id,
            "message": "PUT the file's bytes to upload_url, then call get_document_status.",
        }

    def awaiting(self, blob: str) -> Document:
        """The document whose upload URL names this blob."""
        if owner := raw.owner_of(blob):
            for document in model.live(self.core.reader, self.core.reader.state(owner[0]), owner[1:]).values():
                unread = document.facts.unread or {}
                is_open = times.now() < document.facts.uploaded_at + URL_SECONDS * times.SECOND
                if is_open and hmac.compare_digest(unread.get("blob", ""), blob):
                    return document
        raise ScrubjayError("forbidden", "This upload URL is used, expired or unknown. Call create_upload_url again.")

    def receive(self, blob: str, content: bytes) -> None:
        self.core.ports.blobs.put(blob, content)
        self.arrived(blob)

    def arrived(self, blob: str) -> None:
        """The job also removes a blob that nothing waits for."""
        if owner := raw.owner_of(blob):
            self.core.writer.submit(model.ingest_ticket(*owner))

    def _is_being_read(self, corpus: Corpus, upload: Upload) -> bool:
        reader, claim = self.core.reader, corpus.origin_claim(upload.origin)
        holders = reader.holders(corpus.space, [claim] if claim else []).values()
        for document in model.live(reader, reader.state(corpus.space), holders).values():
            return bool(document.facts.building) or self._can_be_read(corpus, document)
        return False

    def _can_be_read(self, corpus: Corpus, document: Document) -> bool:
        unread = document.facts.unread or {}
        arrived = [blob.name for blob in self.core.ports.blobs.list(raw.folder(corpus.space, document.id))]
        return "uri" in unread or unread.get("blob") in arrived

    def _keeps_its_reading(self, corpus: Corpus, document: Document) -> bool:
        """Whether a copy of its bytes must leave what it has still to read, since the copy's type may be wrong."""
        facts = document.facts
        is_correction = corrects_encoding((facts.unread or {}).get("mime_type"))
        return (is_correction or facts.served_claim == facts.content_claim) and self._can_be_read(corpus, document)

    def _finish(self, corpus: Corpus, document: Document, deadline: float) -> Data:
        if not document.is_settled:
            document = self.building.advance(corpus.space, document.id, deadline) or document
        if not document.is_settled:
            self.core.writer.submit(model.ingest_ticket(corpus.space, document.id))
        return document.summary()

    def _known(self, corpus: Corpus, upload: Upload, claim: str) -> Document | None:
        """The document that holds these very bytes, if the upload changes nothing of it. It leaves the archive."""
        if corrects_encoding(upload.mime_type):
            return None

        def plan(batch: Batch) -> Document | None:
            before = _continued(self._holders(batch, corpus, upload, claim), corpus, upload)
            if not before or before.facts.content_claim != claim or before.facts.error:
                return None
            is_copy = not upload.is_version_of(corpus, before)
            if before.facts.unread and not (is_copy and self._keeps_its_reading(corpus, before)):
                return None
            if is_copy:
                after = Parting(self.core.reader, batch).shared(before, upload.copy_in(corpus), times.now())
            elif upload.is_named and upload.shown_name != before.facts.name:
                return None  # The name is searched, so the chunks are made again.
            else:
                after = before.changed(
                    uploaded_at=times.now(), source_type=upload.source_type or before.facts.source_type
                )
            if before.facts.archived_at:
                after = after.restored()
            if before.facts.archived_at or after.facts.is_renamed or after.facts.arriving:
                batch.submit(model.ingest_ticket(corpus.space, before.id, self.request_seconds))
            return after.save(batch, before)

        return self.core.writer.commit(corpus.space, plan)

    def _read_now(self, upload: Upload, source: bytes | Link) -> Reading | None:
        try:
            return self.parsing.read(upload.name, source, upload.mime_type, self.request_seconds)
        except ScrubjayError:
            return None  # The job has more time, and tries again.

    def _build_now(self, corpus: Corpus, upload: Upload, claim: str | None, reading: Reading, deadline: float) -> Data:
        upload = replace(upload, is_readable=reading.has_text)
        # The ticket is for a process that dies before it has finished.
        document = self._begin(corpus, upload, claim, reading.change, 2 * self.request_seconds)
        return self._finish(corpus, document, deadline)

    def _expect(self, corpus: Corpus, upload: Upload, claim: str | None) -> tuple[Document, str]:
        def waiting(_: Batch, document: Document) -> Document:
            blob, until = raw.new_name(corpus.space, document.id), times.now() + _ARRIVAL
            return document.changed(unread={"blob": blob, "until": until, "mime_type": upload.mime_type})

        document = self._begin(corpus, upload, claim, waiting, _ARRIVAL / times.SECOND)
        assert document.facts.unread
        return document, document.facts.unread["blob"]

    def _begin(
        self,
        corpus: Corpus,
        upload: Upload,
        claim: str | None,
        how: Callable[[Batch, Document], Document],
        delay: float,
    ) -> Document:
        fresh_id = new_id()

        def plan(batch: Batch) -> Document:
            found = self._holders(batch, corpus, upload, claim)
            before = _continued(found, corpus, upload)
            parting, origin_claim = Parting(self.core.reader, batch), corpus.origin_claim(upload.origin)
            blank = Document(model.new_passage(batch.state, DOCUMENT, fresh_id, corpus.labels), Facts(name=""))
            start = before or blank
            is_free = all(one is before or one.facts.content_claim != claim for one in found)
            if before and not before.facts.error and not upload.is_version_of(corpus, before):
                sourced = parting.shared(before, upload.copy_in(corpus), times.now())
            else:
                sourced = start.changed(
                    name=upload.shown_name,
                    source_uri=upload.source_uri,
                    is_source_cut=upload.is_source_cut,
                    source_type=upload.source_type,
                    copies=None,
                    sources=None,
                    arriving=None,
                    object_version=upload.object_version,
                    origin_claim=origin_claim,
                )
                sourced = parting.noted(sourced, origin_claim, times.now())
            after = sourced.changed(
                content_claim=claim if is_free else None,
                building=None,
                stale=start.abandoned,
                error=None,
                uploaded_at=times.now(),
                archived_at=start.facts.archived_at if start.facts.serving else None,
                revives=True if start.facts.archived_at and start.facts.serving else None,
            )
            if self.configuration.policy(self.configuration.read(batch.state, corpus, LIFECYCLE)[0]).document_ttl_days:
                batch.submit(collection_ticket(corpus.space, corpus.labels))
            batch.submit(model.ingest_ticket(corpus.space, after.id, delay))
            read = how(batch, after)
            if read.facts.error and start.facts.content_claim != claim and self._is_being_read(corpus, upload):
                raise ScrubjayError("unreadable", f"{read.facts.error} The earlier upload from that source is kept.")
            return read.save(batch, before)

        return self.core.writer.commit(corpus.space, plan, create=True)

    def _holders(self, batch: Batch, corpus: Corpus, upload: Upload, claim: str | None) -> list[Document]:
        return model.holders(self.core.reader, batch, [corpus.origin_claim(upload.origin), claim])


def _continued(holders: list[Document], corpus: Corpus, upload: Upload) -> Document | None:
    """The one from the same origin, or else the one with the same bytes."""
    return next((one for one in holders if upload.is_version_of(corpus, one) or _may_join(one, upload)), None)


def _may_join(document: Document, upload: Upload) -> bool:
    """Of two types for bytes that are still unread, one that is untried or wrong must not fail the other's upload."""
    if document.facts.serving or not document.facts.unread:
        return not document.is_being_replaced
    types = {upload.mime_type, document.facts.unread.get("mime_type")}
    return upload.is_readable or len(types) == 1 or any(map(corrects_encoding, types))


def _citable(uri: str, link: Link) -> str:
    """A query may name the page, so it is kept unless it looks like a credential."""
    query = "" if link.trusted or "?" not in uri else uri.partition("?")[2].partition("#")[0]
    return f"{link.label}?{query}" if query and not _SIGNED.search(query) else link.label
