"""Fetches a document's source again, on request or on a schedule. Only a changed text makes a new revision."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ports.parser import LONGEST_SECONDS
from scrubjay.ports.table import Check, Data, Delete
from scrubjay.services.core import Core
from scrubjay.services.documents.model import Document, live_one, new_passage
from scrubjay.services.documents.parsing import Reading
from scrubjay.services.documents.refreshing import Refresh
from scrubjay.services.documents.schedule import HOUR
from scrubjay.services.documents.service import Documents
from scrubjay.services.documents.sharing import cited_copy
from scrubjay.services.graph import model
from scrubjay.services.graph.ingesting import Ingesting
from scrubjay.services.graph.model import WATCH, Viewer, present, with_details
from scrubjay.services.graph.revisions import citable_document, labels_of, named_document
from scrubjay.services.graph.saving import save, save_citing
from scrubjay.services.graph.view import View
from scrubjay.services.jobs.job import Again, Job
from scrubjay.store import keys
from scrubjay.store.batch import Batch
from scrubjay.store.jobs import Ticket, ticket_key
from scrubjay.store.passage import Passage

CHECK = "check_source"
JOB_SECONDS = LONGEST_SECONDS + 20
_LOST = "An upload moved the watched source to a document that shows another source, so the watch was turned off."


def watch_ticket(space: str, document_id: str, hours: float = 0) -> Ticket:
    arguments, due_at = {"document": document_id}, times.now() + int(hours * HOUR)
    return Ticket(space=space, kind=CHECK, job_id=f"{CHECK}-{document_id}", arguments=arguments, due_at=due_at)


@dataclass
class Watching:
    core: Core
    documents: Documents
    ingesting: Ingesting

    def __post_init__(self) -> None:
        self.documents.building.source_followers.append(self._follow_upload)

    def configure(self, viewer: Viewer, document_id: str, hours: float, *, enabled: bool) -> Data:
        view = View(self.core.reader, viewer)
        # A scheduled check may have moved the watch without the caller's knowing.
        document = citable_document(view, document_id if enabled else _followed(view, document_id))
        if enabled:
            self.core.content.sources.link(viewer.space, _uri_of(document))

        def configured(batch: Batch, own: str, before: Passage | None) -> Passage:
            ticket = watch_ticket(viewer.space, document.id, hours)
            if enabled:
                batch.submit(ticket)
            else:
                batch.add(Delete(ticket_key(ticket.wake_up)))
            watch = before or new_passage(batch.state, WATCH, own, labels_of(document))
            return with_details(watch, interval_hours=hours, enabled=enabled, moved_to=None)

        save_citing(self.core, viewer.space, document, [_watch_id(document.id)], configured)
        return self.shown(viewer, document.id)

    def shown(self, viewer: Viewer, document_id: str) -> Data:
        view = View(self.core.reader, viewer)
        document, watch = _watched(view, document_id)
        ticket = self.core.ports.data.get(ticket_key(watch_ticket(viewer.space, document.id).wake_up))
        return present(
            doc_id=document.id,
            source_uri=document.facts.source_uri,
            **watch.details,
            next_check_at=model.iso(ticket.data["due_at"]) if ticket else None,
        )

    def check_now(self, viewer: Viewer, document_id: str) -> Data:
        view = View(self.core.reader, viewer)
        document, watch = _watched(view, _followed(view, document_id))
        if "moved_to" in watch.details:
            raise ScrubjayError("not_found", "The watch moved to a deleted document. Call configure_source_watch.")
        document = citable_document(view, document.id)
        changed = self._check(viewer.space, document, self.documents.uploading.request_seconds * 0.75)
        document_id = _followed(View(self.core.reader, viewer), document.id)
        status = self.ingesting.finish(viewer, document_id)
        return {**self.shown(viewer, document_id), "changed": changed, "document": status}

    def run(self, job: Job) -> Data | Again:
        view, document_id = View(self.core.reader, Viewer.of_job(job.space)), job.ticket.arguments["document"]
        document, watch = view.document(document_id), view.live(_watch_id(document_id))
        if not (document and watch and watch.details["enabled"]):
            return {}
        if not (document.record.archived or self.core.gate.switches().read_only):
            with suppress(ScrubjayError):  # The watch shows the cause.
                self._check(job.space, document, LONGEST_SECONDS)
        return Again(delay_seconds=watch.details["interval_hours"] * HOUR / times.SECOND)

    def _check(self, space: str, document: Document, seconds: float) -> bool:
        """A source that cannot be read changes nothing but the watch's `last_error`."""
        deadline, source = time.monotonic() + seconds, cited_copy(document)
        try:
            link = self.core.content.sources.link(space, _uri_of(document))
            reading = self.documents.parsing.read(source.name, link, source.source_type, seconds)
            after = self.core.writer.commit(space, partial(self._refresh, document, reading))
        except ScrubjayError as error:
            self._note(space, document.id, last_error=error.message)
            raise
        if not after:
            self._note(space, document.id, last_error=None)
            return False
        self._note(space, after.id, last_error=None, last_changed_at=_now())
        if after.id != document.id and after.is_settled and not after.record.archived:
            # An upload made this one, and the source may have changed since.
            self._check(space, after, max(deadline - time.monotonic(), 1))
        for document_id in dict.fromkeys([after.id, document.id]):
            self.documents.building.advance(space, document_id, deadline)
        return True

    def _refresh(self, checked: Document, reading: Reading, batch: Batch) -> Document | None:
        before = live_one(self.core.reader, batch.state, checked.id)
        if not before or cited_copy(before).address != cited_copy(checked).address:
            return None  # Another check has left it to a source that was not read.
        after = Refresh(self.core.reader, batch, before, reading).save()
        if after and after.id != before.id:
            self._move(batch, before, after)
        return after

    def _follow_upload(self, batch: Batch, origin_claim: str, old: Document, new: Document) -> None:
        """Left as it is, the watch would fetch the next source of the old document, which nobody asked for."""
        if cited_copy(old).origin_claim != origin_claim:
            return
        watch = View(self.core.reader, Viewer.of_job(batch.state.space), batch.state).live(_watch_id(old.id))
        if not watch or "moved_to" in watch.details:
            return
        if cited_copy(new).origin_claim == origin_claim:
            self._move(batch, old, new)
        else:
            _stop(batch, watch, last_error=_LOST)

    def _move(self, batch: Batch, old: Document, new: Document) -> None:
        """A watch is of a source, so it goes to the source's document. One that is running there stays as it is."""
        space = batch.state.space
        view = View(self.core.reader, Viewer.of_job(space), batch.state)
        if not (watch := view.live(_watch_id(old.id))):
            return
        _stop(batch, watch, moved_to=new.id, last_error=None)
        own = _watch_id(new.id)
        if (running := view.live(own)) and running.details["enabled"]:
            return
        hours, enabled = watch.details["interval_hours"], watch.details["enabled"]
        moved = running or new_passage(batch.state, WATCH, own, labels_of(new))
        save(batch, view.stored(own), with_details(moved, interval_hours=hours, enabled=enabled, moved_to=None))
        if enabled:
            batch.submit(watch_ticket(space, new.id, hours))
        if new.record.locator not in batch.changed:
            batch.add(Check(keys.passage(space, new.id), new.record.version))

    def _note(self, space: str, document_id: str, **outcome: object) -> None:
        def plan(batch: Batch) -> None:
            if watch := View(self.core.reader, Viewer.of_job(space), batch.state).live(_watch_id(document_id)):
                batch.save(watch, with_details(watch, last_checked_at=_now(), **outcome))

        self.core.writer.commit(space, plan)


