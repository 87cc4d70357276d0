"""The rows of an index that one caller may see. Every statistic of a ranking comes from a view."""

from functools import cached_property
from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray

from scrubjay.search.columns import Columns, Mask, Rows
from scrubjay.search.postings import Postings
from scrubjay.search.threads import NO_ROW, Threads

Places = NDArray[np.intp]
"""Positions among a view's rows. The view's length stands for none."""

_TURNS_OF_A_SPEAKER = 3


class View:
    """Valid until its index changes, so whatever does not depend on the query is worked out once."""

    def __init__(self, columns: Columns, postings: Postings, threads: Threads, visible: Mask) -> None:
        self._columns, self._postings, self._threads = columns, postings, threads
        self._rows: Rows = visible.nonzero()[0]
        self._is_whole = len(self._rows) == len(visible)
        self._speakers: dict[int, bool] = {}
        self.memo: dict[str, Any] = {}
        """For what the ranker derives from the rows."""

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name] if self._is_whole else self._columns[name][self._rows]

    def at(self, name: str, places: Places | int) -> Any:
        return self._columns[name][self._rows[places]]

    @cached_property
    def inverse_norms(self) -> NDArray[np.float32]:
        return self["inverse_norm"]

    @cached_property
    def embedded(self) -> Mask:
        return self.inverse_norms > 0

    @cached_property
    def is_embedded(self) -> bool:
        return bool(self.embedded.all())

    @cached_property
    def relative_lengths(self) -> NDArray[np.float32]:
        lengths: NDArray[np.float32] = self["length"]
        return lengths / max(float(lengths.mean()), 1.0)

    def holders(self, terms: list[int]) -> tuple[NDArray[np.intp], Places, NDArray[np.uint8]]:
        """For each row that holds a term: which of the terms, its place, and how often. By term, then by place."""
        which, rows, counts = self._postings.find(terms)
        if self._is_whole:
            return which, rows.astype(np.intp), counts
        places = self._places.take(rows)
        seen = places < len(self)
        return which[seen], places[seen], counts[seen]

    def cosines(self, vector: NDArray[np.int8], places: Places | None = None) -> NDArray[np.float32]:
        """Zero for a row that has no vector."""
        stored = self._columns["vector"]
        rows = self._rows if places is None else self._rows[places]
        if stored.shape[1] != len(vector) or not len(rows):
            return np.zeros(len(rows), np.float32)
        few = len(rows) * 4 < len(stored)
        products = np.asarray(simsimd.cdist(vector[np.newaxis], stored[rows] if few else stored, "dot"), np.float32)[0]
        if not few and not (self._is_whole and places is None):
            products = products[rows]
        products *= self.inverse_norms if places is None else self.inverse_norms[places]
        products /= np.linalg.norm(vector.astype(np.float32))
        cosines: NDArray[np.float32] = products
        return cosines

    def first_of_each_passage(self, places: Places) -> Places:
        firsts: dict[int, int] = {}
        for key, place in zip(self.at("key", places).tolist(), places.tolist(), strict=True):
            firsts.setdefault(key, place)
        return np.fromiter(firsts.values(), np.intp)

    def spoken_by(self, key: int) -> Mask:
        mask: Mask = (self._columns["speaker"] == key) | (self._columns["first_name"] == key)
        return mask if self._is_whole else mask[self._rows]

    @cached_property
    def is_all_spoken(self) -> bool:
        return bool(self["speaker"].all())

    def has_speaker(self, key: int) -> bool:
        if key not in self._speakers:
            self._speakers[key] = bool(self.spoken_by(key).any())
        return self._speakers[key]

    @cached_property
    def is_turn(self) -> Mask:
        """With no session, "Editor: Zed" looks like a turn. Only a name that keeps speaking is a speaker."""
        is_turn: Mask = self["thread"] != 0
        doubtful = (is_turn & (self["session"] == 0)).nonzero()[0]
        if len(doubtful):
            speakers = self.at("speaker", doubtful)
            names, turns = np.unique(speakers, return_counts=True)
            is_turn[doubtful[np.isin(speakers, names[turns < _TURNS_OF_A_SPEAKER])]] = False
        return is_turn

    @cached_property
    def has_turns(self) -> bool:
        return bool(self.is_turn.any())

    @cached_property
    def before(self) -> list[Places]:
        """The turn before each turn, and the one before that."""
        return self._neighbours("previous")

    @cached_property
    def after(self) -> list[Places]:
        return self._neighbours("next")

    def link(self, name: str) -> NDArray[np.int32]:
        return self._threads.links[name] if self._is_whole else self._threads.links[name][self._rows]

    def _neighbours(self, direction: str) -> list[Places]:
        nearest = self.link(direction).astype(np.intp)  # Narrower indices would be converted at each use.
        nearest[~self.is_turn] = NO_ROW
        second = self._threads.links[direction].take(nearest)
        second[nearest == NO_ROW] = NO_ROW
        return [self._places.take(rows) for rows in (nearest, second)]

    @cached_property
    def _places(self) -> Places:
        # One slot more than there are rows, which is where NO_ROW points.
        places = np.full(len(self._columns) + 1, len(self), np.intp)
        places[self._rows] = np.arange(len(self))
        return places


def padded(values: NDArray[Any]) -> NDArray[Any]:
    """With a zero for the place that stands for none."""
    return np.concatenate((values, np.zeros(1, values.dtype)))
