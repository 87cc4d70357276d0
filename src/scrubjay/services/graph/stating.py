"""The one way into the graph, for the caller's facts, the model's and the rules'."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ports.table import Data
from scrubjay.search.windows import plain_body
from scrubjay.services.core import Core
from scrubjay.services.documents.model import new_passage
from scrubjay.services.graph import entities, lookalikes, model
from scrubjay.services.graph.model import (
    ASSERTION,
    EVENT,
    MENTION,
    Fact,
    Finding,
    Happening,
    Name,
    Origin,
    Viewer,
    present,
    with_details,
)
from scrubjay.services.graph.revisions import Revision, Revisions, citable_document, labels_of
from scrubjay.services.graph.saving import embedded, save_citing
from scrubjay.services.graph.view import View
from scrubjay.store import keys
from scrubjay.store.batch import Batch
from scrubjay.store.passage import Passage

_VALUE_TYPES = frozenset({"value", "literal", "text", "string", "number", "date", "time", "boolean", "quantity"})


@dataclass
class Stating:
    core: Core
    revisions: Revisions

    def state(self, viewer: Viewer, document_id: str, findings: Sequence[Finding]) -> list[Passage]:
        """All of the caller's findings, or none."""
        view = View(self.core.reader, viewer)
        revision = self.revisions.current(viewer.space, citable_document(view, document_id))
        cited = [(finding, revision.cite(finding.quote) or {}) for finding in findings]
        if missing := [str(place) for place, (_, citation) in enumerate(cited) if not citation]:
            which = f" of item {', '.join(missing)} (counting from 0)" if len(findings) > 1 else ""
            raise ScrubjayError(
                "invalid_argument",
                f"The `quote`{which} is not in the document, so nothing was stored. Copy its words exactly and whole.",
            )
        return self.store(view, revision, cited, "agent")

    def store(self, view: View, revision: Revision, cited: Sequence[tuple[Finding, Data]], by: Origin) -> list[Passage]:
        """A record for each finding. Ids come from what is said, so that saying it again adds nothing."""
        labels = labels_of(revision.document)
        names = [name for finding, _ in cited for name in _names(finding)]
        # A model calls one thing a company here and an organisation there, so only a caller's types tell names apart.
        ids = entities.identify(view, labels, names) if by == "agent" else {}
        # What is extracted was all learned with its revision, or a later chunk would replace an earlier one's facts.
        drafts = _Drafts(view, revision, by, times.now() if by == "agent" else revision.made_at, ids)
        records = [drafts.add(finding, citation) for finding, citation in cited]
        view.fetch(drafts.records)
        new = [draft for draft in drafts.records.values() if not view.stored(draft.id)]
        ready = {**drafts.records, **{draft.id: draft for draft in embedded(self.core.ports.embedder, new)}}

        def change(_: Batch, record_id: str, before: Passage | None) -> Passage | None:
            return _restated(before, ready[record_id]) if before else ready[record_id]

        save_citing(self.core, revision.space, revision.document, list(ready), change)
        lookalikes.mark(self.core, revision.space, [one for one in ready.values() if one.kind == MENTION])
        return records

    def retract(self, viewer: Viewer, record_id: str, reason: str | None) -> None:
        def plan(batch: Batch) -> None:
            if not (record := View(self.core.reader, viewer, batch.state).one(record_id, ASSERTION, EVENT)):
                raise model.not_found("assertion or event")
            # An event whose words have gone is off the timeline, but would come back with them.
            if record.replaced_at in (None, record.details.get("dropped_at")):
                batch.save(record, replace(with_details(record, reason=reason), replaced_at=times.now()))

        self.core.writer.commit(viewer.space, plan)


