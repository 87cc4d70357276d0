"""Writes articles. Each paragraph comes from one document alone, so it is seen, hidden and erased with it."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

from pydantic import BaseModel

from scrubjay.batching import batches
from scrubjay.ports.table import Data
from scrubjay.services import paging
from scrubjay.services.core import Core
from scrubjay.services.documents.model import new_passage, with_text
from scrubjay.services.graph import entities, model, showing
from scrubjay.services.graph.articles import MAX_CLAIMS, article, basis, claims_of, is_stale, paragraphs_of
from scrubjay.services.graph.entities import Entity
from scrubjay.services.graph.model import ASSERTION, MENTION, PARAGRAPH, Viewer
from scrubjay.services.graph.quotes import occurs
from scrubjay.services.graph.revisions import labels_of
from scrubjay.services.graph.saving import save_each_citing
from scrubjay.services.graph.truth import Claim
from scrubjay.services.graph.view import View
from scrubjay.services.prompting import NoAnswer, Task
from scrubjay.store.batch import Batch
from scrubjay.store.passage import Passage
from scrubjay.together import together

_DOCUMENTS_BY_MODEL = 6
_REQUEST_SECONDS = 12
_LONGEST_SENTENCE = 800
_SAVED_AT_ONCE = 10
"""Paragraphs. So many fit one transaction, with their keys."""


class Sentence(BaseModel):
    text: str
    claims: list[int]


class Prose(BaseModel):
    sentences: list[Sentence]


_WRITE = Task(
    stage="wiki",
    instructions=(
        "Write plain encyclopedia sentences about `topic` that state the numbered `claims` and nothing else. Keep "
        "every name and value as it is written. With each sentence give the numbers of the claims that it states."
    ),
    reply=Prose,
    max_tokens=1200,
    seconds=15,
)


class _Draft(NamedTuple):
    """An article that is still to be saved."""

    paragraphs: list[Passage]
    unused: list[str]
    """The ids of stored paragraphs that it no longer has."""
    degraded_stages: list[str]


@dataclass
class Wiki:
    core: Core

    def compile(self, viewer: Viewer, entity_id: str, *, use_model: bool) -> Data:
        view = View(self.core.reader, viewer)
        draft = self._draft(view, entities.find(view, entity_id), use_model=use_model)
        self._save(view, [draft])
        return {**article(View(self.core.reader, viewer), entity_id), "degraded_stages": draft.degraded_stages}

    def compile_all(self, viewer: Viewer, limit: int, cursor: str | None) -> Data:
        """From the template, for a page of entities. A fresh article is left as it is."""
        view = View(self.core.reader, viewer)
        found = list(islice(_in_order_of_appearance(view, paging.checked(cursor), limit + 1), limit + 1))
        _read_ahead(view, found[:limit])
        deadline, done, drafts = time.monotonic() + _REQUEST_SECONDS, dict[str, Data](), list[_Draft]()
        for entity in takewhile(lambda _: not done or time.monotonic() < deadline, found[:limit]):
            claims = claims_of(view, entity)[0]
            if is_due := is_stale(view, claims, paragraphs_of(view, entity)):
                drafts.append(self._draft(view, entity, use_model=False))
            outcome = "compiled" if is_due else "fresh" if claims else "no_claims"
            done[entity.id] = {"entity_id": entity.id, "title": entity.name, "outcome": outcome}
            # Not all at the end, which the deadline would not bound.
            if sum(len(draft.paragraphs) + len(draft.unused) for draft in drafts) >= _SAVED_AT_ONCE:
                self._save(view, drafts)
                drafts.clear()
        self._save(view, drafts)
        return showing.page(found, len(done), lambda entity: done[entity.id], lambda entity: entity.mentions[0].order)

    def _draft(self, view: View, entity: Entity, *, use_model: bool) -> _Draft:
        claims, old = claims_of(view, entity)[0], paragraphs_of(view, entity)
        by_document: defaultdict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            by_document[claim.record.labels["document"]].append(claim)
        asked = list(by_document)[:_DOCUMENTS_BY_MODEL] if use_model and self.core.prompter.model_name else []
        prose = dict(
            zip(asked, together([partial(self._prose, view, entity, by_document[d]) for d in asked]), strict=True)
        )
        paragraphs = [_paragraph(view, entity, own, prose.get(one) or [], claims) for one, own in by_document.items()]
        written = {paragraph.id for paragraph in paragraphs}
        unused = [one.id for one in old if one.id not in written]
        return _Draft(paragraphs, unused, [_WRITE.stage] if None in prose.values() else [])

    def _save(self, view: View, drafts: Sequence[_Draft]) -> None:
        space, paragraphs = view.viewer.space, {one.id: one for draft in drafts for one in draft.paragraphs}
        for some in batches(paragraphs.values(), _SAVED_AT_ONCE):
            sources = {paragraph.id: showing.source_of(view, paragraph) for paragraph in some}
            save_each_citing(self.core, space, sources, lambda _, own_id, __: paragraphs[own_id])
        for unused in batches((one for draft in drafts for one in draft.unused), _SAVED_AT_ONCE):
            self.core.writer.commit(space, partial(self._remove, unused))

    def _remove(self, paragraph_ids: Sequence[str], batch: Batch) -> None:
        for paragraph in self.core.reader.get(batch.state.space, paragraph_ids).values():
            batch.remove(paragraph)

    def _prose(self, view: View, entity: Entity, claims: list[Claim]) -> list[Data] | None:
        """The model's sentences that cite claims, and name what those name. None if there are none."""
        if not (current := dict(enumerate((one for one in claims if one.status(view.now) == "current"), 1))):
            return []
        # The entity's name as this document has it: the model is shown nothing of another.
        first = current[1].record
        topic = first.details["subject" if first.labels["entity"] in entity.members else "object"]
        data = {
            "topic": topic,
            "claims": [{"number": n, "claim": _template(one)} for n, one in current.items()],
        }
        if isinstance(reply := self.core.prompter.ask(_WRITE, data), NoAnswer):
            return None
        return [
            {"text": " ".join(one.text.split()), "ids": [current[n].record.id for n in one.claims], "by_model": True}
            for one in reply.sentences[: len(current)]
            if one.claims
            and len(one.text) <= _LONGEST_SENTENCE
            and all(n in current and occurs(current[n].record.details["object"], one.text) for n in one.claims)
        ] or None


