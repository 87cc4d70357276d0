"""Applies a corpus's lifecycle policy: expiry archives, and the end of a grace or retention period erases."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from scrubjay import times
from scrubjay.batching import batches
from scrubjay.ports.table import Data
from scrubjay.services.core import Core
from scrubjay.services.documents import model
from scrubjay.services.documents.configuration import LAST_RUN, LIFECYCLE, Configuration
from scrubjay.services.documents.lifecycle import Lifecycle
from scrubjay.services.documents.model import DOCUMENT, Corpus, Document
from scrubjay.services.documents.schedule import HOUR, collection_ticket
from scrubjay.services.jobs.job import Again, Job
from scrubjay.settings.documents import LifecyclePolicy
from scrubjay.store import census, keys
from scrubjay.store.audit import audit_entry
from scrubjay.store.batch import Batch
from scrubjay.store.jobs import ticket_key
from scrubjay.store.passage import Header
from scrubjay.store.reader import listing_of
from scrubjay.store.state import SpaceState

_DOCUMENTS_AT_ONCE = 500


@dataclass
class Survey:
    policy: LifecyclePolicy
    total: int = 0
    archived: int = 0
    due: list[Document] = field(default_factory=list)
    next_at: int | None = None

    def expect(self, due_at: int) -> None:
        self.next_at = min(due_at, self.next_at or due_at)

    @property
    def is_blocked(self) -> bool:
        """Failed uploads hold nothing to lose, and one document is no mass."""
        losses = sum(bool(document.facts.serving) for document in self.due)
        return losses > 1 and 100 * losses > self.policy.safety_threshold_percent * self.total


@dataclass
class Collecting:
    core: Core
    configuration: Configuration
    lifecycle: Lifecycle

    def set_policy(self, corpus: Corpus, updates: Data) -> LifecyclePolicy:
        def plan(batch: Batch) -> Data:
            saved = {**self.configuration.read(batch.state, corpus, LIFECYCLE)[0], **updates}
            self.configuration.put(batch, corpus, LIFECYCLE, saved)
            batch.submit(collection_ticket(corpus.space, corpus.labels, at_once=True))
            batch.add(audit_entry(corpus.space, corpus.actor.subject, "lifecycle_policy_set"))
            return saved

        return self.configuration.policy(self.core.writer.commit(corpus.space, plan, create=True))

    def status(self, corpus: Corpus) -> Data:
        survey = self._survey(corpus)
        ticket = self.core.ports.data.get(ticket_key(collection_ticket(corpus.space, corpus.labels).wake_up))
        reply: Data = {
            "documents": survey.total,
            "archived": survey.archived,
            "due": len(survey.due),
            "blocked": survey.is_blocked,
            "last_run": self.configuration.saved(corpus, LAST_RUN) or None,
            "next_run_at": ticket and times.to_iso(ticket.data["due_at"]),
        }
        if survey.is_blocked:
            reply["message"] = (
                f"{len(survey.due)} of {survey.total} documents are due, which is more than safety_threshold_percent "
                "allows, so all are kept. Raise it with set_lifecycle_policy."
            )
        return reply

    def run(self, job: Job) -> Data | Again:
        corpus = Corpus.of(job.space, job.ticket.arguments["labels"])
        survey = self._survey(corpus)
        collected = 0
        for document in survey.due:
            if not (survey.is_blocked and document.facts.serving):
                collected += self.core.writer.commit(
                    job.space, partial(self._collect, corpus, survey.policy, document.id)
                )
                if job.seconds_left < 0:
                    return Again()
        if survey.total:
            last_run = {"at": times.to_iso(times.now()), "collected": collected, "blocked": survey.is_blocked}
            self.configuration.change(corpus, LAST_RUN, lambda _: last_run)
        # What expired just now has a grace period to come, and what was blocked is looked at again.
        moments = [survey.next_at, times.now() + (times.DAY if survey.is_blocked else HOUR) if survey.due else None]
        if not (next_at := min(filter(None, moments), default=None)):
            return {}
        return Again(delay_seconds=max(next_at - times.now(), HOUR) / times.SECOND)

    def _survey(self, corpus: Corpus) -> Survey:
        state = self.core.reader.state(corpus.space)
        survey = Survey(self.configuration.policy(self.configuration.read(state, corpus, LIFECYCLE)[0]))
        policy, now, table = survey.policy, times.now(), self.core.reader.table
        for group in census.groups(table, state, corpus.selection(DOCUMENT)):
            if group.header.labels == corpus.labels:
                survey.total += group.size
                survey.archived += group.size * group.header.archived
        candidates = [header.id for header in self._governed(state, corpus, keys.unserved(corpus.space, corpus.labels))]
        if policy.document_ttl_days:
            oldest = self._governed(state, corpus, listing_of(corpus.space, corpus.selection(DOCUMENT)))
            for header in (header for header in oldest if not header.is_unserved):
                # None expires sooner than this after it was made, so the later ones need not be read.
                if (expiry := header.occurred_at + int(policy.document_ttl_days * times.DAY)) > now:
                    survey.expect(expiry)
                    break
                candidates.append(header.id)
        for some in batches(dict.fromkeys(candidates), _DOCUMENTS_AT_ONCE):
            for document in model.live(self.core.reader, state, some).values():
                if (due_at := _due_at(document, policy)) and due_at <= now:
                    survey.due.append(document)
                elif due_at:
                    survey.expect(due_at)
        return survey

    def _governed(self, state: SpaceState, corpus: Corpus, listing: str) -> Iterator[Header]:
        """Oldest first. A pinned caller's documents follow that caller's own policy."""
        pages, labels = self.core.reader.table.walk(listing, page=_DOCUMENTS_AT_ONCE), corpus.labels
        headers = (Header(**row.data) for rows in pages for row in rows)
        return (header for header in headers if header.labels == labels and not state.is_deleted(header))

    def _collect(self, corpus: Corpus, policy: LifecyclePolicy, document_id: str, batch: Batch) -> bool:
        document = model.live_one(self.core.reader, batch.state, document_id)
        if not document or not (due_at := _due_at(document, policy)) or due_at > times.now():
            return False
        if document.facts.serving and not document.facts.archived_at:
            document.archived().save(batch, document)
            batch.submit(model.ingest_ticket(corpus.space, document_id))
        else:
            self.lifecycle.erase(batch, corpus, document)
        return True


def _due_at(document: Document, policy: LifecyclePolicy) -> int | None:
    facts = document.facts
    if facts.revives:
        return None
    if facts.archived_at:
        return facts.archived_at + int(policy.soft_delete_grace_hours * HOUR)
    if facts.same_as or (document.status == "failed" and not facts.serving):
        return document.record.updated_at + int(policy.error_retention_days * times.DAY)
    if policy.document_ttl_days and facts.serving:
        return facts.uploaded_at + int(policy.document_ttl_days * times.DAY)
    return None