def _stop(batch: Batch, watch: Passage, **details: object) -> None:
    save(batch, watch, with_details(watch, enabled=False, **details))
    batch.add(Delete(ticket_key(watch_ticket(batch.state.space, watch.labels["document"]).wake_up)))


def _now() -> str:
    return times.to_iso(times.now())


def _watch_id(document_id: str) -> str:
    return model.record_id(WATCH, document_id)


def _watched(view: View, document_id: str) -> tuple[Document, Passage]:
    document = named_document(view, document_id)
    if not (watch := view.live(_watch_id(document.id))):
        raise ScrubjayError("not_found", "The document is not watched. Call configure_source_watch.")
    return document, watch


def _followed(view: View, document_id: str) -> str:
    """The document that this one's watch is on now, or the last on the way that has not been deleted."""
    document = named_document(view, document_id)
    watch = view.live(_watch_id(document.id))
    moved_to = watch.details.get("moved_to") if watch else None
    return _followed(view, moved_to) if moved_to and view.document(moved_to) else document.id


def _uri_of(document: Document) -> str:
    facts = document.facts
    if facts.object_version:
        raise ScrubjayError("conflict", "The document mirrors an S3 object, and follows its changes already.")
    if not facts.source_uri or facts.is_source_cut:
        raise ScrubjayError(
            "conflict", "Only a document from a URI without credentials can be watched. Use ingest_url."
        )
    return facts.source_uri
