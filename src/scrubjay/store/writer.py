"""Commits a batch and its log entry in one transaction."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ids import new_id
from scrubjay.ports.blobs import Blobs
from scrubjay.ports.queue import Queue
from scrubjay.ports.table import Action, Conflict, Put, Table
from scrubjay.store.batch import Batch
from scrubjay.store.jobs import FOLLOW, Status, Ticket, standing_ticket
from scrubjay.store.retry import jitter, until_committed
from scrubjay.store.staging import Staging
from scrubjay.store.state import LANES, Followers, Head, Meta, Quota, SpaceState, being_deleted, read_state

T = TypeVar("T")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FlushPolicy:
    """When the followers' job runs after a write."""

    after_seconds: float
    after_changes: int | None


class Writer:
    def __init__(
        self,
        table: Table,
        blobs: Blobs,
        queue: Queue,
        flush: FlushPolicy,
        default_quota: Quota,
        register_space: Callable[[str], None],
    ) -> None:
        self._table, self._blobs, self._queue = table, blobs, queue
        self.flush = flush
        self.default_quota = default_quota
        self._register_space = register_space
        # Staying in one lane until there is a conflict leaves readers fewer lanes to query.
        self._lane = jitter.randrange(LANES)

    def commit(self, space: str, plan: Callable[[Batch], T], *, create: bool = False) -> T:
        """Run `plan` until its batch commits. It reads what it needs each time, and has no other effect."""
        staging = Staging(self._table, self._blobs, space)
        maybe_committed: list[Action] = []

        def attempt() -> T:
            batch = Batch(self._open(space) if create else read_state(self._table, space), staging.stage)
            result = plan(batch)
            witness = self._seal(batch)
            maybe_committed[:] = batch.actions
            try:
                self._transact(maybe_committed, witness)
            except Conflict:
                maybe_committed.clear()
                self._lane = jitter.randrange(LANES)
                raise
            self.wake(batch.tickets)
            return result

        try:
            return until_committed(attempt)
        finally:
            staging.discard_unused(maybe_committed)

    def submit(self, ticket: Ticket, status: Status | None = None) -> None:
        """Start a job that goes with no other write."""
        actions = [ticket.put(), *([status.put(ticket.wake_up)] if status else [])]
        until_committed(lambda: self._table.transact(actions))
        self.wake([ticket])

    def wake(self, tickets: Iterable[Ticket]) -> None:
        for ticket in tickets:
            try:
                self._queue.send(ticket.wake_up, max(0.0, (ticket.due_at - times.now()) / times.SECOND))
            except ScrubjayError as error:
                logger.warning("The %s job was not woken, and waits for the sweep: %s", ticket.kind, error)

    def _open(self, space: str) -> SpaceState:
        state = read_state(self._table, space)
        if state.meta.closing:
            raise being_deleted()
        if state.exists:
            return state
        self._register_space(space)
        heads = [state.put_head(lane, Head()) for lane in range(LANES)]
        self._table.transact([state.put_meta(Meta(incarnation=new_id())), state.put_followers(Followers()), *heads])
        return self._open(space)

    def _seal(self, batch: Batch) -> Put | None:
        if not batch.changed:
            return None
        state, lane, every = batch.state, self._lane, self.flush.after_changes
        batch.check_room(state.meta.quota or self.default_quota)
        if totals := batch.recount.keys:
            batch.add(*batch.recount.actions(self._table.get_many(totals)))
        backlog = state.changes - state.followers.settled_changes
        if every and (backlog + len(batch.changed)) // every > backlog // every:
            batch.submit(standing_ticket(state.space, FOLLOW))
        elif not any(head.announced for head in state.heads):
            batch.submit(standing_ticket(state.space, FOLLOW, self.flush.after_seconds))
        return batch.append_to_log(lane)

    def _transact(self, actions: list[Action], witness: Put | None) -> None:
        try:
            self._table.transact(actions)
        except ScrubjayError:
            # Only the reply may have been lost.
            row = witness and self._table.get(witness.key)
            if not (witness and row and row.version == witness.version):
                raise
