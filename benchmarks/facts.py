"""Recall among unrelated first-person facts: the turns shuffled, with no speaker, session or time."""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from benchmarks.locomo import TOP, Conversation
from benchmarks.servers import BEST_ON_TEXT, SCRUBJAY_ON_TEXT, Server
from benchmarks.timing import table


def measure(conversations: Sequence[Conversation], peer: Server | None) -> dict[str, str]:
    entrants = {"scrubjay": SCRUBJAY_ON_TEXT, "scrubjay, best": BEST_ON_TEXT, **({peer.name: peer} if peer else {})}
    recalled = [[r for one in conversations for r in _recalled(server, one)] for server in entrants.values()]
    return {"facts": table(["", *entrants], [[f"Evidence recall at {TOP}", *(f"{mean(r):.3f}" for r in recalled)]])}


def _recalled(server: Server, conversation: Conversation) -> list[float]:
    facts = [turn.model_copy(update={"content": turn.words}) for turn in conversation.turns]
    facts = list({fact.content: fact for fact in facts}.values())
    random.Random(1).shuffle(facts)
    with tempfile.TemporaryDirectory() as folder, server.for_bulk().running(Path(folder, "data")) as running:
        running.memory.load(facts)
        return [question.recall_of(running.memory.recall(question.question)) for question in conversation.questions]
