"""One transaction on a space, with every key that follows from its passages."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from scrubjay.errors import ScrubjayError
from scrubjay.ports.table import ABSENT, MAX_TRANSACTION_ACTIONS, Action, Check, Data, Delete, Key, Put, size_of
from scrubjay.store import keys, log
from scrubjay.store.census import Recount
from scrubjay.store.jobs import Status, Ticket
from scrubjay.store.passage import Locator, Passage, header_data, passage_data
from scrubjay.store.reader import revision_key
from scrubjay.store.selection import Tombstone
from scrubjay.store.state import Meta, Quota, SpaceState, being_deleted

_MAX_META_BYTES = 200_000
# Room for one more passage that replaces another, and for the log entry, head and tickets.
_RESERVED_ACTIONS = 32


class Batch:
    def __init__(self, state: SpaceState, stage: Callable[[Passage], tuple[Passage, Action | None]]) -> None:
        self.state = state
        self.tickets: list[Ticket] = []
        self.changed: dict[Locator, int] = {}
        self.recount = Recount(state.space)
        self._stage = stage
        self._actions: dict[Key, Action] = {}
        self._free_claims: set[Key] = set()
        self._blobs_before: set[str | None] = set()
        self._blobs_after: set[str | None] = set()
        self._passages = self._windows = self._size = 0
        self._tally = Counter[str]()
        self._erases = False

    @property
    def full(self) -> bool:
        planned = len(self._actions) + len(self._free_claims - self._actions.keys()) + len(self.recount.keys)
        return planned > MAX_TRANSACTION_ACTIONS - _RESERVED_ACTIONS

    @property
    def actions(self) -> list[Action]:
        untouched = sorted(self._free_claims - self._actions.keys()) if self.changed else []
        return [*self._actions.values(), *(Check(key, ABSENT) for key in untouched)]

    def add(self, *actions: Action) -> None:
        self._actions.update((action.key, action) for action in actions)

    def count_on_free(self, claims: Iterable[str]) -> None:
        """The batch is planned again if another takes one of these claims first."""
        self._free_claims.update(keys.claim(self.state.space, claim) for claim in claims)

    def submit(self, ticket: Ticket, status: Status | None = None) -> None:
        self.tickets.append(ticket)
        self.add(ticket.put(), *([status.put(ticket.wake_up)] if status else []))

    def save(self, before: Passage | None, after: Passage) -> None:
        """Write `after`, provided that the stored passage is still `before`. A passage is saved once a batch."""
        after, keep_blob = self._stage(after)
        self.add(Put(self._key(after), passage_data(after), before.version if before else ABSENT))
        self.add(*([keep_blob] if keep_blob else []))
        self._follow(before, after)

    def remove(self, passage: Passage) -> None:
        self.add(Delete(self._key(passage), passage.version))
        self.add(*map(Delete, keys.kept_beside(self.state.space, passage.kind, passage.id)))
        self._follow(passage, None)
        self._erases = True

    def fence(self, meta: Meta) -> None:
        """Change the space so that every write planned before this is planned again. Not for use with `save`."""
        epoch = self.state.meta.epoch + 1
        self.add(self.state.put_meta(replace(meta, epoch=epoch)))
        self.add(*(self.state.put_head(lane, head._replace(epoch=epoch)) for lane, head in enumerate(self.state.heads)))

    def bury(self, *tombstones: Tombstone) -> None:
        meta = replace(self.state.meta, tombstones=[*self.state.meta.tombstones, *tombstones])
        if size_of(self.state.put_meta(meta)) > _MAX_META_BYTES:
            raise ScrubjayError("unavailable", "Too many bulk deletes are under way in this space. Try again shortly.")
        self.fence(meta)

    def check_room(self, quota: Quota) -> None:
        if self._passages > 0 and (self.state.meta.closing or not self.state.exists):
            raise being_deleted()
        usage = self.state.usage
        if self._passages > 0 and usage.passages + self._passages > quota.passages:
            limit = f"{quota.passages:,} passages"
        elif self._size > 0 and usage.size + self._size > quota.size:
            limit = f"{quota.size:,} bytes of text"
        else:
            return
        raise ScrubjayError(
            "quota_exceeded", f"The space's quota is {limit}. Delete some for good, or ask the operator to raise it."
        )

    def append_to_log(self, lane: int) -> Put:
        state, head = self.state, self.state.heads[lane]
        position = head.position + 1
        dropped = [blob for blob in self._blobs_before - self._blobs_after if blob]
        entry = log.entry(state.space, lane, position, self.changed, dropped)
        moved = head._replace(
            position=position,
            changes=head.changes + len(self.changed),
            passages=head.passages + self._passages,
            windows=head.windows + self._windows,
            size=head.size + self._size,
            erased_at=position if self._erases else head.erased_at,
            announced=True,
            tally={name: head.tally.get(name, 0) + self._tally[name] for name in (*head.tally, *self._tally)},
        )
        self.add(entry, state.put_head(lane, moved))
        return entry

    def _follow(self, before: Passage | None, after: Passage | None) -> None:
        for sign, passage, blobs in ((-1, before, self._blobs_before), (1, after, self._blobs_after)):
            if passage:
                self._passages += sign
                self._windows += sign * passage.window_count
                self._size += sign * passage.size
                self._tally.update(dict.fromkeys(tallied_as(passage), sign))
                self.recount.add(passage, sign)
                blobs.add(passage.blob)
                self.changed[passage.locator] = before.window_count if before else 0
        old, new = self._listings(before), self._listings(after)
        self.add(*(Put(key, data) for key, data in new.items() if old.get(key) != data))
        # Another passage of this batch may have taken the key over.
        self.add(*(Delete(key) for key in old if key not in new and key not in self._actions))
        self._move_claims(before.claims if before else (), after)

    def _move_claims(self, held: Iterable[str], after: Passage | None) -> None:
        wanted = set(after.claims if after else ())
        self.add(*(Delete(keys.claim(self.state.space, claim)) for claim in set(held) - wanted))
        for claim in wanted - set(held):
            assert after
            key = keys.claim(self.state.space, claim)
            # A claim given up in this batch is guarded by its last holder's version.
            self.add(Put(key, {"id": after.id}, None if key in self._actions else ABSENT))

    def _listings(self, passage: Passage | None) -> dict[Key, Data]:
        if not passage:
            return {}
        space, header, order = self.state.space, header_data(passage), passage.order
        rows = {Key(keys.by_kind(space, passage.kind), order): header}
        for name in passage.labels.keys() & keys.listed_labels(passage.kind):
            rows[Key(keys.by_label(space, passage.kind, name, passage.labels[name]), order)] = header
        if passage.owner:
            rows[Key(keys.by_owner(space, passage.kind, passage.owner), order)] = header
        if predicate := passage.labels.get("predicate"):
            rows[Key(keys.by_subject(space, passage.labels["entity"]), keys.slot_start(predicate) + order)] = header
        if passage.kind == "document" and passage.is_unserved:
            rows[Key(keys.unserved(space, passage.labels), order)] = header
        if passage.lineage:
            rows[Key(keys.by_lineage(space, passage.lineage), revision_key(passage.revision))] = header
        if not passage.version_of and (thread := passage.thread):
            rows[Key(keys.by_thread(space, thread), order)] = {}
        return rows

    def _key(self, passage: Passage) -> Key:
        return keys.passage(self.state.space, passage.id)


def tallied_as(passage: Passage) -> tuple[str, ...]:
    """Shared memories are counted as they are written, so that counting them reads only the heads."""
    if passage.kind not in keys.COUNTED_KINDS or passage.owner or passage.version_of:
        return ()
    if passage.is_put_away:
        return ("forgotten",)
    return ("replaced",) if passage.replaced_at is not None else ("shared", "pinned") if passage.pinned else ("shared",)
