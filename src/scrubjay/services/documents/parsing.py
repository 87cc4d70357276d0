"""Takes a document from its source to its parsed text, within a request or in the document's job."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.fetching.stored_object import StoredObject
from scrubjay.ports.parser import DEFAULT_MAX_BYTES, LONGEST_SECONDS, Link, Options, Parsed, digest_of
from scrubjay.ports.table import Data
from scrubjay.services.core import Core
from scrubjay.services.documents import model, raw, sharing
from scrubjay.services.documents.building import LONGEST_NOTE, TOO_LARGE, Building, Change
from scrubjay.services.documents.chunking import printable
from scrubjay.services.documents.model import Corpus, Document
from scrubjay.services.documents.parting import Parting
from scrubjay.services.documents.places import mirrored_folders
from scrubjay.services.documents.schedule import collection_ticket
from scrubjay.services.jobs.job import Again, Job
from scrubjay.store.batch import Batch

JOB_SECONDS = LONGEST_SECONDS + 20
_MAX_ATTEMPTS = 6
_SPARE_SECONDS = 20
_WARNINGS_KEPT = 10
_LEGACY_CHARSET = re.compile(r'charset=(?!"?(utf-?8|binary))', re.IGNORECASE)


class Reading(NamedTuple):
    change: Callable[[Batch, Document], Document]
    digest: str | None
    """Of the source's bytes, if they were had."""
    has_text: bool = False


