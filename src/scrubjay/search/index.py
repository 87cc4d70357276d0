"""The in-memory index: a row for each window of each passage, in numpy columns."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scrubjay.ids import ID_LENGTH
from scrubjay.search import cues
from scrubjay.search.columns import Columns, Mask
from scrubjay.search.dates import named_period
from scrubjay.search.postings import Postings
from scrubjay.search.speakers import speaker_keys
from scrubjay.search.terms import chunk_terms_of, hashed, terms_of
from scrubjay.search.threads import Threads
from scrubjay.search.view import View
from scrubjay.search.windows import vectors_of, window_texts
from scrubjay.store.passage import LABELS, Passage
from scrubjay.store.selection import Selection, Tombstone

NEVER = np.iinfo(np.int64).max
_ROW = np.dtype(
    [("id", f"S{ID_LENGTH}"), ("window", "u2"), ("epoch", "u4"), ("length", "f4"), ("inverse_norm", "f4")]
    + [("names", "u1")]
    + [(name, "?") for name in ("alive", "pinned", "archived", "asks", "tells_a_time")]
    + [(name, "i8") for name in ("occurred_at", "stated_at", "valid_from", "replaced_at", "about_from", "about_until")]
    + [(name, "u8") for name in ("key", "kind", "owner", "thread", "speaker", "first_name", *LABELS)]
)
_SHORTEST_COMPACTED = 256


@dataclass(frozen=True, kw_only=True)
class When:
    """Limits on time. `after` and `before` go by `occurred_at`, and include their ends."""

    after: int | None = None
    before: int | None = None
    as_of: int | None = None


class Index:
    def __init__(
        self, model: str, columns: Columns | None = None, postings: Postings | None = None, links: Columns | None = None
    ) -> None:
        self.model = model
        if columns is None:
            columns = Columns.empty({name: _ROW[name] for name in _ROW.names or ()})
            columns["vector"] = np.empty((0, 0), np.int8)
        self.columns = columns
        self.postings = postings or Postings()
        self.threads = Threads(columns, links)
        self._view: tuple[object, View] | None = None
        self._speakers: set[int] | None = None

    @property
    def nbytes(self) -> int:
        return self.columns.nbytes + self.postings.nbytes

    def replace(self, ids: Collection[str], passages: Sequence[Passage]) -> None:
        """Forget the ids, then add the passages, which must be loaded."""
        self._view = None
        if ids and len(self.columns):
            keys = np.array([hashed(passage_id) for passage_id in ids], np.uint64)
            self._remove(self.columns["key"] == keys[0] if len(keys) == 1 else np.isin(self.columns["key"], keys))
        if passages:
            self._add(passages)

    def compact(self) -> None:
        alive = self.columns["alive"].copy()
        if not alive.all():
            self._view = None
            self.postings.keep_rows(alive)
            self.columns.keep(alive)
            self.threads.invalidate()

    def view(self, selection: Selection, tombstones: Sequence[Tombstone], when: When) -> View:
        """The last one is kept, because a caller usually asks several times between writes."""
        wanted = selection, tombstones, when
        if not self._view or self._view[0] != wanted:
            self._view = None
            self._view = wanted, View(self.columns, self.postings, self.threads, self._visible(*wanted))
        return self._view[1]

    def _visible(self, selection: Selection, tombstones: Iterable[Tombstone], when: When) -> Mask:
        column = self.columns
        mask: Mask = self._admitted(selection) & column["alive"] & ~column["archived"]
        for tombstone in tombstones:
            covered = self._admitted(tombstone.selection) & (column["epoch"] < tombstone.epoch)
            mask &= ~covered | column["pinned"] if tombstone.spares_pinned else ~covered
        if when.as_of is None:
            mask &= column["replaced_at"] == NEVER
        else:
            mask &= (column["valid_from"] <= when.as_of) & (column["replaced_at"] > when.as_of)
        if when.after is not None:
            mask &= column["occurred_at"] >= when.after
        if when.before is not None:
            mask &= column["occurred_at"] <= when.before
        return mask

    def speakers_among(self, view: Callable[[], View], keys: list[int]) -> set[int]:
        """Which of the keys are the name or first name of a visible row's speaker. Most queries name none."""
        if self._speakers is None:
            # np.unique would import numpy's masked arrays, which takes longer.
            self._speakers = {*self.columns["speaker"].data, *self.columns["first_name"].data}
        return {key for key in self._speakers.intersection(keys) if view().has_speaker(key)}

    def _admitted(self, selection: Selection) -> Mask:
        column = self.columns
        mask: Mask = column["kind"] == hashed(selection.kind)
        if (owners := selection.owners) is not None:
            mask &= np.logical_or.reduce([column["owner"] == hashed(owner) for owner in owners])
        for name, value in selection.labels.items():
            mask &= column[name] == hashed(value)
        for listed, invert in ((selection.among, False), (selection.excluding, True)):
            for name, values in listed.items():
                mask &= np.isin(column[name], np.array([*map(hashed, values)], np.uint64), invert=invert)
        return mask

    def _remove(self, rows: Mask) -> None:
        rows &= self.columns["alive"]
        if rows.any():
            self.columns["alive"] = self.columns["alive"] & ~rows
            self.threads.changed(rows.nonzero()[0])
            dead = len(self.columns) - np.count_nonzero(self.columns["alive"])
            if dead > max(_SHORTEST_COMPACTED, len(self.columns) // 4):
                self.compact()

    def _add(self, passages: Sequence[Passage]) -> None:
        first = len(self.columns)
        records: list[tuple[Any, ...]] = []
        terms: list[int] = []
        rows: list[int] = []
        counts: list[int] = []
        for passage in passages:
            for window, text in enumerate(window_texts(passage.loaded)):
                found = Counter((chunk_terms_of if passage.kind == "chunk" else terms_of)(text))
                terms += found
                counts += found.values()
                rows += [first + len(records)] * len(found)
                records.append(_record(passage, window, text, found.total()))
        table = np.array(records, _ROW)
        vectors = self._vectors(passages)
        norms = np.linalg.norm(vectors.astype(np.float32), axis=1)
        np.divide(1, norms, out=table["inverse_norm"], where=norms > 0)
        self.columns.extend({**{name: table[name] for name in _ROW.names or ()}, "vector": vectors})
        self.postings.add(terms, rows, counts)
        self.threads.appended(first)
        if self._speakers is not None:
            self._speakers.update(table["speaker"].tolist(), table["first_name"].tolist())

    def _vectors(self, passages: Sequence[Passage]) -> NDArray[np.int8]:
        own = [vectors_of(passage.loaded) if passage.loaded.model == self.model else None for passage in passages]
        width = self.columns["vector"].shape[1]
        if not width and (width := next((vectors.shape[1] for vectors in own if vectors is not None), 0)):
            self.columns["vector"] = np.zeros((len(self.columns), width), np.int8)
        return np.concatenate(
            [
                np.zeros((passage.window_count, width), np.int8) if vectors is None else vectors
                for passage, vectors in zip(passages, own, strict=True)
            ]
        )


def _record(passage: Passage, window: int, text: str, length: int) -> tuple[Any, ...]:
    """In the order of _ROW."""
    about = named_period(text, passage.occurred_at)
    return (
        *(passage.id, window, passage.epoch, length, 0, passage.is_turn and cues.count_names(text)),
        *(True, passage.pinned, passage.is_put_away, cues.asks(text)),
        passage.is_turn and bool(about or cues.tells_a_time(text)),
        *(passage.occurred_at, passage.stated_at, passage.valid_from),
        NEVER if passage.replaced_at is None else passage.replaced_at,
        *(about or (0, 0)),
        *(hashed(passage.id), hashed(passage.kind), hashed(passage.owner)),
        hashed(None if passage.version_of else passage.thread),
        *speaker_keys(passage.speaker),
        *(hashed(passage.labels.get(name)) for name in LABELS),
    )
