"""Replaces everything that is stored with a backup. Servers refuse requests meanwhile, and it can be run again."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from scrubjay import times
from scrubjay.batching import batches
from scrubjay.ids import new_id
from scrubjay.ports.backup import Whole
from scrubjay.ports.table import Delete, Key, Put, Row
from scrubjay.services.access import rows
from scrubjay.services.access.caller import LOCAL_SUBJECT
from scrubjay.services.access.roles import DEPLOYMENT
from scrubjay.services.backup.backup_file import BLOBS_AT_ONCE
from scrubjay.services.backup.bulk import write_all
from scrubjay.services.backup.contents import Contents
from scrubjay.services.backup.rebuilding import is_derived, passage_of, space_of
from scrubjay.services.container import Services
from scrubjay.services.documents.places import INBOX
from scrubjay.services.upkeep.closing import BLOB_AREAS
from scrubjay.store import keys
from scrubjay.store.audit import audit_entry
from scrubjay.store.state import LANES, RESTORING, meta_key
from scrubjay.together import together

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
_CLOSED = {"format": RESTORING}


@dataclass
class Restoring:
    services: Services
    whole: Whole
    contents: Contents

    def __post_init__(self) -> None:
        ports = self.services.ports
        self._control, self._data, self._blobs = ports.control, ports.data, ports.blobs

    def would_replace_data(self) -> bool:
        return bool(self._control.query(rows.SPACES, limit=1)) or any(self.whole.data_rows())

    def run(self) -> None:
        closed = self._close()
        revocations = self._revocations()
        self._empty(spared={rows.SETTINGS, *map(meta_key, closed), *(row.key for row in revocations)})
        write_all(self._control, self._control_rows(revoked={row.data["ids"][0] for row in revocations}))
        write_all(self._data, self._data_rows(self._put_blobs()))
        self._open_spaces(closed)
        self._open_deployment()

    def _close(self) -> set[str]:
        """A write that is under way finds its head gone, plans again, and is refused. Nothing here is parsed."""
        write_all(self._control, [Put(rows.SETTINGS, _CLOSED)])
        listed = (row.key.sort for page in self._control.walk(rows.SPACES) for row in page)
        spaces = {*listed, *self.contents.spaces}
        for space in spaces:
            heads = [Delete(Key(keys.heads(space), str(lane))) for lane in range(LANES)]
            write_all(self._data, [Put(meta_key(space), _CLOSED), *heads])
        return spaces

    def _revocations(self) -> list[Row]:
        """The audit entries of the backup's keys that have been revoked since. They outlast the restore."""
        held = {row.key for row in self.contents.backup.rows("control")}
        entries = (row for row in self.whole.control_rows() if row.data.get("action") == "key_revoke")
        return [row for row in entries if rows.api_key(row.data["ids"][0]) in held]

    def _empty(self, spared: set[Key]) -> None:
        if self._drop_rows(spared):
            logger.warning("Waiting for the jobs that are running to end. That can take five minutes.")
            while self._drop_rows(spared):
                time.sleep(POLL_SECONDS)
        write_all(self._control, (Delete(row.key) for row in self.whole.control_rows() if row.key not in spared))
        self._blobs.delete([blob.name for area in BLOB_AREAS for blob in self._blobs.list(f"{area}/")])
        self.whole.clear_remote_index()
        self._control.scrub()
        self._data.scrub()

    def _drop_rows(self, spared: set[Key]) -> bool:
        """True while a job holds a lease, since it could go on to erase what is restored."""
        leased: list[Row] = []

        def deletes() -> Iterator[Delete]:
            for row in self.whole.data_rows():
                if row.data.get("lease_until", 0) > times.now():
                    leased.append(row)
                elif row.key not in spared:
                    yield Delete(row.key)

        write_all(self._data, deletes())
        return bool(leased)

    def _control_rows(self, revoked: set[str]) -> Iterator[Put]:
        for row in self.contents.backup.rows("control"):
            # A key's own row and its listings have the same fields.
            if row.key != rows.SETTINGS and not ("hash" in row.data and row.data["id"] in revoked):
                yield Put(row.key, row.data)

    def _data_rows(self, renamed: dict[str, str]) -> Iterator[Put]:
        for row in self.contents.backup.rows("data"):
            if not (space := space_of(row)) or is_derived(row):
                continue
            if passage := passage_of(row):
                if self.contents.is_whole(passage):
                    moved = replace(passage, blob=renamed[passage.blob]) if passage.blob else passage
                    yield from self.contents.spaces[space].rows_for(moved)
            elif row.key.partition == keys.jobs(space):
                # A job starts again, because its progress may be a position in the log that was.
                yield Put(row.key, {**row.data, "progress": {}, "lease_until": 0})
            else:
                yield Put(row.key, row.data)
        for rebuilt in self.contents.spaces.values():
            yield from rebuilt.totals()

    def _put_blobs(self) -> dict[str, str]:
        """Gives each long text's new name. A worker that stalled while deleting the old one cannot reach it."""
        backup = self.contents.backup
        renamed = {name: f"{name.rpartition('/')[0]}/{new_id()}" for name in backup.blobs if name.startswith("texts/")}

        def put(name: str) -> None:
            self._blobs.put(renamed.get(name, name), backup.blob(name))

        for some in batches(backup.blobs, BLOBS_AT_ONCE):
            together([partial(put, name) for name in some])
        return renamed

    def _open_spaces(self, closed: set[str]) -> None:
        spaces = self.contents.spaces
        for space in spaces.keys() - self.contents.listed:
            self.services.spaces.ensure(space)
        for rebuilt in spaces.values():
            write_all(self._data, rebuilt.heads())
        write_all(self._data, (Delete(meta_key(space)) for space in closed - spaces.keys()))
        tickets = {ticket.wake_up: ticket for rebuilt in spaces.values() for ticket in rebuilt.tickets_needed()}
        for ticket in self.contents.tickets:
            tickets[ticket.wake_up] = spaces[ticket.space].renewed(ticket) if ticket.space in spaces else ticket
        write_all(self._data, (ticket.put() for ticket in tickets.values()))

    def _open_deployment(self) -> None:
        services, backup = self.services, self.contents.backup
        saved = (Put(row.key, row.data) for row in backup.rows("control") if row.key == rows.SETTINGS)
        entry = audit_entry(DEPLOYMENT, LOCAL_SUBJECT, "restore", backup.at)
        write_all(self._control, [next(saved, Delete(rows.SETTINGS)), entry])
        services.jobs.sweep()
        if services.settings.on_aws:
            # The inbox is its users' own, and stays as it is. What came to it since the backup is read again.
            for blob in self._blobs.list(INBOX):
                services.documents.mirroring.noticed(str(services.settings.bucket), blob.name)
