"""The same few operations on each memory server, over any connection."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from benchmarks.locomo import TOP, Ranking, Turn
from localcloud.client import ToolFailed
from scrubjay.batching import batches

_TURNS_AN_IMPORT = 100

Call = Callable[..., Any]
"""Takes a tool's name and its arguments by keyword, and raises if the tool fails."""


class Memory(ABC):
    def __init__(self, call: Call) -> None:
        self.call = call
        self.turn_ids: dict[str, str] = {}
        """By the id that the server gave."""

    @abstractmethod
    def remember_turn(self, turn: Turn) -> None: ...

    @abstractmethod
    def remember_fact(self, fact: str) -> None:
        """The server also looks for memories that resemble it."""

    @abstractmethod
    def load(self, turns: Sequence[Turn]) -> None:
        """So that `recall` can name them."""

    @abstractmethod
    def prepare_import(self, turns: Sequence[Turn], scratch: Path) -> Callable[[], None]:
        """The quickest way to store them all."""

    @abstractmethod
    def _search(self, query: str) -> list[str]: ...

    def recall(self, query: str) -> Ranking:
        return [self.turn_ids.get(found) for found in self._search(query)]


class Scrubjay(Memory):
    """Is told each turn's session, speaker and time."""

    given = frozenset({"content", "session", "speaker", "occurred_at"})

    def remember_turn(self, turn: Turn) -> None:
        self.turn_ids[self._whole("memory_remember", **self._item(turn))["id"]] = turn.id

    def remember_fact(self, fact: str) -> None:
        self._whole("memory_remember", content=fact)

    def load(self, turns: Sequence[Turn]) -> None:
        for some in batches(turns, _TURNS_AN_IMPORT):
            reply = self._whole("memory_import", items=[self._item(turn) for turn in some])
            self.turn_ids.update(zip(reply["ids"], (turn.id for turn in some), strict=True))

    def prepare_import(self, turns: Sequence[Turn], scratch: Path) -> Callable[[], None]:
        return partial(self.load, turns)

    def _search(self, query: str) -> list[str]:
        return [result["id"] for result in self._whole("memory_recall", query=query, k=TOP)["results"]]

    def _item(self, turn: Turn) -> dict[str, str]:
        return {name: getattr(turn, name) for name in self.given}

    def _whole(self, tool: str, **arguments: object) -> Any:
        reply = self.call(tool, **arguments)
        if skipped := reply.get("degraded_stages") or reply.get("errors"):
            raise RuntimeError(f"{tool} left part of its work undone, which would skew the figures: {skipped}")
        return reply


class ScrubjayOnText(Scrubjay):
    """Is told what the peer is told."""

    given = frozenset({"content"})


class McpMemoryService(Memory):
    """Its replies are prose."""

    def remember_turn(self, turn: Turn) -> None:
        # A conversation's id turns off the search for duplicates, which would refuse some turns.
        reply = self.call("memory_store", content=turn.content, conversation_id=turn.session)
        self.turn_ids[_expect(r"stored successfully.*?([0-9a-f]{64})", reply)[1]] = turn.id

    def remember_fact(self, fact: str) -> None:
        try:
            _expect("stored successfully", self.call("memory_store", content=fact))
        except ToolFailed as refusal:  # Its answer to a fact that resembles another.
            _expect("Duplicate content", str(refusal))

    def load(self, turns: Sequence[Turn]) -> None:
        for turn in turns:
            self.remember_turn(turn)

    def prepare_import(self, turns: Sequence[Turn], scratch: Path) -> Callable[[], None]:
        folder = mkdtemp(dir=scratch)
        for number, turn in enumerate(turns):
            # It would drop a text file of under 100 characters.
            Path(folder, f"{number}.json").write_text(json.dumps(turn.content))

        def ingest() -> None:
            reply = self.call("memory_ingest", directory_path=folder, max_files=len(turns))
            _expect(rf"Total chunks stored: {len(turns)}\b", reply)

        return ingest

    def _search(self, query: str) -> list[str]:
        reply = self.call("memory_search", query=query, mode="hybrid", limit=TOP)
        _expect(r"Found \d+ memories|No memories found", reply)
        return re.findall(r"Hash: ([0-9a-f]{64})", reply)


def _expect(pattern: str, reply: str) -> re.Match[str]:
    if found := re.search(pattern, reply):
        return found
    raise RuntimeError(f"The peer answered: {reply[:300]}")
