"""What the ranker gives to each signal."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Weights:
    k1: float = 0.9
    b: float = 0.4
    keywords: float = 1.0
    meaning: float = 2.0
    feedback: float = 0.0
    """How far the query's vector moves toward the best rows' before a second look."""
    of_memories: bool = True
    """Whether conversation, speaker, date and recency count."""
    words_before: float = 0.8
    question_before: float = 0.35
    turn_after: float = 0.15
    two_turns_away: float = 0.25
    conversation: float = 0.55
    as_fact: float = 0.4
    early: float = 2.2
    usually_early: float = 0.35
    """Stands in for a turn's earliness where its place is not known."""
    names: float = 1.2
    tells_a_time: float = 0.7
    asks: float = -0.8
    every_word: float = 4.0
    speaker: float = 3.2
    first_of_speakers: float = 1.9
    date: float = 7.5
    tells_when: float = 2.3


WEIGHTS = Weights()


def for_documents(share_of_meaning: float, *, feedback: bool) -> Weights:
    keywords, meaning = 3 * (1 - share_of_meaning), 3 * share_of_meaning
    return Weights(k1=1.2, b=0.75, keywords=keywords, meaning=meaning, feedback=float(feedback), of_memories=False)
