"""Search of the graph, the documents and the memories, each bucket by itself."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from scrubjay.errors import ScrubjayError
from scrubjay.logs import log_failure
from scrubjay.ports.table import Data
from scrubjay.search.index import When
from scrubjay.search.query import Query
from scrubjay.search.searcher import Found
from scrubjay.search.weights import WEIGHTS, for_documents
from scrubjay.services import budget
from scrubjay.services.core import Core
from scrubjay.services.documents.browsing import place_of
from scrubjay.services.documents.citing import excerpt_of
from scrubjay.services.documents.model import CHUNK
from scrubjay.services.graph import entities, model, showing
from scrubjay.services.graph.model import ASSERTION, EVENT, MENTION, Viewer
from scrubjay.services.graph.view import View, needs
from scrubjay.services.memory.model import KIND as MEMORY
from scrubjay.services.memory.recalling import from_best_sentence
from scrubjay.services.memory.service import Memory
from scrubjay.store.selection import Selection
from scrubjay.together import together

logger = logging.getLogger(__name__)

BUCKETS = ("entities", "relationships", "docs", "sources", "events", "memories")
_BUCKET_TOKENS = budget.REPLY_TOKENS // len(BUCKETS)
_WEIGHTS = for_documents(0.5, feedback=False)
_ROUNDS = 4
_MOST_HITS = 1000
_EXCERPT_BYTES = 400

Finder = Callable[[View, Query, int], list[Data]]


class Bucket(NamedTuple):
    items: list[Data]
    has_others: bool = False


@dataclass
class Searching:
    core: Core
    memory: Memory

    def query(self, text: str) -> Query:
        return Query(text=text, embedder=self.core.ports.embedder, weights=_WEIGHTS)

    def page(self, find: Finder, view: View, text: str, limit: int, cursor: str | None) -> Data:
        """The cursor counts the results that were shown."""
        if cursor and not (cursor.isdecimal() and int(cursor) < _MOST_HITS):
            raise ScrubjayError("invalid_argument", f"`cursor` must be a next_cursor within {_MOST_HITS:,} results.")
        query, skipped = self.query(text), int(cursor or 0)
        found = list(enumerate(find(view, query, skipped + limit + 1), 1))[skipped:]
        shown = showing.page(found, limit, lambda one: one[1], lambda one: str(one[0]))
        return {**shown, "degraded_stages": sorted(query.degraded_stages)}

    def everything(self, viewer: Viewer, text: str, labels: model.Labels, limit: int, *, reads_memories: bool) -> Data:
        memories = viewer.actor.selection(MEMORY, labels)
        # Documents are given labels only by a pinned credential, so a label narrows them only where they have it.
        narrowed = replace(viewer, narrowed=labels)
        query = self.query(text)
        query.meaning()  # Once, for every bucket.

        def view() -> View:
            return View(self.core.reader, narrowed)

        reads: dict[tuple[str, ...], Callable[[], Sequence[Bucket]]] = {
            ("entities",): lambda: [Bucket(self.entities(view(), query, limit + 1))],
            ("relationships",): lambda: [Bucket(self._relationships(view(), query, limit + 1))],
            ("docs", "sources"): lambda: self._documents(view(), query, limit + 1),
            ("events",): lambda: [Bucket(self.events(view(), query, limit + 1))],
            ("memories",): lambda: [self._memories(viewer, memories, query, limit + 1, allowed=reads_memories)],
        }
        outcomes = together([partial(_buckets, names, read, limit) for names, read in reads.items()])
        reply = {name: bucket for outcome in outcomes for name, bucket in outcome.items()}
        return {**reply, "degraded_stages": sorted(query.degraded_stages)}

    def entities(self, view: View, query: Query, count: int) -> list[Data]:
        """An entity of that very name comes first, whatever the index says."""
        exact = model.entity_id(view.viewer.labels, query.text)

        def distinct(found: list[Found]) -> dict[str, float]:
            """The best member of each group of merged entities."""
            hits = [(exact, 1.0)] if entities.find_all(view, [exact]) else []
            best: dict[str, tuple[str, float]] = {}
            for one, score in (*hits, *((one.passage.labels["entity"], one.hit.score) for one in found)):
                best.setdefault(view.members(one)[0], (one, score))
            return dict(best.values())

        def ahead(found: list[Found]) -> None:
            ids = [exact, *list(dict.fromkeys(one.passage.labels["entity"] for one in found))[:count]]
            view.fetch((need for one in found for need in needs(one.passage)), entities.mention_listings(view, ids))
            view.load(entities.first_mentions(view, ids))

        scores = distinct(self._found(view, MENTION, query, count, lambda found: len(distinct(found)), ahead))
        best = entities.find_all(view, list(scores)[:count])
        return [{**entity.shown(), "score": round(scores[one], 4)} for one, entity in best.items()]

    def events(
        self, view: View, query: Query, count: int, when: When | None = None, entity_id: str | None = None
    ) -> list[Data]:
        members = None if entity_id is None else set(entities.find(view, entity_id).members)

        def concerned(found: list[Found]) -> list[Found]:
            return [one for one in found if not members or members.intersection(one.passage.labels.values())]

        query = replace(query, when=when or When())
        found = concerned(self._found(view, EVENT, query, count, lambda found: len(concerned(found))))[:count]
        return [{**showing.event(view, one.passage), "score": round(one.hit.score, 4)} for one in found]

    def _relationships(self, view: View, query: Query, count: int) -> list[Data]:
        def distinct(found: list[Found]) -> int:
            return len({itemgetter("entity", "predicate", "entity2")(one.passage.labels) for one in found})

        found = self._found(view, ASSERTION, query, count, distinct)
        scores = {one.passage.id: round(one.hit.score, 4) for one in found}
        facts = showing.pooled(view, view.claims([one.passage for one in found]), view.now)
        scored = [{**fact, "evidence": fact["evidence"][:1], "score": scores[fact["id"]]} for fact in facts[:count]]
        return sorted(scored, key=lambda fact: (fact["status"] != "current", fact["evidence"][0]["origin"] == "rules"))

    def _found(
        self,
        view: View,
        kind: str,
        query: Query,
        count: int,
        counted: Callable[[list[Found]], int] = len,
        ahead: Callable[[list[Found]], None] = lambda _: None,
        skipping: frozenset[str] = frozenset(),
    ) -> list[Found]:
        """The index knows neither of archiving nor that many hits are one entity or fact, so it may be asked again."""
        selection, hidden = view.viewer.actor.selection(kind, view.viewer.labels), set(skipping)
        label = "upload" if kind == CHUNK else "document"
        for attempt in range(_ROUNDS):
            wanted = min(2 * count * 4**attempt, _MOST_HITS)
            without = replace(selection, excluding={label: list(hidden)} if hidden else {})
            search = partial(self.core.searcher.search, view.viewer.space, without, query, wanted)
            reads: list[Callable[[], Any]] = [search, view.fetch]
            found: list[Found] = together(reads)[0]
            view.remember(one.passage for one in found)
            ahead(found)
            visible = {record.id for record in view.load([one.passage for one in found])}
            kept = [one for one in found if one.passage.id in visible]
            newly_hidden = {one.passage.labels[label] for one in found if not view.is_backed(one.passage)}
            if counted(kept) >= count or (len(found) < wanted and not newly_hidden):
                break
            hidden |= newly_hidden
        return kept

    def _documents(self, view: View, query: Query, count: int) -> list[Bucket]:
        viewer = view.viewer
        if not viewer.reads_documents:
            raise ScrubjayError("forbidden", "Searching documents needs the permission to read them.")
        passages, documents = [], dict[str, Data]()
        for one in (found := self._found(view, CHUNK, query, count)):
            source, score = showing.document(showing.source_of(view, one.passage)), round(one.hit.score, 4)
            documents.setdefault(source["doc_id"], {**source, "score": score})
            excerpt = budget.opening(from_best_sentence(excerpt_of(one), query), _EXCERPT_BYTES)
            passages.append({**source, **place_of(one.passage), "excerpt": excerpt, "score": score})
        has_others = False
        if len(documents) < count <= len(found):  # A few long documents took every place.
            seen = frozenset(one.passage.labels["upload"] for one in found)
            has_others = bool(self._found(view, CHUNK, query, 1, skipping=seen))
        return [Bucket(list(documents.values()), has_others), Bucket(passages)]

    def _memories(self, viewer: Viewer, selection: Selection, query: Query, count: int, *, allowed: bool) -> Bucket:
        if not allowed:
            raise ScrubjayError("forbidden", "Searching memories needs the permission to read them.")
        own = replace(query, weights=WEIGHTS)
        recall = self.memory.recalling.recall(viewer.actor, selection, own, limit=count, max_tokens=_BUCKET_TOKENS)
        return Bucket(recall["results"], "left_out" in recall)


def _buckets(names: tuple[str, ...], read: Callable[[], Sequence[Bucket]], limit: int) -> Data:
    """A bucket that failed has no `items`, so that it cannot be taken for an empty one."""
    try:
        found = read()
    except ScrubjayError as error:
        return {name: {"error": {"code": error.code, "message": error.message}} for name in names}
    except Exception as error:  # noqa: BLE001 - the outermost handler of a bucket
        log_failure(logger, f"The search of {names[0]}", error)
        return {name: {"error": {"code": "internal", "message": "The server's log has the cause."}} for name in names}
    shown = [budget.fitting(bucket.items[:limit], _BUCKET_TOKENS) for bucket in found]
    return {
        name: {"items": some, "has_more": bucket.has_others or len(some) < len(bucket.items)}
        for name, some, bucket in zip(names, shown, found, strict=True)
    }
