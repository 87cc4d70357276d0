"""Servers side by side over stdio. Each conversation gets new processes and empty stores."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from matplotlib.figure import Figure

from benchmarks.charts import save
from benchmarks.locomo import TOP, Conversation, Turn, as_facts, recall_heading
from benchmarks.memories import Memory
from benchmarks.servers import BEST, BEST_ON_TEXT, SCRUBJAY, SCRUBJAY_ON_TEXT, Running, Server
from benchmarks.timing import Samples, alternating, table

_TURNS_A_BLOCK = 100
CALLS_A_BLOCK = 25
_FACTS = 100
_STARTS = 3


@dataclass
class Entry:
    """A server, and what has been measured of it."""

    server: Server
    recalled: list[list[float]] = field(default_factory=list)
    """For each conversation, each question's share of evidence."""
    recalls: Samples = field(default_factory=Samples)
    recalls_after_a_write: Samples = field(default_factory=Samples)
    turns: Samples = field(default_factory=Samples)
    facts: Samples = field(default_factory=Samples)
    imports: Samples = field(default_factory=Samples)
    imported: int = 0
    starts: Samples = field(default_factory=Samples)
    peak_mb: float = 0

    @property
    def recall(self) -> float:
        return mean(chain.from_iterable(self.recalled))


class Row(NamedTuple):
    name: str
    cost: Callable[[Entry], float]


_COSTS = [
    Row("Recall, p50 ms", lambda entry: entry.recalls.ms(50)),
    Row("Recall, p95 ms", lambda entry: entry.recalls.ms(95)),
    Row("Remember a turn, p50 ms", lambda entry: entry.turns.ms(50)),
    Row("Remember a turn, p95 ms", lambda entry: entry.turns.ms(95)),
    Row("Remember a fact, p50 ms", lambda entry: entry.facts.ms(50)),
    Row("Remember a fact, p95 ms", lambda entry: entry.facts.ms(95)),
    Row("Bulk import, ms a turn", lambda entry: 1000 * sum(entry.imports.seconds) / entry.imported),
    Row("Start to first answer, p50 ms", lambda entry: entry.starts.ms(50)),
    Row("Peak memory, MB", lambda entry: entry.peak_mb),
]

_CHARTED = ("Recall, p50 ms", "Remember a turn, p50 ms", "Start to first answer, p50 ms", "Peak memory, MB")


def measure(conversations: Sequence[Conversation], peer_server: Server | None, charts: Path) -> dict[str, str]:
    peer = Entry(peer_server) if peer_server else None
    entries = [*map(Entry, (SCRUBJAY, SCRUBJAY_ON_TEXT, BEST, BEST_ON_TEXT)), *([peer] if peer else [])]
    for number, conversation in enumerate(conversations):
        _compete(entries, conversation, unrelated=conversations[number - 1])
    save(_chart(entries), charts / "stdio.svg")
    return {
        "recall": table(recall_heading(conversations), map(_quality, entries)),
        "speed": table(["", *(entry.server.name for entry in entries)], costs(_COSTS, entries, peer)),
    }


def _compete(entries: Sequence[Entry], conversation: Conversation, unrelated: Conversation) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(entries))]
        with ExitStack() as cleanup:
            started = _warmed(entries, folders, cleanup, for_bulk=False)
            _converse([(entry, running.memory) for entry, running in started], conversation, unrelated)
            for entry, running in started:
                entry.peak_mb = max(entry.peak_mb, running.peak_mb())
        time_starts(entries, folders, conversation.turns[:_STARTS])
        with ExitStack() as cleanup:
            empty = [folder.with_name(f"bulk-{folder.name}") for folder in folders]
            started = _warmed(entries, empty, cleanup, for_bulk=True)
            for (entry, running), turns in alternating(started, conversation.turns, _TURNS_A_BLOCK):
                entry.imports.time(running.memory.prepare_import(turns, Path(scratch)))
                entry.imported += len(turns)


def _warmed(
    entries: Sequence[Entry], folders: Sequence[Path], cleanup: ExitStack, *, for_bulk: bool
) -> list[tuple[Entry, Running]]:
    started = []
    for entry, folder in zip(entries, folders, strict=True):
        server = entry.server.for_bulk() if for_bulk else entry.server
        running = cleanup.enter_context(server.running(folder))
        running.memory.remember_fact("The embedding model has been loaded.")
        running.memory.recall("Is the embedding model loaded?")
        started.append((entry, running))
    return started


def _converse(takers: list[tuple[Entry, Memory]], conversation: Conversation, unrelated: Conversation) -> None:
    for (entry, memory), turns in alternating(takers, conversation.turns, _TURNS_A_BLOCK):
        for turn in turns:
            entry.turns.time(memory.remember_turn, turn)
    # A repeated query would be answered from the peer's cache of vectors.
    distinct = list({question.question: question for question in conversation.questions}.values())
    for entry, _ in takers:
        entry.recalled.append([])
    for (entry, memory), questions in alternating(takers, distinct, CALLS_A_BLOCK):
        for question in questions:
            entry.recalled[-1].append(question.recall_of(entry.recalls.time(memory.recall, question.question)))
    for (entry, memory), facts in alternating(takers, as_facts(unrelated.turns)[:_FACTS], CALLS_A_BLOCK):
        for fact in facts:
            entry.facts.time(memory.remember_fact, fact)


def time_starts(entries: Sequence[Entry], folders: Sequence[Path], stored: Sequence[Turn]) -> None:
    """A turn's text serves as a query that has not been asked before."""
    for (entry, folder), [turn] in alternating([*zip(entries, folders, strict=True)], stored, 1):
        with ExitStack() as cleanup:
            entry.starts.time(_first_answer, entry.server, folder, turn, cleanup)


def _first_answer(server: Server, folder: Path, turn: Turn, cleanup: ExitStack) -> None:
    if not cleanup.enter_context(server.running(folder)).memory.recall(turn.content):
        raise RuntimeError(f"After a restart, {server.name} did not find: {turn.content}")


def costs(rows: Sequence[Row], entries: Sequence[Entry], peer: Entry | None) -> list[list[str]]:
    """With a peer, each cost is followed by how many times larger the peer's is."""

    def cell(row: Row, entry: Entry) -> str:
        ratio = f" ({row.cost(peer) / row.cost(entry):.2f}×)" if peer and entry is not peer else ""
        return f"{row.cost(entry):.1f}{ratio}"

    return [[row.name, *(cell(row, entry) for entry in entries)] for row in rows]


def _quality(entry: Entry) -> list[str]:
    return [entry.server.name, f"**{entry.recall:.3f}**", *(f"{mean(one):.3f}" for one in entry.recalled)]


def _chart(entries: Sequence[Entry]) -> Figure:
    figure = Figure(figsize=(11, 2.3), layout="constrained")
    rows = [Row(f"Evidence recall at {TOP}", lambda entry: entry.recall), *(r for r in _COSTS if r.name in _CHARTED)]
    colours = ["#2f6fb3" if entry.server.name.startswith("scrubjay") else "#999999" for entry in entries]
    for axes, row in zip(figure.subplots(1, len(rows), sharey=True), rows, strict=True):
        bars = axes.barh([entry.server.name for entry in entries], [*map(row.cost, entries)], color=colours)
        axes.bar_label(bars, fmt=lambda value: f"{value:.3g}" if value < 1000 else f"{value:,.0f}", padding=2)
        axes.set_title(row.name, fontsize=9, loc="left")
        axes.set(xticks=[], xmargin=0.3, ylim=(len(entries) - 0.5, -0.5))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure
