"""The graph as one caller sees it during one request. Reads are cached, and those that can go together do."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, islice
from typing import Any, NamedTuple

from scrubjay import times
from scrubjay.ids import is_id
from scrubjay.ports.table import Data
from scrubjay.services.documents.model import DOCUMENT, Document
from scrubjay.services.graph import model
from scrubjay.services.graph.model import ASSERTION, IDENTITY, MENTION, Labels, Viewer
from scrubjay.services.graph.truth import Claim, Policy, settle
from scrubjay.store import keys
from scrubjay.store.passage import Header, Passage
from scrubjay.store.reader import Reader
from scrubjay.store.state import SpaceState
from scrubjay.together import together

CLAIMS_COUNTED = 200
_SLOT_PAGE = CLAIMS_COUNTED + 1
_LONGEST_PAGE = 2000


class Listing(NamedTuple):
    partition: str
    page: int
    start: str | None = None
    descending: bool = True
    prefix: str = ""
    """Of its sort keys, if it is only a part of the partition. Such a listing descends."""


class View:
    def __init__(self, reader: Reader, viewer: Viewer, state: SpaceState | None = None) -> None:
        self.reader, self.viewer, self._state = reader, viewer, state
        self.now = times.now()
        self._records: dict[str, Passage | None] = {}
        self._pages: dict[Listing, list[Header]] = {}

    @property
    def state(self) -> SpaceState:
        self.fetch()
        assert self._state
        return self._state

    def fetch(self, ids: Iterable[str] = (), listings: Iterable[Listing] = ()) -> bool:
        """One round trip for what has not been read yet. False if that is nothing."""
        space, asked = self.viewer.space, (*ids, model.vocabulary_id(self.viewer.scope))
        new_ids = [one for one in dict.fromkeys(asked) if one not in self._records and is_id(one)]
        new_listings = [one for one in dict.fromkeys(listings) if one not in self._pages]
        if self._state and not (new_ids or new_listings):
            return False
        reads: list[Callable[[], Any]] = [partial(self.reader.get, space, new_ids)]
        reads += [partial(self._read_page, listing) for listing in new_listings]
        results = together(reads if self._state else [*reads, partial(self.reader.state, space)])
        self._state = self._state or results.pop()
        self._records.update((one, results[0].get(one)) for one in new_ids)
        self._pages.update(zip(new_listings, results[1:], strict=True))
        return True

    def remember(self, records: Iterable[Passage]) -> None:
        self._records.update((record.id, record) for record in records)

    def stored(self, record_id: str) -> Passage | None:
        """Whoever it belongs to, and deleted or not."""
        if record_id not in self._records:
            self.fetch([record_id])
        return self._records.get(record_id)

    def live(self, record_id: str) -> Passage | None:
        record = self.stored(record_id)
        return record if record and not (self._state or self.state).is_deleted(record) else None

    def document(self, document_id: str) -> Document | None:
        record = self.live(document_id)
        return Document.of(record) if record and record.kind == DOCUMENT and self.viewer.sees(record) else None

    def is_backed(self, header: Header) -> bool:
        """Whether the document that it cites is being served to this caller."""
        if "document" not in header.labels:
            return True
        document = self.document(header.labels["document"])
        if not document or not (serving := document.facts.serving) or document.record.archived:
            return False
        return header.labels.get("upload", serving) == serving

    def backed(self, groups: Mapping[str, Iterable[Header]]) -> list[str]:
        """The groups with a header that `is_backed`. Nearly always the first is, and no other document is read."""
        found, depth, rest = list[str](), 1, {name: iter(group) for name, group in groups.items()}
        while firsts := {name: some for name, group in rest.items() if (some := list(islice(group, depth)))}:
            self.fetch(header.labels["document"] for some in firsts.values() for header in some)
            backed = {name for name, some in firsts.items() if any(map(self.is_backed, some))}
            rest = {name: rest[name] for name in firsts if name not in backed}
            found, depth = [*found, *backed], 8 * depth
        return found

    def one(self, record_id: str, *kinds: str) -> Passage | None:
        record = self.live(record_id)
        return next(iter(self.load([record])), None) if record and record.kind in kinds else None

    def about(self, kind: str, entities: Iterable[str], page: int, **where: Any) -> list[Listing]:
        return [Listing(keys.by_label(self.viewer.space, kind, "entity", one), page, **where) for one in entities]

    def listing(self, kind: str, page: int, labels: Labels | None = None, **where: Any) -> Listing:
        """The narrowest one that has everything with these labels and the caller's."""
        space, given = self.viewer.space, {**(labels or {}), **self.viewer.labels}
        name = next((name for name in keys.listed_labels(kind) if name in given), None)
        return Listing(
            keys.by_label(space, kind, name, given[name]) if name else keys.by_kind(space, kind), page, **where
        )

    def headers(self, listings: Sequence[Listing]) -> Iterator[Header]:
        """Merged in order, without repeats, and only those with the caller's labels."""
        self.fetch(listings=listings)
        state, descending = self.state, all(listing.descending for listing in listings)
        merged = heapq.merge(*map(self._walk, listings), key=lambda header: header.order, reverse=descending)
        distinct = (next(same) for _, same in groupby(merged, lambda header: header.id))
        return (header for header in distinct if self.viewer.sees(header) and not state.is_deleted(header))

    def take(self, headers: Iterator[Header], count: int) -> list[Passage]:
        found: list[Passage] = []
        while len(found) < count and (some := list(islice(headers, count))):
            found += self.load(some)
        return found[:count]

    def load(self, headers: Sequence[Header], also: Sequence[str] = ()) -> list[Passage]:
        """Those that the caller may see, with everything read that is needed to judge them."""
        headers = [header for header in headers if self.viewer.sees(header)]
        while True:
            slots = list(dict.fromkeys(slot for header in headers for slot in self._contested(header)))
            rivals = [rival for slot in slots for rival in self._pages.get(slot, ()) if self.viewer.sees(rival)]
            if not self.fetch([*also, *(one for header in (*headers, *rivals) for one in needs(header))], slots):
                return self._visible(headers)

    def members(self, entity: str) -> list[str]:
        """The entities that were merged into one, the survivor first."""
        record = self.live(model.record_id(IDENTITY, entity))
        return list(record.details["members"]) if record else [entity]

    def predicates(self, labels: Labels) -> dict[str, Data]:
        record = self.live(model.vocabulary_id(labels))
        return record.details["predicates"] if record else {}

    def main_predicate(self, labels: Labels, name: str) -> str:
        return str(self.predicates(labels).get(name, {}).get("alias_of", name))

    def rule(self, header: Header) -> tuple[str, Policy]:
        main = self.main_predicate(header.labels, header.labels["predicate"])
        return main, self.predicates(header.labels).get(main, {}).get("policy", "allow_parallel")

    def claims(self, records: Sequence[Passage]) -> list[Claim]:
        """The records must have been loaded."""
        claims = {record.id: self._claim(record) for record in records}
        slots: defaultdict[tuple[str, str], list[Claim]] = defaultdict(list)
        for claim in claims.values():
            if claim.policy != "allow_parallel":
                slots[claim.slot].append(claim)
        for first, *_ in slots.values():
            headers = list(self.headers(self._contested(first.record)))
            self.fetch(one for header in headers for one in needs(header))
            settle([claims.get(record.id) or self._claim(record) for record in self._visible(headers)])
        return list(claims.values())

    def slot(self, entity: str, predicate: str, labels: Labels, page: int = _SLOT_PAGE, **where: Any) -> list[Listing]:
        predicates, main = self.predicates(labels), self.main_predicate(labels, predicate)
        names = [main, *(name for name, entry in predicates.items() if entry.get("alias_of") == main)]
        # Until the entity's merges have been read it is taken to have none, which saves a round trip.
        members = self.members(entity) if model.record_id(IDENTITY, entity) in self._records else [entity]
        subjects = [keys.by_subject(self.viewer.space, member) for member in members]
        return [Listing(subject, page, prefix=keys.slot_start(name), **where) for subject in subjects for name in names]

    def slots(self, members: Sequence[str]) -> dict[str, list[Listing]]:
        """Where the claims about these subjects are, by predicate after aliases. The caller may see none of a slot."""
        found: dict[str, list[Listing]] = {}
        subjects = [keys.by_subject(self.viewer.space, member) for member in members]
        for first_pages in together([partial(self._first_pages, subject) for subject in subjects]):
            self._pages.update(first_pages)
            for listing, (first, *_) in first_pages.items():
                found.setdefault(self.rule(first)[0], []).append(listing)
        return found

    def _first_pages(self, subject: str) -> dict[Listing, list[Header]]:
        """Of each of its slots. The rest of a crowded slot is skipped."""
        pages: dict[Listing, list[Header]] = {}
        before = None
        while rows := self.reader.table.query(subject, before=before, descending=True, limit=_SLOT_PAGE):
            runs = groupby((Header(**row.data) for row in rows), lambda header: header.labels["predicate"])
            found = [(keys.slot_start(name), list(run)) for name, run in runs]
            is_last = len(rows) < _SLOT_PAGE
            if not is_last and len(found) > 1:
                found.pop()  # It may be cut short, and opens the next page.
            pages |= {Listing(subject, _SLOT_PAGE, prefix=prefix): run for prefix, run in found}
            if is_last:
                break
            before = found[-1][0]
        return pages

    def _visible(self, headers: Iterable[Header]) -> list[Passage]:
        records = (self.live(header.id) for header in headers if self.is_backed(header))
        return [record for record in records if record]

    def _contested(self, header: Header) -> list[Listing]:
        """Where to find the claims that may have replaced this one."""
        if header.kind != ASSERTION or self.rule(header)[1] == "allow_parallel":
            return []
        return self.slot(header.labels["entity"], header.labels["predicate"], header.labels)

    def _claim(self, record: Passage) -> Claim:
        (predicate, policy), labels, stated = self.rule(record), record.labels, record.details["object"]
        # Case tells 5 mW from 5 MW.
        is_measure = not record.details["links"] and any(map(str.isdigit, stated))
        value = stated if is_measure else self.members(labels["entity2"])[0]
        return Claim(record, predicate, (self.members(labels["entity"])[0], predicate), value, policy)

    def _walk(self, listing: Listing) -> Iterator[Header]:
        while True:
            self.fetch(listings=[listing])
            yield from (page := self._pages[listing])
            if len(page) < listing.page:
                return
            listing = listing._replace(start=page[-1].order, page=min(max(2 * listing.page, _SLOT_PAGE), _LONGEST_PAGE))

    def _read_page(self, listing: Listing) -> list[Header]:
        partition, page, start, descending, prefix = listing
        start, end = (prefix + (start or "~"), prefix) if prefix else (start, None)
        rows = next(self.reader.table.walk(partition, start=start, end=end, descending=descending, page=page), [])
        return [Header(**row.data) for row in rows]


def needs(header: Header) -> Iterator[str]:
    """The records that it takes to judge one."""
    yield header.id
    yield header.labels.get("document", "")
    if header.kind in (ASSERTION, MENTION):
        yield from (
            model.record_id(IDENTITY, header.labels[name]) for name in keys.ENTITY_LABELS if name in header.labels
        )