def _in_order_of_appearance(view: View, start: str | None, at_once: int) -> Iterator[Entity]:
    """Each entity at its first mention, so that a page reads only as far as its last entity."""
    headers = view.headers([view.listing(MENTION, at_once, start=start, descending=False)])
    for some in batches(headers, at_once):
        known = entities.find_all(view, [header.labels["entity"] for header in some])
        for header in some:
            if (entity := known.get(header.labels["entity"])) and entity.mentions[0].id == header.id:
                yield entity


def _read_ahead(view: View, page: Sequence[Entity]) -> None:
    """In two round trips for the page, what `claims_of` and `paragraphs_of` would read for one entity after another."""
    members = [member for entity in page for member in entity.members]
    listings = [*view.about(ASSERTION, members, MAX_CLAIMS + 1), *view.about(PARAGRAPH, members, MAX_CLAIMS)]
    view.fetch(listings=listings)
    view.load([header for listing in listings for header in islice(view.headers([listing]), listing.page)])


def _paragraph(view: View, entity: Entity, own: list[Claim], prose: list[Data], every: list[Claim]) -> Passage:
    document, sentences = showing.source_of(view, own[0].record), _completed(prose, own)
    text = "\n".join(sentence.pop("text") for sentence in sentences)
    details = {"sentences": sentences, "basis": basis(view, every, document.record.labels["corpus"])}
    own_id, labels = model.record_id(PARAGRAPH, document.id, entity.id), labels_of(document) | {"entity": entity.id}
    return with_text(new_passage(view.state, PARAGRAPH, own_id, labels, details=details), text)


def _template(claim: Claim) -> str:
    details = claim.record.details
    # Not the date on which it was superseded, which comes from another document.
    ends = {"from": details.get("valid_from"), "until": details.get("valid_to", details.get("dropped_at"))}
    period = " ".join(f"{word} {str(model.iso(at))[:10]}" for word, at in ends.items() if at is not None)
    stated = f"{details['subject']} {claim.predicate.replace('_', ' ')} {details['object']}".rstrip(".")
    return f"{stated} ({period})." if period else f"{stated}."


def _completed(prose: list[Data], claims: Sequence[Claim]) -> list[Data]:
    """With a sentence from the template for each claim that the model left out."""
    told = {cited for sentence in prose for cited in sentence["ids"]}
    return prose + [{"text": _template(one), "ids": [one.record.id]} for one in claims if one.record.id not in told]