class _Drafts:
    """Mentions come before what names them, so that no transaction leaves a claim without its entities."""

    def __init__(self, view: View, revision: Revision, origin: Origin, now: int, ids: dict[Name, str]) -> None:
        self._view, self._revision, self._origin, self._now, self._ids = view, revision, origin, now, ids
        self._labels = labels_of(revision.document)
        self._by = view.viewer.actor.subject if origin == "agent" else None
        self.records: dict[str, Passage] = {}

    def add(self, finding: Finding, citation: Data) -> Passage:
        mentions = [self._mention(name, citation) for name in _names(finding)]
        if isinstance(finding, Fact):
            return self._assertion(finding, citation)
        return self._event(finding, citation) if isinstance(finding, Happening) else mentions[0]

    def _entity(self, name: Name) -> str:
        return self._ids.get(name) or model.entity_id(self._labels, name.text)

    def _mention(self, name: Name, citation: Data) -> Passage:
        entity = self._entity(name)
        labels = entities.mention_labels(self._labels, entity, name.text, is_known=self._origin != "rules")
        details = present(**citation, name=name.text, type=name.type)
        if name.type and self._origin == "agent" and entities.is_crowded(self._view, entity):
            self._draft(MENTION, [entity, name.type], labels, name.text, details, entities.TYPED_AT)
        return self._draft(MENTION, [entity], labels, name.text, details, self._now)

    def _assertion(self, fact: Fact, citation: Data) -> Passage:
        subject, other, predicate = self._entity(fact.subject), self._entity(fact.object), fact.predicate
        own = {"entity": subject, "entity2": other, "predicate": predicate}
        details = present(
            **citation,
            subject=fact.subject.text,
            object=fact.object.text,
            links=_is_entity(fact.object),
            valid_from=fact.valid_from,
            valid_to=fact.valid_to,
            appeared_at=self._revision.made_at if citation["revision"] > 1 else None,
        )
        # One sentence is enough to show that a document names two things together.
        quote = None if self._origin == "rules" else model.plain(citation["evidence"]["quote"])
        said = [subject, predicate, other, _is_entity(fact.object) or fact.object.text, fact.valid_from, fact.valid_to]
        text = f"{fact.subject.text} {predicate.replace('_', ' ')} {fact.object.text}"
        # Listings go newest first, and what rules found belongs after what was stated.
        listed_at = 0 if self._origin == "rules" else self._now
        return self._draft(ASSERTION, [*said, quote], {**self._labels, **own}, text, details, listed_at)

    def _event(self, event: Happening, citation: Data) -> Passage:
        named = {self._entity(name): name.text for name in event.names}
        labels = {**self._labels, **dict(zip(keys.ENTITY_LABELS, named, strict=False))}
        shown = [{"id": entity, "name": name} for entity, name in named.items()]
        details = {**citation, "precision": event.precision, "entities": shown}
        said = [model.plain(event.title), event.occurred_at, event.precision, list(named)]
        return self._draft(EVENT, said, labels, event.title, details, event.occurred_at)

    def _draft(self, kind: str, said: object, labels: model.Labels, text: str, details: Data, at: int) -> Passage:
        record_id = model.record_id(kind, self._revision.document.id, said)
        details = present(**details, origin=self._origin, stated_by=self._by)
        moments = {"occurred_at": at, "stated_at": self._now, "created_at": self._now}
        draft = new_passage(
            self._view.state, kind, record_id, labels, body=plain_body(text), details=details, **moments
        )
        earlier = self.records.get(record_id)
        self.records[record_id] = (_restated(earlier, draft) or earlier) if earlier else draft
        return self.records[record_id]


def _restated(before: Passage, draft: Passage) -> Passage | None:
    """A caller's word counts for more than the model's, and the model's for more than a rule's."""
    was, now = before.details, draft.details
    if before.replaced_at is not None and now["origin"] != "agent":
        return None
    kept_type = was.get("type") if was["origin"] <= now["origin"] else None
    details = present(**{**now, "origin": min(was["origin"], now["origin"])})
    details |= present(
        type=kept_type or now.get("type") or was.get("type"), name=was.get("name"), shares=was.get("shares")
    )
    if before.replaced_at is not None or "dropped_at" in was:
        return replace(before, details=details, replaced_at=None, stated_at=draft.stated_at)
    if (details["origin"], details.get("type")) == (was["origin"], was.get("type")):
        return None
    return replace(before, details=details, labels={**before.labels, **draft.labels})


def _names(finding: Finding) -> list[Name]:
    if isinstance(finding, Fact):
        return [finding.subject, *([finding.object] if _is_entity(finding.object) else [])]
    return finding.names if isinstance(finding, Happening) else [finding.name]


def _is_entity(name: Name) -> bool:
    """Without a type, an object is an entity if it is written as a name."""
    if len(name.text) > model.MAX_NAME:
        return False
    if name.type:
        return name.type not in _VALUE_TYPES
    return name.text[0].isalpha() and not name.text.islower() and len(name.text.split()) <= model.MAX_NAME_WORDS