@dataclass
class Parsing:
    core: Core
    building: Building

    def run(self, job: Job) -> Data | Again:
        # Listed before the record is read: a record names a blob before the blob is put.
        blobs = [blob.name for blob in self.core.ports.blobs.list(raw.folder(job.space, job.ticket.job_id))]
        document = self.building.current(job.space, job.ticket.job_id)
        unread = (document and document.facts.unread) or {}
        self.core.ports.blobs.delete([name for name in blobs if name != unread.get("blob")])
        if "blob" in unread and unread["blob"] not in blobs and times.now() < unread["until"]:
            return Again(delay_seconds=(unread["until"] - times.now()) / times.SECOND + 1)
        if document and unread:
            self._read_unread(job.space, document, unread)
            self.core.ports.blobs.delete([name for name in blobs if name == unread.get("blob")])
        document = self.building.advance(job.space, job.ticket.job_id, job.deadline - _SPARE_SECONDS)
        return Again() if document and not document.is_settled else {}

    def read(self, name: str, source: bytes | Link, mime_type: str | None, seconds: float) -> Reading:
        """Parses now, and gives the change to commit. Raises only what a later attempt may mend."""
        options = Options(mime_type=mime_type, filename=name, ocr_languages=self.core.settings.ocr_languages)
        try:
            parsed = self.core.ports.parser.parse(source, options, seconds)
        except ScrubjayError as error:
            if error.code == "unavailable" or (error.code == "timeout" and seconds < LONGEST_SECONDS):
                raise
            digest = digest_of(source) if isinstance(source, bytes) else None
            return Reading(partial(self.building.failed, message=_reason(error)), digest)
        if not any(printable(block.text).strip() for block in parsed.blocks):
            reasons = dict.fromkeys(["The file holds no text.", *parsed.warnings[:2]])
            return Reading(partial(self.building.failed, message=" ".join(reasons)), parsed.digest)
        text = json.dumps([block.to_json() for block in parsed.blocks], ensure_ascii=False)
        return Reading(partial(self._parsed, parsed=parsed, text=text), parsed.digest, has_text=True)

    def _read_unread(self, space: str, document: Document, unread: Data) -> None:
        def if_still_unread(how: Change) -> Change:
            return lambda batch, now: how(batch, now) if now.facts.unread == unread else None

        # Counted first, so that a file that kills its reader is counted too.
        counted = {**unread, "attempts": unread.get("attempts", 0) + 1}
        self.building.change(space, document.id, if_still_unread(lambda _, now: now.changed(unread=counted)))
        unread = counted
        try:
            source = self._source(space, document, unread)
            reading = self.read(document.facts.name, source, unread.get("mime_type"), LONGEST_SECONDS)
            how: Change = reading.change
            # A mirrored object is known by its address alone, since deleting it erases its document.
            if reading.digest and not (document.facts.content_claim or document.facts.object_version):
                claim = Corpus.of(space, document.record.labels).content_claim(reading.digest)
                how = partial(self._unless_known, how, claim)
            self.building.change(space, document.id, if_still_unread(how))
        except ScrubjayError as error:
            if error.code == "unavailable" and unread["attempts"] < _MAX_ATTEMPTS:
                raise
            self.building.change(
                space, document.id, if_still_unread(partial(self.building.failed, message=error.message))
            )

    def _source(self, space: str, document: Document, unread: Data) -> bytes | Link:
        ports, bucket = self.core.ports, self.core.settings.bucket
        if unread["attempts"] > _MAX_ATTEMPTS:
            raise ScrubjayError("unreadable", "Reading the file was cut short each time. Split it, or upload it again.")
        # A record may have been imported, so what it names is checked again.
        if document.facts.object_version and unread.get("uri", "").startswith(
            mirrored_folders(self.core.settings, space)
        ):
            return ports.sign(StoredObject.parse(unread["uri"]))
        if "uri" in unread:
            return self.core.content.sources.link(space, unread["uri"])
        # A signed URL takes a file of any size.
        found = ports.objects.describe(bucket, unread["blob"]) if ports.objects and bucket else None
        if found and found.size > DEFAULT_MAX_BYTES:
            raise ScrubjayError("too_large", TOO_LARGE)
        is_own = raw.owner_of(unread["blob"]) == (space, document.id)
        if not is_own or (content := ports.blobs.get(unread["blob"])) is None:
            raise ScrubjayError("timeout", "No file arrived before the upload URL expired. Upload it again.")
        return content

    def _unless_known(self, how: Change, claim: str, batch: Batch, document: Document) -> Document | None:
        """Only now are the bytes known that came to an upload URL, or were fetched."""
        reader = self.core.reader
        if not (holder := reader.holders(batch.state.space, [claim]).get(claim)):
            return how(batch, document.changed(content_claim=claim))
        twin = model.live_one(reader, batch.state, holder)
        if not twin or twin.facts.error or twin.is_being_replaced or document.facts.serving:
            return how(batch, document)
        kept = Parting(reader, batch).shared(twin, sharing.cited_copy(document), document.facts.uploaded_at)
        if twin.status == "archived":
            kept = kept.restored()
        if corrects_encoding((document.facts.unread or {}).get("mime_type")):
            kept = how(batch, kept) or kept
        if not kept.save(batch, twin).is_settled:
            batch.submit(model.ingest_ticket(batch.state.space, twin.id))
        batch.submit(collection_ticket(batch.state.space, document.record.labels))
        return document.changed(
            name="", source_uri=None, unread=None, origin_claim=None, arriving=None, same_as=twin.id
        )

    def _parsed(self, batch: Batch, document: Document, parsed: Parsed, text: str) -> Document:
        metadata = {
            name: value[:LONGEST_NOTE] if isinstance(value, str) else value for name, value in parsed.metadata.items()
        }
        warnings = parsed.warnings[:_WARNINGS_KEPT]
        return self.building.rechunked(
            batch, document.changed(unread=None, metadata=metadata, warnings=warnings).with_text(text)
        )


def corrects_encoding(mime_type: str | None) -> bool:
    """Such an upload is read even if its bytes are known, since their encoding may have been guessed wrongly."""
    return bool(_LEGACY_CHARSET.search(mime_type or ""))


def _reason(error: ScrubjayError) -> str:
    """The parser's advice names arguments that only the content tools have."""
    if "`password`" in error.message:
        return "The file is protected by a password. Upload a copy without it, or the text from extract_content."
    return TOO_LARGE if "max_bytes" in error.message else error.message
