"""Which rows follow from a space's passages, and how they are made again.

Point-in-time recovery may hold a part of a transaction, so a restore trusts no listing, claim, total, head or log.
"""

from dataclasses import dataclass, field, replace

from scrubjay.ids import new_id
from scrubjay.ports.table import Put, Row
from scrubjay.services.access import rows
from scrubjay.services.documents.model import DOCUMENT, Document
from scrubjay.services.upkeep.erasure import ERASE
from scrubjay.store import keys
from scrubjay.store.batch import Batch
from scrubjay.store.census import Recount
from scrubjay.store.jobs import FOLLOW, Ticket, standing_ticket
from scrubjay.store.passage import KINDS, Passage, passage_from
from scrubjay.store.state import LANES, Followers, Head, Meta, SpaceState, check_format, meta_key

_DERIVED = frozenset({"heads", "log", "claim", "thread", "lineage", "census", *KINDS})


def space_of(row: Row) -> str:
    """Of a row of the data table. Empty for a ticket."""
    return row.key.partition.partition("|")[0]


def is_derived(row: Row) -> bool:
    return row.key.partition.split("|")[1] in _DERIVED


def is_meta(row: Row) -> bool:
    return row.key == meta_key(space_of(row))


def passage_of(row: Row) -> Passage | None:
    is_passage = row.key == keys.passage(space_of(row), row.key.partition.rpartition("|")[2])
    return passage_from(dict(row.data), row.version) if is_passage else None


def check_row_format(row: Row) -> None:
    if row.key == rows.SETTINGS or is_meta(row):
        check_format(row.data["format"])


def blobs_named_by(row: Row) -> list[str]:
    """Its long text, and the file that a document has still to read."""
    if not (passage := passage_of(row)):
        return []
    unread = Document.of(passage).facts.unread if passage.kind == DOCUMENT else None
    return [name for name in (passage.blob, (unread or {}).get("blob")) if name]


@dataclass
class Rebuilt:
    """One space, as a new incarnation. Nothing cached or indexed for an earlier one is used for it."""

    space: str
    meta: Meta = field(default_factory=Meta)
    """As the backup has it."""
    total: Head = field(default_factory=Head)
    """The first lane's head, as if every passage had been written through it."""
    incarnation: str = field(default_factory=new_id)

    def __post_init__(self) -> None:
        self._recount = Recount(self.space)

    def count(self, passage: Passage) -> None:
        self._recount.add(passage, 1)
        batch = self._saving(passage)
        batch.append_to_log(0)
        key = batch.state.put_head(0, self.total).key
        (head,) = (put.data["head"] for put in batch.actions if isinstance(put, Put) and put.key == key)
        self.total = head._replace(epoch=max(head.epoch, passage.epoch))

    def rows_for(self, passage: Passage) -> list[Put]:
        """Its record, listings and claims."""
        puts = (action for action in self._saving(passage).actions if isinstance(action, Put))
        return [Put(put.key, put.data, version=passage.version) for put in puts]

    def totals(self) -> list[Put]:
        return [Put(put.key, put.data) for put in self._recount.actions({}) if isinstance(put, Put)]

    def heads(self) -> list[Put]:
        state, epoch = self._state, max(self.meta.epoch, self.total.epoch)
        puts = [
            state.put_meta(replace(self.meta, incarnation=self.incarnation, epoch=epoch)),
            # With nothing in the log and no location, the follower fills the remote index from the table.
            state.put_followers(Followers(settled_at=state.positions, settled_changes=state.changes)),
            *(state.put_head(lane, head._replace(epoch=epoch)) for lane, head in enumerate(state.heads)),
        ]
        return [Put(put.key, put.data) for put in puts]

    def tickets_needed(self) -> list[Ticket]:
        """The follower's, and one for each tombstone, in case the backup has it without its job."""
        erasures = (
            Ticket(space=self.space, kind=ERASE, job_id=tombstone.job_id, due_at=tombstone.restorable_until or 0)
            for tombstone in self.meta.tombstones
        )
        return [standing_ticket(self.space, FOLLOW), *erasures]

    def renewed(self, ticket: Ticket) -> Ticket:
        if ticket.arguments.get("incarnation") == self.meta.incarnation:
            return replace(ticket, arguments={**ticket.arguments, "incarnation": self.incarnation})
        return ticket

    def _saving(self, passage: Passage) -> Batch:
        batch = Batch(self._state, lambda staged: (staged, None))
        batch.save(None, passage)
        return batch

    @property
    def _state(self) -> SpaceState:
        return SpaceState(self.space, self.meta, [self.total, *[Head()] * (LANES - 1)], Followers(), {})
