"""Where everything of a space is kept. A space's name cannot hold `|`, and users' text appears only as a digest."""

import re
from collections.abc import Mapping
from string import digits

from scrubjay.errors import ScrubjayError
from scrubjay.ids import digest
from scrubjay.ports.table import Key
from scrubjay.store.passage import LABELS

_SPACE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@:+-]{0,127}")
ENTITY_LABELS = ("entity", "entity2", "entity3", "entity4")
COUNTED_KINDS = ("memory",)
"""Those whose uses and standings are counted."""
_LISTED = {
    "chunk": ("upload",),
    "mention": ("entity", "known", "alike", "likeness", "document", "user", "corpus"),
    "ledger": ("pending", "document", "user", "corpus"),
    "assertion": ("entity", "entity2", "document", "user", "corpus"),
    "event": (*ENTITY_LABELS, "document", "user", "corpus"),
    "paragraph": ("entity", "document", "user", "corpus"),
}


def valid_space(name: str) -> str:
    if not _SPACE.fullmatch(name):
        raise ScrubjayError(
            "invalid_argument",
            "A tenant's name is 1 to 128 letters, digits or any of . _ @ : + -, and starts with a letter or digit.",
        )
    return name


def heads(space: str) -> str:
    return f"{space}|heads"


def log(space: str, lane: int) -> str:
    return f"{space}|log|{lane}"


def passage(space: str, passage_id: str) -> Key:
    return Key(f"{space}|passage|{passage_id}", "passage")


def usage(space: str, passage_id: str) -> Key:
    return passage(space, passage_id)._replace(sort="usage")


def kept_beside(space: str, kind: str, passage_id: str) -> list[Key]:
    """Rows that are written outside the log, and go when their passage does."""
    return [usage(space, passage_id)] if kind in COUNTED_KINDS else []


def claim(space: str, fingerprint: str) -> Key:
    return Key(f"{space}|claim|{fingerprint}", "claim")


def by_kind(space: str, kind: str) -> str:
    return f"{space}|{kind}|all"


def listed_labels(kind: str) -> tuple[str, ...]:
    """In the order in which a listing prefers them. Each costs a write, so a kind that is numerous has few."""
    return _LISTED.get(kind, LABELS)


def by_label(space: str, kind: str, name: str, value: str) -> str:
    """A label with several values numbers them, and they share a listing."""
    return f"{space}|{kind}|{name.rstrip(digits)}|{digest(value)}"


def by_owner(space: str, kind: str, owner: str) -> str:
    return by_label(space, kind, "owner", owner)


def by_subject(space: str, entity: str) -> str:
    """An entity's assertions, each under `slot_start` and then its order."""
    return by_label(space, "assertion", "subject", entity)


def slot_start(predicate: str) -> str:
    return digest(predicate)


def unserved(space: str, labels: Mapping[str, str]) -> str:
    """The documents with exactly these labels that are archived, have failed or turned out to be another."""
    return f"{space}|document|unserved|{digest(dict(labels))}"


def by_thread(space: str, thread: str) -> str:
    return f"{space}|thread|{thread}"


def by_lineage(space: str, lineage: str) -> str:
    return f"{space}|lineage|{lineage}"


def jobs(space: str) -> str:
    return f"{space}|jobs"


def audit(space: str) -> str:
    return f"{space}|audit"


def blob_folder(area: str, space: str) -> str:
    """A digest, because some file systems fold case and refuse `:`."""
    return f"{area}/{digest(space)}/"
