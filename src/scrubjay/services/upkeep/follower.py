"""The one writer of a space's snapshot and remote index. It follows the log, then trims it."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

from scrubjay.errors import ScrubjayError
from scrubjay.ids import new_id
from scrubjay.ports.table import Conflict, Data
from scrubjay.search import remote, snapshot
from scrubjay.search.searcher import Searcher
from scrubjay.services.jobs.job import Again, Job
from scrubjay.services.upkeep.feeder import Feeder, is_overtaken
from scrubjay.store import keys, log
from scrubjay.store.reader import Reader
from scrubjay.store.state import Followers, SpaceState
from scrubjay.store.writer import Writer

_ENTRIES_PER_LANE = 200
_TRIM_TRANSACTIONS = 10
# Every start indexes again what the snapshot lacks.
_FEWEST_UNSAVED, _MOST_UNSAVED = 50, 200


@dataclass
class Follower:
    reader: Reader
    writer: Writer
    searcher: Searcher

    def run(self, job: Job) -> Data | Again:
        state = self.reader.state(job.space)
        try:
            return self._follow(state, job) if state.exists else {}
        except Conflict:
            return Again()

    def _follow(self, first: SpaceState, job: Job) -> Data | Again:
        state = self._keep_snapshot(first, rewrite=job.ticket.arguments.get("rewrite", False))
        index = self.searcher.remote
        feeder = Feeder(self.reader, self.writer, self.searcher.embedder, index) if index else None
        if feeder and not remote.holds_everything_settled(feeder.index, state) and (more := feeder.refill(state, job)):
            return more
        state = self._settle(state, feeder, job)
        # Trimming stays one run behind, so that a process that is a little late need not reload.
        was = first.followers
        through = list(map(min, was.settled_at, was.snapshot_at)) if was.snapshot else was.settled_at
        trimmed = log.trim(self.reader.table, state, through, _TRIM_TRANSACTIONS)
        if not trimmed or state.followers.settled_at != state.positions:
            return Again()
        # Every head is rewritten, so a writer that saw this job as pending has either been followed or must retry.
        with suppress(Conflict):
            quiet = [state.put_head(lane, head._replace(announced=False)) for lane, head in enumerate(state.heads)]
            self.reader.table.transact(quiet)
            return {}
        return Again(delay_seconds=self.writer.flush.after_seconds)

    def _keep_snapshot(self, state: SpaceState, *, rewrite: bool) -> SpaceState:
        blobs, followers = self.reader.blobs, state.followers
        folder = keys.blob_folder("snapshots", state.space)
        # Listed first: a later listing could hold the snapshot of a worker that has taken over.
        earlier = {blob.name for blob in blobs.list(folder)}
        unsaved = state.changes - followers.snapshot_changes
        if state.windows < _FEWEST_UNSAVED or not self.searcher.fits_in_memory(state):
            if followers.snapshot:
                state = self._record(state, replace(followers, snapshot=None))
        elif (
            rewrite
            or followers.snapshot not in earlier
            or state.erased_since(followers.snapshot_at)
            or unsaved >= min(max(state.windows // 100, _FEWEST_UNSAVED), _MOST_UNSAVED)
        ):
            state = self._write_snapshot(state, folder + new_id())
        blobs.delete(earlier - {str(state.followers.snapshot)} if earlier else ())
        return state

    def _write_snapshot(self, state: SpaceState, name: str) -> SpaceState:
        with self.searcher.replicas.following(state, self.searcher.embedder.name) as replica:
            positions = replica.positions
            parts = snapshot.parts(replica.index, state.meta.incarnation, positions)
            replica.lacks_snapshot = False
        try:
            self.reader.blobs.put(name, *parts)
            saved = replace(state.followers, snapshot=name, snapshot_at=positions, snapshot_changes=state.changes)
            return self._record(state, saved)
        except (Conflict, ScrubjayError):
            # If this worker stalled, its snapshot may hold what has been erased since. A missing one is rebuilt.
            self.reader.blobs.delete([name])
            raise

    def _settle(self, state: SpaceState, feeder: Feeder | None, job: Job) -> SpaceState:
        location = feeder.index.location(remote.tenant_of(state)) if feeder else None
        while state.followers.settled_at != state.positions or state.followers.location != location:
            followers = state.followers
            tail = self._tail(state, _ENTRIES_PER_LANE if feeder else None)
            self.reader.blobs.delete(tail.dropped_blobs)
            with feeder.undone_if_overtaken(state, tail.changed) if feeder else nullcontext():
                if feeder:
                    feeder.feed(state, tail.changed)
                if state.erased_since(followers.settled_at):
                    self.reader.table.scrub()
                changes = followers.settled_changes + tail.changes
                settled = replace(followers, settled_at=tail.reached, settled_changes=changes, location=location)
                state = self._record(state, settled)
            if job.seconds_left < 0:
                break
        return state

    def _tail(self, state: SpaceState, entries_per_lane: int | None) -> log.Tail:
        try:
            return log.read_tail(self.reader.table, state, state.followers.settled_at, entries_per_lane)
        except log.Gap:
            if is_overtaken(self.reader, state):
                raise Conflict from None
            raise

    def _record(self, state: SpaceState, followers: Followers) -> SpaceState:
        put = state.put_followers(followers)
        self.reader.table.transact([put])
        return replace(state, followers=followers, versions={**state.versions, put.key.sort: put.version})
