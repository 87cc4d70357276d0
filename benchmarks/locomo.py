"""LoCoMo's conversations, and the share of a question's evidence that a ranking holds."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

TOP = 10

Ranking = list[str | None]
"""Turn ids, best first. None is a memory that is not one of the turns."""


class Turn(BaseModel):
    id: str
    session: str
    speaker: str
    occurred_at: str
    content: str
    """Begins with the speaker's name and a colon."""

    @property
    def words(self) -> str:
        return self.content.removeprefix(f"{self.speaker}: ")


class Question(BaseModel):
    question: str
    evidence: frozenset[str]

    def recall_of(self, ranking: Ranking) -> float:
        return len(self.evidence.intersection(ranking[:TOP])) / len(self.evidence)


class Conversation(BaseModel):
    turns: list[Turn]
    questions: list[Question]


def load(path: Path) -> list[Conversation]:
    return TypeAdapter(list[Conversation]).validate_json(path.read_bytes())


def as_facts(turns: Sequence[Turn]) -> list[str]:
    """Without the speaker's name, nothing marks a text as part of a conversation."""
    return list(dict.fromkeys(turn.words for turn in turns))


def recall_heading(conversations: Sequence[Conversation]) -> list[str]:
    return [f"Evidence recall at {TOP}", "All", *(f"Conversation {n + 1}" for n in range(len(conversations)))]
