"""A memory as it is given, as it is stored and as it is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import regex

from scrubjay import times
from scrubjay.errors import ScrubjayError
from scrubjay.ids import digest, is_id, new_id
from scrubjay.ports.table import Data
from scrubjay.search.dates import named_period
from scrubjay.search.speakers import leading_speaker
from scrubjay.services import budget
from scrubjay.store.passage import Body, Passage
from scrubjay.store.reader import Reader
from scrubjay.store.selection import Selection
from scrubjay.store.state import SpaceState

KIND = "memory"
MAX_CONTENT_BYTES = 512 * 1024
MAX_COUNTED = 100_000
FACT_CLAIM, KEY_CLAIM, PREFERENCE_CLAIM, TURN_CLAIM = "f", "k", "p", "t"
# Details that the service adds. Those with an underscore are its own bookkeeping, and are never shown.
SOURCE_IDS, DERIVED_BY, MERGED_INTO = "source_ids", "derived_by", "merged_into"
FACT_IDS, SUMMARY_ID, KEPT_APART, UNDONE = "_fact_ids", "_summary_id", "_kept_apart", "_undone"
Tier = Literal["working", "episodic", "semantic"]
# "ok" or "thank you" is a reply and not a fact, even when nobody says who spoke.
_ACKNOWLEDGEMENT = regex.compile(
    r"(?:(?:ok(?:ay)?|k|ye[sp]|yeah|no(?:pe)?|sure|right|fine|good|great|cool|done|thanks|thank you|thx|please|got it"
    r"|go on|continue|hi|hello|hey|bye|s[ií]|vale|gracias|hola|oui|non|merci|d['’]accord|ja|nein|nee|danke|sim|não"
    r"|obrigad[oa]|grazie|да|нет|спасибо|хорошо|好的?|是的?|不|对|嗯|谢谢|はい|いいえ|ありがとう|네|아니요|감사합니다"
    r"|نعم|لا|شكرا|हाँ|नहीं|धन्यवाद)\b|[\s\p{P}\p{S}\ufe0f]){1,8}",
    regex.I,
)


@dataclass(frozen=True, kw_only=True)
class Draft:
    content: str
    labels: Mapping[str, str] = field(default_factory=dict)
    scope: Literal["personal", "shared"] = "shared"
    pinned: bool = False
    occurred_at: int | None = None
    supersedes: str | None = None
    idempotency_key: str | None = None
    details: Data = field(default_factory=dict)
    """Stored and shown as given: role, speaker, fact_type, tags, source_ref and the like."""


def new_memory(draft: Draft, subject: str, body: Body, now: int) -> Passage:
    occurred_at = now if draft.occurred_at is None else draft.occurred_at
    speaker = speaker_of(draft.details, draft.content)
    spoken_in_session = "session" in draft.labels and (
        "role" in draft.details or _ACKNOWLEDGEMENT.fullmatch(draft.content)
    )
    return Passage(
        id=new_id(),
        kind=KIND,
        labels=draft.labels,
        owner=subject if draft.scope == "personal" else None,
        pinned=draft.pinned,
        occurred_at=occurred_at,
        created_at=now,
        updated_at=now,
        valid_from=occurred_at,
        stated_at=occurred_at,
        size=len(draft.content.encode()),
        window_count=len(body.windows),
        body=body,
        speaker=speaker,
        is_turn="fact_type" not in draft.details and bool(speaker or spoken_in_session),
        details=draft.details,
    )


def speaker_of(details: Data, content: str) -> str | None:
    """A preference opens with its key, which is nobody's name."""
    return details.get("speaker") or (None if "key" in details else leading_speaker(content))


def tier_for(content: str) -> Tier:
    """What was said by someone, or names a time, is an episode."""
    return "episodic" if leading_speaker(content) or named_period(content, times.now()) else "semantic"


def tier_of(memory: Passage) -> str:
    return memory.details.get("tier") or ("episodic" if memory.is_turn else "semantic")


def sources_of(memory: Passage) -> list[str]:
    """Empty unless it is an inferred fact or a rollup's summary."""
    ids: list[str] = memory.details.get(SOURCE_IDS, [])
    return ids


def is_rollup(memory: Passage) -> bool:
    return SOURCE_IDS in memory.details and memory.details.get("fact_type") == "summary"


def is_set_aside(memory: Passage) -> bool:
    """Merged away, or a replacement that was undone. What precedes it in its lineage is another memory's history."""
    return MERGED_INTO in memory.details or UNDONE in memory.details


def public_details(memory: Passage) -> Data:
    return {name: value for name, value in memory.details.items() if name[0] != "_"}


def without(memory: Passage, *details: str) -> Passage:
    return replace(memory, details={name: value for name, value in memory.details.items() if name not in details})


def given_time(memory: Passage) -> int | None:
    return memory.occurred_at if memory.occurred_at != memory.created_at else None


def fingerprint(memory: Passage, text: str | None = None) -> str:
    """Equal only where a second copy would add nothing. A time counts if the caller gave it."""
    text = text or memory.loaded.text.strip()
    return digest(text, dict(memory.labels), memory.owner, public_details(memory), given_time(memory))


def find(reader: Reader, state: SpaceState, selection: Selection, memory_id: str, *, deleted: bool = False) -> Passage:
    """With `deleted`, also a memory whose bulk delete can still be undone."""
    memory = reader.get(state.space, [memory_id]).get(memory_id) if is_id(memory_id) else None
    is_gone = state.is_beyond_restoring if deleted else state.is_deleted
    if not memory or memory.version_of or not selection.admits(memory) or is_gone(memory):
        raise not_found()
    return memory


def not_found() -> ScrubjayError:
    return ScrubjayError("not_found", "No memory has that id. Take ids from a recall or a list in the same tenant.")


def shown_briefly(memory: Passage) -> Data:
    return shown(memory, budget.opening(memory.loaded.text, budget.bytes_in(budget.REPLY_TOKENS) // 3))


def shown(memory: Passage, content: str | None = None) -> Data:
    fields = {
        "id": memory.version_of or memory.id,
        "content": memory.loaded.text if content is None else content,
        "scope": "personal" if memory.owner else "shared",
        **memory.labels,
        **public_details(memory),
        "pinned": memory.pinned,
        "archived": memory.archived,
        "occurred_at": times.to_iso(memory.occurred_at),
        "created_at": times.to_iso(memory.created_at),
        "updated_at": times.to_iso(memory.updated_at),
        "replaced_at": memory.replaced_at is not None and times.to_iso(memory.replaced_at),
        "truncated": content is not None and content != memory.loaded.text,
    }
    return {name: value for name, value in fields.items() if value}
