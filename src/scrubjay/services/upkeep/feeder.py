"""Makes the remote index agree with the table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from scrubjay.batching import batches
from scrubjay.errors import ScrubjayError
from scrubjay.ports.embedder import Embedder
from scrubjay.ports.remote_index import RemoteIndex
from scrubjay.ports.table import Conflict
from scrubjay.search import remote
from scrubjay.search.gist import embedded_bodies
from scrubjay.services.jobs.job import Again, Job
from scrubjay.store.batch import Batch
from scrubjay.store.passage import INDEXED_KINDS, Locator, Passage
from scrubjay.store.reader import Reader
from scrubjay.store.retry import jitter, until_committed
from scrubjay.store.selection import Selection
from scrubjay.store.state import LANES, SpaceState
from scrubjay.store.writer import Writer

_PASSAGES_AT_ONCE = 500


def is_overtaken(reader: Reader, state: SpaceState) -> bool:
    """Whether the worker that read this state has stalled, and another has gone on from where it was."""
    return reader.state(state.space).versions.get("followers") != state.versions["followers"]


@dataclass
class Feeder:
    reader: Reader
    writer: Writer
    embedder: Embedder
    index: RemoteIndex

    def refill(self, state: SpaceState, job: Job) -> Again | None:
        """Feed a remote index that is new to this space. Changes made meanwhile wait in the log."""
        progress = dict(job.progress)
        for kind in INDEXED_KINDS:
            headers = self.reader.walk(job.space, Selection(kind=kind, viewer=None), start=progress.get(kind))
            for chunk in batches(headers, _PASSAGES_AT_ONCE):
                passages = self.reader.get(job.space, (header.id for header in chunk)).values()
                windows_held = {passage.locator: 0 for passage in passages}
                with self.undone_if_overtaken(state, windows_held):
                    self.feed(state, windows_held)
                    if is_overtaken(self.reader, state):
                        raise Conflict
                progress[kind] = chunk[-1].order
                if job.seconds_left < 0:
                    return Again(progress)
        return None

    @contextmanager
    def undone_if_overtaken(self, state: SpaceState, windows_held: dict[Locator, int]) -> Iterator[None]:
        """A stalled worker may just have put in the remote index what has been changed or erased since."""

        def log_again(some: list[tuple[Locator, int]], batch: Batch) -> None:
            if batch.state.meta.incarnation == state.meta.incarnation:
                batch.changed.update(some)

        try:
            yield
        except (Conflict, ScrubjayError):
            if is_overtaken(self.reader, state):
                # Logged first, so that the next worker does this if the index is away.
                for some in batches(windows_held.items(), _PASSAGES_AT_ONCE):
                    self.writer.commit(state.space, partial(log_again, some))
                self.feed(state, windows_held)
            raise

    def feed(self, state: SpaceState, windows_held: dict[Locator, int]) -> None:
        """Make the index agree with the table. `windows_held` is raised to cover what is put."""
        tenant, locators = remote.tenant_of(state), list(windows_held)
        for chunk in batches(locators, _PASSAGES_AT_ONCE):
            stored = self.reader.get_indexed(state.space, (locator.id for locator in chunk))
            passages, waiting = self._embedded(stored)
            counts = {passage.locator: passage.window_count for passage in passages}
            windows_held.update((locator, max(count, windows_held[locator])) for locator, count in counts.items())
            gone = [(locator, n) for locator in chunk for n in range(counts.get(locator, 0), windows_held[locator])]
            self.index.delete(tenant, [remote.entry_key(*window) for window in gone])
            self.index.put(tenant, [entry for passage in passages for entry in remote.entries_of(passage)])
            if waiting:
                until_committed(partial(self._log_again, state, waiting))

    def _embedded(self, passages: list[Passage]) -> tuple[list[Passage], list[Passage]]:
        """Those that have this model's vectors, and those that must wait for it."""
        embedder = self.embedder
        ready = [passage for passage in passages if passage.loaded.model == embedder.name]
        stale = [passage for passage in passages if passage.loaded.model != embedder.name]
        try:
            bodies = embedded_bodies(embedder, stale)
        except ScrubjayError:
            return ready, stale
        return [*ready, *(replace(passage, body=body) for passage, body in zip(stale, bodies, strict=True))], []

    def _log_again(self, followed: SpaceState, passages: list[Passage]) -> None:
        """They stay in the log's tail, where searches find them by keyword, and erasures need not wait behind them."""
        state = self.reader.state(followed.space)
        if state.meta.incarnation == followed.meta.incarnation:
            # Not through the writer, which would wake this job again at once.
            batch = Batch(state, lambda passage: (passage, None))
            batch.changed.update((passage.locator, passage.window_count) for passage in passages)
            batch.append_to_log(jitter.randrange(LANES))
            self.reader.table.transact(batch.actions)
