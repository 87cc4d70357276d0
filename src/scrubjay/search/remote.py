"""Recall for a space too large for memory: candidates from the remote index, then the same ranker."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice, pairwise, zip_longest

import numpy as np

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ids import digest
from scrubjay.ports.embedder import Vectors
from scrubjay.ports.remote_index import Entry, RemoteIndex, Where
from scrubjay.search.index import Index, When
from scrubjay.search.query import Query
from scrubjay.search.terms import terms_of
from scrubjay.search.threads import NO_ROW
from scrubjay.search.windows import vectors_of, window_texts
from scrubjay.store import log
from scrubjay.store.passage import LABELS, Locator, Passage
from scrubjay.store.reader import Reader
from scrubjay.store.selection import Selection
from scrubjay.store.state import START, SpaceState
from scrubjay.together import together

MAX_TAIL = 1000
_CANDIDATES = 60
_DATED_CANDIDATES = 20
_ANCHORS = 5
_NEIGHBOURS = 2
_RECENT_FALLBACK = 200
_MAX_TERMS = 1000
_MAX_LISTED = 500


def tenant_of(state: SpaceState) -> str:
    return digest(state.space, state.meta.incarnation)


def holds_everything_settled(remote: RemoteIndex, state: SpaceState) -> bool:
    followers = state.followers
    return followers.settled_at == START or followers.location == remote.location(tenant_of(state))


def entry_key(locator: Locator, window: int) -> str:
    return f"{locator.thread}.{locator.order}.{window}"


def entries_of(passage: Passage) -> list[Entry]:
    facets = {name: digest(value) for name, value in passage.labels.items() if name in LABELS}
    facets |= {"kind": passage.kind, "owner": digest(passage.owner)}
    facets["state"] = "archived" if passage.is_put_away else "current" if passage.replaced_at is None else "replaced"
    windows, vectors = map(terms_of, window_texts(passage.loaded)), vectors_of(passage.loaded).astype(np.float32)
    # The index is asked before a query's speakers are known, so their names are among its terms.
    name = terms_of(passage.speaker or "")
    tokens = (_tokens([*terms, *(term for term in name if term not in terms)]) for terms in windows)
    time = _seconds(passage.occurred_at)
    return [
        Entry(entry_key(passage.locator, n), vector, terms, facets | {"opening": str(not n)}, time)
        for n, (terms, vector) in enumerate(zip(tokens, vectors, strict=True))
    ]


class RemoteCandidates:
    def __init__(self, reader: Reader, remote: RemoteIndex, state: SpaceState, selection: Selection) -> None:
        self._reader, self._remote, self._state, self._selection = reader, remote, state, selection

    def gather(self, query: Query, model: str, *, neighbours: bool) -> tuple[Index, dict[str, Passage]]:
        """A small index of the candidates as the table has them now. Three round trips, or two without neighbours."""
        reads: list[Callable[[], list[Locator]]] = [partial(self._tail, query), *self._searches(query)]
        tail, *rankings = together(reads)
        hits = list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*rankings)))))
        runs = self._runs([hit for hit in hits if hit.thread][:_ANCHORS]) if neighbours else []
        ids = [locator.id for locator in chain(hits, tail, *runs)]
        if "remote_index" in query.degraded_stages:
            recent = self._reader.walk(self._state.space, self._selection, page=_RECENT_FALLBACK)
            ids += [header.id for header in islice(recent, _RECENT_FALLBACK)]
        found = filter(self._selection.admits, self._reader.get(self._state.space, ids).values())
        passages = self._reader.load(self._state.space, found)
        if sum(map(self._state.is_deleted, passages)) > _CANDIDATES // 2:
            query.degraded_stages.add("index_lag")  # A bulk delete has not reached the index, and crowds others out.
        index = Index(model)
        index.replace((), passages)
        _keep_true_neighbours(index, [*runs, sorted(tail)])
        return index, {passage.id: passage for passage in passages}

    def _searches(self, query: Query) -> list[Callable[[], list[Locator]]]:
        vector = query.meaning()[0]
        if vector is None and not query.terms:
            return []
        where, floats = _where(self._selection, query.when), None if vector is None else vector.astype(np.float32)
        searches = [(where, _CANDIDATES)]
        if period := query.period:
            earliest, latest = _seconds(period.start - times.DAY), _seconds(period.end + 7 * times.DAY)
            searches.append((replace(where, earliest=earliest, latest=latest), _DATED_CANDIDATES))
        return [partial(self._search, query, floats, *arguments) for arguments in searches]

    def _search(self, query: Query, vector: Vectors | None, where: Where, limit: int) -> list[Locator]:
        try:
            found = self._remote.search(tenant_of(self._state), vector, _tokens(query.terms), where, limit)
        except ScrubjayError:
            query.degraded_stages.add("remote_index")
            return []
        if query.terms and not found.used_terms:
            query.degraded_stages.add("keywords")
        hits = list(dict.fromkeys(Locator(*key.split(".")[:2]) for key in found.keys))
        if len(found.keys) == limit and len(hits) < limit // 2:
            # The windows of a few long texts have filled the page. Ask again for one window of each passage.
            hits += self._search(query, vector, replace(where, facets={**where.facets, "opening": ["True"]}), limit)
        return hits

    def _tail(self, query: Query) -> list[Locator]:
        """What the remote index has not been fed. The cursor was read before the index, so nothing falls between."""
        state, changed = self._state, []
        with suppress(log.Gap):
            # Past the bound, the newest entries matter most.
            backlog = state.changes - state.followers.settled_changes
            since = [
                settled + (head - settled) * max(backlog - MAX_TAIL, 0) // max(backlog, 1)
                for settled, head in zip(state.followers.settled_at, state.positions, strict=True)
            ]
            changed = list(log.read_tail(self._reader.table, state, since).changed)
            if backlog <= MAX_TAIL and holds_everything_settled(self._remote, state):
                return changed
        query.degraded_stages.add("index_lag")
        return changed[-MAX_TAIL:]

    def _runs(self, anchors: Sequence[Locator]) -> list[list[Locator]]:
        """Each anchor among its neighbouring turns, in order."""
        beside = partial(self._reader.turns_beside, self._state.space, count=_NEIGHBOURS)
        sides = together([partial(beside, anchor, earlier=earlier) for anchor in anchors for earlier in (True, False)])
        return [[*reversed(sides[2 * n]), anchor, *sides[2 * n + 1]] for n, anchor in enumerate(anchors)]


def _where(selection: Selection, when: When) -> Where:
    # A list too long for the index's filter is applied to the candidates instead.
    facets = {name: [*map(digest, values)] for name, values in selection.among.items() if len(values) <= _MAX_LISTED}
    facets |= {name: [digest(value)] for name, value in selection.labels.items()}
    facets["kind"] = [selection.kind]
    facets["state"] = ["current"] if when.as_of is None else ["current", "replaced"]
    if (owners := selection.owners) is not None:
        facets["owner"] = [digest(owner) for owner in owners]
    latest = min((moment for moment in (when.before, when.as_of) if moment is not None), default=None)
    avoiding = {name: [*map(digest, values[:_MAX_LISTED])] for name, values in selection.excluding.items()}
    return Where(facets, when.after and _seconds(when.after), latest and _seconds(latest), avoiding)


def _keep_true_neighbours(index: Index, runs: Iterable[list[Locator]]) -> None:
    """Candidates that sort next to each other may have had other turns between them."""
    adjacent = {(one.id, other.id) for run in runs for one, other in pairwise(run)}
    ids, links = [passage_id.decode() for passage_id in index.columns["id"].tolist()], index.threads.links
    links["place"][:] = 0
    for row, previous in enumerate(links["previous"].tolist()):
        if previous != NO_ROW and ids[previous] != ids[row] and (ids[previous], ids[row]) not in adjacent:
            links["previous"][row] = links["next"][previous] = NO_ROW


def _tokens(terms: list[int]) -> list[str]:
    # The final digit keeps a stemmer from touching them.
    return [f"t{term >> 16:012x}0" for term in terms[:_MAX_TERMS]]


def _seconds(moment: int) -> int:
    return moment // times.SECOND
