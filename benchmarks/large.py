"""scrubjay with 100,000 memories beside the peer with one conversation, over stdio."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.contest import CALLS_A_BLOCK, Entry, Row, costs, time_starts
from benchmarks.locomo import Conversation, Turn
from benchmarks.servers import SCRUBJAY, Server
from benchmarks.timing import alternating, table

MEMORIES = 100_000
_TURNS_A_SESSION = 20
_WRITES = 50
_STARTS = 9


def measure(conversations: Sequence[Conversation], peer: Server | None) -> dict[str, str]:
    own = max(conversations, key=lambda conversation: len(conversation.turns))
    filler = list(_filler(conversations, MEMORIES - len(own.turns) + _WRITES))
    stored = {SCRUBJAY.name: [*own.turns, *filler[_WRITES:]]}
    entries = [Entry(server) for server in (SCRUBJAY, peer) if server]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(entries))]
        for entry, folder in zip(entries, folders, strict=True):
            with entry.server.for_bulk().running(folder) as running:
                running.memory.load(stored.setdefault(entry.server.name, own.turns))
                running.memory.recall("Has it all been stored?")
                running.wait_until_idle()
                entry.peak_mb = running.peak_mb()
        time_starts(entries, folders, own.turns[:_STARTS])
        _ask(entries, folders, own, filler[:_WRITES])
    rows = [
        Row("Recall, p50 ms", lambda entry: entry.recalls.ms(50)),
        Row("Recall, p95 ms", lambda entry: entry.recalls.ms(95)),
        Row("Recall straight after a write, p50 ms", lambda entry: entry.recalls_after_a_write.ms(50)),
        Row("Remember a turn, p50 ms", lambda entry: entry.turns.ms(50)),
        Row("Start to first answer, p50 ms", lambda entry: entry.starts.ms(50)),
        Row("Peak memory, MB", lambda entry: entry.peak_mb),
    ]
    header = ["", *(f"{name}, {len(turns):,} memories" for name, turns in stored.items())]
    return {"large": table(header, costs(rows, entries, entries[-1] if peer else None))}


def _ask(entries: Sequence[Entry], folders: Sequence[Path], own: Conversation, writes: Sequence[Turn]) -> None:
    questions = list(dict.fromkeys(question.question for question in own.questions))
    with ExitStack() as cleanup:
        takers = [(e, cleanup.enter_context(e.server.running(f))) for e, f in zip(entries, folders, strict=True)]
        for _, running in takers:
            running.memory.recall("Is the embedding model loaded?")
        for (entry, running), block in alternating(takers, questions, CALLS_A_BLOCK):
            for question in block:
                entry.recalls.time(running.memory.recall, question)
        for (entry, running), pairs in alternating(takers, [*zip(writes, questions, strict=False)], CALLS_A_BLOCK):
            for turn, question in pairs:
                entry.turns.time(running.memory.remember_turn, turn)
                entry.recalls_after_a_write.time(running.memory.recall, f"And: {question}")
        for entry, running in takers:
            running.wait_until_idle()
            entry.peak_mb = max(entry.peak_mb, running.peak_mb())


def _filler(conversations: Sequence[Conversation], count: int) -> Iterator[Turn]:
    """Each is half of one real turn and half of another, so that speakers and words keep their frequencies."""
    chooser = random.Random(0)
    for number in range(count):
        session, place = divmod(number, _TURNS_A_SESSION)
        one, other = chooser.sample(conversations[session % len(conversations)].turns, 2)
        opening, ending = one.content.split(), other.words.split()
        said_at = datetime.fromisoformat("2020-01-01T00:00:00Z") + timedelta(hours=7 * session, minutes=place)
        content = " ".join([*opening[: len(opening) // 2 + 1], *ending[len(ending) // 2 :]])
        yield Turn(id="", session=f"f{session}", speaker=one.speaker, occurred_at=said_at.isoformat(), content=content)
