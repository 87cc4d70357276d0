"""Which rows hold which terms: a bulk grouped by term, and a short unsorted tail for new rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scrubjay.search.columns import Columns

_TYPES = {"term": np.uint64, "row": np.int32, "count": np.uint8}
_SHORT_TAIL = 2048


class Postings:
    def __init__(self, arrays: Mapping[str, NDArray[Any]] | None = None) -> None:
        """In the bulk each `term` stands once, in order, and its rows run from its `start` to the next."""
        self._bulk = dict(arrays or {**Columns.empty(_TYPES).arrays(), "start": np.zeros(1, np.int64)})
        self._tail = Columns.empty(_TYPES)

    @property
    def nbytes(self) -> int:
        return self._tail.nbytes + sum(array.nbytes for array in self._bulk.values())

    def add(self, terms: list[int], rows: list[int], counts: list[int]) -> None:
        self._tail.extend({"term": np.array(terms, np.uint64), "row": rows, "count": np.minimum(counts, 255)})
        if len(self._tail) > max(_SHORT_TAIL, len(self._bulk["row"]) // 32):
            self._merge()

    def find(self, terms: list[int]) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.uint8]]:
        """For each row that holds a term: which of the terms, the row, and how often. By term, then by row."""
        bulk, tail, wanted = self._bulk, self._tail, np.array(terms, np.uint64)
        starts, ends = (bulk["start"][bulk["term"].searchsorted(wanted, side)].tolist() for side in ("left", "right"))
        rows, counts, sizes = [bulk["row"][:0]], [bulk["count"][:0]], []
        for term, start, end in zip(terms, starts, ends, strict=True):
            rows.append(bulk["row"][start:end])
            counts.append(bulk["count"][start:end])
            sizes.append(end - start)
            if len(tail) and len(new := (tail["term"] == term).nonzero()[0]):
                rows.append(tail["row"][new])
                counts.append(tail["count"][new])
                sizes[-1] += len(new)
        return np.arange(len(terms)).repeat(sizes), np.concatenate(rows), np.concatenate(counts)

    def keep_rows(self, kept: NDArray[np.bool_]) -> None:
        """Drop the other rows, and any term that only they held, and renumber."""
        bulk = self.arrays()
        wanted = kept[bulk["row"]]
        sizes = np.add.reduceat(wanted, bulk["start"][:-1], dtype=np.int64)
        rows = (np.cumsum(kept, dtype=np.int32) - 1)[bulk["row"][wanted]]
        self._set_bulk(bulk["term"][sizes > 0], sizes[sizes > 0], rows, bulk["count"][wanted])

    def arrays(self) -> dict[str, NDArray[Any]]:
        self._merge()
        return dict(self._bulk)

    def _merge(self) -> None:
        if not len(self._tail):
            return
        bulk, order = self._bulk, np.argsort(self._tail["term"], kind="stable")
        added = self._tail["term"][order]
        places = bulk["start"][bulk["term"].searchsorted(added, "right")]
        terms = np.union1d(bulk["term"], added)
        sizes = np.bincount(terms.searchsorted(added), minlength=len(terms))
        sizes[terms.searchsorted(bulk["term"])] += np.diff(bulk["start"])
        self._set_bulk(terms, sizes, *(np.insert(bulk[n], places, self._tail[n][order]) for n in ("row", "count")))
        self._tail = Columns.empty(_TYPES)

    def _set_bulk(self, terms: NDArray[Any], sizes: NDArray[Any], rows: NDArray[Any], counts: NDArray[Any]) -> None:
        self._bulk = {"term": terms, "start": np.concatenate(([0], np.cumsum(sizes))), "row": rows, "count": counts}
