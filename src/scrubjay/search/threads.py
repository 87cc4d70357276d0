"""The order of turns within each conversation of an index."""

import numpy as np

from scrubjay.search.columns import Columns, Rows

NO_ROW = -1


class Threads:
    def __init__(self, rows: Columns, links: Columns | None = None) -> None:
        self._rows = rows
        self._links = links

    @property
    def links(self) -> Columns:
        """Of each row's conversation: its `previous` and `next` rows, and the `first`, which names it.

        A turn's `place` counts from one, and is zero if it is not known.
        """
        if self._links is None:
            self._links = _unlinked(0, len(self._rows))
            self._link(self._links, (self._rows["thread"] != 0).nonzero()[0])
        return self._links

    def invalidate(self) -> None:
        self._links = None

    def appended(self, first: int) -> None:
        """A turn usually follows the last of its conversation, and then nothing needs sorting."""
        if self._links is None:
            return
        if len(self._rows) - first == 1 and self._append(self._links, first):
            return
        self._links.extend(_unlinked(first, len(self._rows)).arrays())
        self.changed(np.arange(first, len(self._rows)))

    def changed(self, rows: Rows) -> None:
        """Links their conversations again, and no others."""
        threads = self._rows["thread"]
        if self._links is not None and (touched := set(threads[rows].tolist()) - {0}):
            self._link(self._links, np.isin(threads, np.fromiter(touched, np.uint64)).nonzero()[0])

    def _append(self, links: Columns, row: int) -> bool:
        rows = self._rows
        thread = rows["thread"][row]
        ends = ((rows["thread"][:row] == thread) & (links["next"] == NO_ROW) & rows["alive"][:row]).nonzero()[0]
        if not thread or not len(ends):
            links.extend({"previous": [NO_ROW], "next": [NO_ROW], "first": [row], "place": [1]})
        elif (rows["occurred_at"][ends[0]], rows["id"][ends[0]]) <= (rows["occurred_at"][row], rows["id"][row]):
            first, place = links["first"][ends], links["place"][ends] + 1
            links.extend({"previous": ends, "next": [NO_ROW], "first": first, "place": place})
            links["next"][ends] = row
        else:
            return False
        return True

    def _link(self, links: Columns, turns: Rows) -> None:
        """`turns` are all the rows of some conversations."""
        rows = self._rows
        links["previous"][turns], links["next"][turns] = NO_ROW, NO_ROW
        links["first"][turns], links["place"][turns] = turns, 1
        turns = turns[rows["alive"][turns]]
        turns = turns[np.lexsort([rows[name][turns] for name in ("id", "occurred_at", "thread")])]
        threads = rows["thread"][turns]
        joined = threads[1:] == threads[:-1]
        links["previous"][turns[1:][joined]] = turns[:-1][joined]
        links["next"][turns[:-1][joined]] = turns[1:][joined]
        openings = threads.searchsorted(threads)
        links["first"][turns], links["place"][turns] = turns[openings], np.arange(1, len(turns) + 1) - openings


def _unlinked(start: int, end: int) -> Columns:
    previous, following = np.full((2, end - start), NO_ROW, np.int32)
    first, place = np.arange(start, end, dtype=np.int32), np.ones(end - start, np.int32)
    return Columns({"previous": previous, "next": following, "first": first, "place": place})
