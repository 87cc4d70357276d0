"""Writes that hold only while their document does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from scrubjay.errors import ScrubjayError
from scrubjay.ports.embedder import Embedder
from scrubjay.ports.table import Check
from scrubjay.search.windows import with_vectors
from scrubjay.services.core import Core
from scrubjay.services.documents.model import Document
from scrubjay.services.graph.model import LEDGER, PENDING
from scrubjay.services.upkeep.embedding import EMBED
from scrubjay.store import keys
from scrubjay.store.batch import Batch
from scrubjay.store.jobs import standing_ticket
from scrubjay.store.passage import Passage

_READ_AT_ONCE = 40

Change = Callable[[Batch, str, Passage | None], Passage | None]
"""Given a record's id and what is stored under it, gives what to store. None leaves it as it is."""


def embedded(embedder: Embedder, records: Sequence[Passage]) -> list[Passage]:
    try:
        bodies = with_vectors(embedder, [record.loaded for record in records])
    except ScrubjayError:
        return list(records)
    return [replace(record, body=body) for record, body in zip(records, bodies, strict=True)]


def save(batch: Batch, before: Passage | None, after: Passage) -> None:
    if after.kind == LEDGER:
        labels = {name: value for name, value in after.labels.items() if name not in PENDING}
        after = replace(after, labels=labels if after.details.get("state") == "done" else labels | PENDING)
    batch.save(before, replace(after, epoch=batch.state.meta.epoch))
    if after.window_count and not after.loaded.vectors:
        batch.submit(standing_ticket(batch.state.space, EMBED))


def save_citing(core: Core, space: str, document: Document, ids: Sequence[str], change: Change) -> None:
    save_each_citing(core, space, dict.fromkeys(ids, document), change)


def save_each_citing(core: Core, space: str, documents: Mapping[str, Document], change: Change) -> None:
    """In order, as many to a transaction as fit, each provided that its document still serves the same text.

    `documents` gives, by a record's id, the one that it cites.
    """

    def plan(some: Sequence[str], batch: Batch) -> int:
        stored = core.reader.get(space, dict.fromkeys([*(documents[one].id for one in some), *some]))
        for done, record_id in enumerate(some):
            if batch.full:
                return done
            source = _unchanged(batch, documents[record_id], stored)
            if after := change(batch, record_id, stored.get(record_id)):
                save(batch, stored.get(record_id), after)
                batch.add(Check(keys.passage(space, source.id), source.version))
        return len(some)

    ids, first = list(documents), 0
    while first < len(ids):
        first += core.writer.commit(space, partial(plan, ids[first : first + _READ_AT_ONCE]))


def _unchanged(batch: Batch, document: Document, stored: Mapping[str, Passage]) -> Passage:
    source = stored.get(document.id)
    if not source or batch.state.is_deleted(source) or source.details.get("serving") != document.facts.serving:
        raise ScrubjayError("conflict", "The document changed or was deleted meanwhile. Read it, and try again.")
    return source
