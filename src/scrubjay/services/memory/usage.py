"""How often and when each memory was used. These are statistics: they trail, and a process that dies loses a batch.

A use is tallied in the process. A batch is handed to the worker as one ticket, by a later call, because Lambda runs
nothing between calls. The worker adds it to a row beside each memory, outside the log, which goes when the memory does.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ports.table import ABSENT, Conflict, Data, Delete, Key, Put, Row
from scrubjay.services.core import Core
from scrubjay.services.jobs.job import Job, JobKind
from scrubjay.store import keys
from scrubjay.store.jobs import Ticket
from scrubjay.store.retry import until_committed
from scrubjay.together import both, together

T = TypeVar("T")
COUNT_USE = "count_use"
_LARGEST_BATCH = 2000
_REMEMBERED_BATCHES = 16  # Their ids keep a row within one write unit.


class Use(NamedTuple):
    recalls: int = 0
    recalled_at: int = 0
    accessed_at: int = 0

    def plus(self, other: "Use") -> "Use":
        return Use(self.recalls + other.recalls, *map(max, self[1:], other[1:]))

    def shown(self) -> Data:
        moments = {"last_recalled_at": self.recalled_at, "last_accessed_at": self.accessed_at}
        count = {"recall_count": self.recalls} if self.recalls else {}
        return count | {name: times.to_iso(moment) for name, moment in moments.items() if moment}


class Usage:
    def __init__(self, core: Core) -> None:
        self._core, self._table = core, core.ports.data
        self._lock = threading.Lock()
        self._tallies: dict[tuple[str, str], Use] = {}
        self._due_at = 0
        core.jobs.kinds[COUNT_USE] = JobKind(self._add_batch)

    def tally(self, space: str, ids: Iterable[str], *, recalled: bool) -> None:
        now = times.now()
        use = Use(1, now, now) if recalled else Use(accessed_at=now)
        with self._lock:
            if not self._tallies:
                self._due_at = now + self._core.settings.usage_batch_seconds * times.SECOND
            for memory_id in ids:
                earlier = self._tallies.get((space, memory_id))
                self._tallies[space, memory_id] = use.plus(earlier) if earlier else use

    def beside(self, read: Callable[[], T]) -> T:
        """Hands a batch that is due over while `read` runs, so that it adds no round trip."""
        if not self._tallies or (times.now() < self._due_at and len(self._tallies) < _LARGEST_BATCH):
            return read()
        return both(read, self.hand_over)[0]

    def hand_over(self) -> None:
        with self._lock:
            tallies, self._tallies = self._tallies, {}
        batches: dict[str, Data] = {}
        for (space, memory_id), use in tallies.items():
            batches.setdefault(space, {})[memory_id] = use
        tickets = [Ticket(space=space, kind=COUNT_USE, arguments=uses) for space, uses in batches.items()]
        with suppress(ScrubjayError):  # Statistics are not worth failing a call for.
            together([partial(self._core.writer.submit, ticket) for ticket in tickets])

    def shown(self, space: str, ids: Sequence[str]) -> dict[str, Data]:
        """What is stored, with what this process has yet to hand over."""
        if not (ids and self._core.settings.usage_counters):
            return {}
        rows = self._rows(space, ids)
        return {id_: _stored(rows.get(id_)).plus(self._tallies.get((space, id_), Use())).shown() for id_ in ids}

    def _rows(self, space: str, ids: Iterable[str]) -> dict[str, Row]:
        wanted = {keys.usage(space, memory_id): memory_id for memory_id in ids}
        return {wanted[key]: row for key, row in self._table.get_many(list(wanted)).items()}

    def _add_batch(self, job: Job) -> Data:
        uses = job.ticket.arguments
        waiting = {keys.usage(job.space, memory_id): Use(*use) for memory_id, use in uses.items()}
        until_committed(partial(self._add, job.ticket.job_id, waiting))
        # Checked afterwards, because a condition on the memory's row could get in the way of its writer.
        gone = uses.keys() - self._core.reader.get(job.space, uses).keys()
        together([partial(self._table.transact, [Delete(keys.usage(job.space, id_))]) for id_ in gone])
        return {}

    def _add(self, batch: str, waiting: dict[Key, Use]) -> None:
        """Leaves in `waiting` only what is still to be added."""
        rows = self._table.get_many(list(waiting))
        puts = []
        for key, use in waiting.items():
            row = rows.get(key)
            # Other batches can reach the row before a failed one is tried again.
            added = row.data["batch"].split() if row else []
            if batch not in added:
                data = {"use": _stored(row).plus(use), "batch": " ".join([batch, *added][:_REMEMBERED_BATCHES])}
                puts.append(Put(key, data, row.version if row else ABSENT))
        for key in waiting.keys() - {put.key for put in self._table.apply_each(puts)}:
            del waiting[key]
        if waiting:
            raise Conflict


def _stored(row: Row | None) -> Use:
    return Use(*row.data["use"]) if row else Use()
