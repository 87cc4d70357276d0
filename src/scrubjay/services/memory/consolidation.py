"""Merges memories that are one statement written twice. Meaning is never compared: opposites are too alike."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import regex

from scrubjay import times
from scrubjay.services.memory import model
from scrubjay.services.memory.derivation import Derivation
from scrubjay.services.memory.model import FACT_CLAIM, KEPT_APART, MERGED_INTO
from scrubjay.store.batch import Batch
from scrubjay.store.passage import Passage
from scrubjay.store.reader import Reader

# Three words or more that open with a plain word and end in a letter or digit. Not a name alone, a path or a command.
_SENTENCE = regex.compile(r"(?:[iI]|\p{L}\p{Ll}++)(?:['’]\p{Ll}++)? \S++ .++(?<=[\p{L}\p{N}])")
_SPACED_ON_PURPOSE = regex.compile(r"[\n\t\"`]|(?<!\w)'")


def spellings(text: str) -> list[str]:
    """The ways to write the statement, the same for each of them: with or without a capital and a full stop."""
    text = unicodedata.normalize("NFC", text.strip())
    if _SPACED_ON_PURPOSE.search(text):
        return [text]
    text = " ".join(text.split())
    if not _SENTENCE.fullmatch(bare := text.removesuffix(".")):
        return [text]
    first, rest = bare[0], bare[1:]
    return [opening + rest + end for opening in (first.upper(), first.lower()) for end in (".", "")]


@dataclass
class Consolidation:
    reader: Reader
    derivation: Derivation

    def consolidate(self, space: str, ids: Iterable[str]) -> int:
        """How many were merged. A twin anywhere in the space is found by the claim that it holds on its text."""
        memories = [memory for memory in self.reader.get(space, ids).values() if _may_merge(memory)]
        claims = [FACT_CLAIM + model.fingerprint(m, text) for m in memories for text in spellings(m.loaded.text)]
        holders = set(self.reader.holders(space, claims).values()).difference(memory.id for memory in memories)
        memories += filter(_may_merge, self.reader.get(space, holders).values())
        state, alike = self.reader.state(space), dict[str, list[Passage]]()
        for memory in sorted(filter(state.is_current, memories), key=lambda memory: (memory.stated_at, memory.id)):
            alike.setdefault(model.fingerprint(memory, spellings(memory.loaded.text)[0]), []).append(memory)
        # The latest stays, so that the statement keeps its place against one that contradicts it.
        return sum(
            self.derivation.commit(space, partial(self._merge, twin, latest))
            for *twins, latest in alike.values()
            for twin in twins
        )

    def _merge(self, twin: Passage, latest: Passage, batch: Batch) -> bool:
        """The twin joins the history of the one that stays, where a permanent delete reaches it."""
        if not (stored := self.derivation.unchanged(batch, [twin, latest])):
            return False
        twin, latest = stored
        if twin.pinned or twin.lineage:
            return False
        twin, lineage = self.derivation.release(batch, twin), latest.lineage or latest.id
        merged = replace(twin, replaced_at=times.now(), lineage=lineage, revision=latest.revision)
        batch.save(twin, replace(merged, details={**twin.details, MERGED_INTO: latest.id}))
        batch.save(latest, replace(latest, lineage=lineage, revision=latest.revision + 1))
        return True


def _may_merge(memory: Passage) -> bool:
    is_special = memory.may_repeat or model.sources_of(memory) or memory.details.keys() & {KEPT_APART, "key"}
    return memory.body is not None and not is_special
