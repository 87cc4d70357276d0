"""What the model reads of a turn. Two fifths of a chat's tokens say nothing of its subject, and each costs the same."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from scrubjay.ports.embedder import Embedder, Vectors
from scrubjay.search.terms import CLITIC
from scrubjay.search.windows import share_out, window_texts
from scrubjay.store.passage import Body, Passage

# Pronouns, prepositions and negations stay: they say who, where and whether.
_FILLER = frozenset(
    """a an and are be been definitely did do does had has have hey hi is it just of oh really so that the to totally
    very was were wow yeah yep""".split()  # noqa: SIM905 - a list literal would take a line for each word
)
_MARKS = '.,!?:;"“”()[]-—–'
_SPEAKER_WEIGHT = 0.75
_NAMES_KEPT = 256


class Reading(NamedTuple):
    text: str
    speaker: str | None = None


def gist_of(text: str) -> str:
    """Empty if the text is all filler. Capitals mark "IT" and "vitamin A" as more than that."""
    words = (CLITIC.sub("", word.strip(_MARKS)) for word in text.split())
    return " ".join(word for word in words if word and (word.lower() not in _FILLER or word.isupper()))


def readings_of(embedder: Embedder, passage: Passage) -> list[Reading]:
    """One for each window. Only the caller can say what is a turn: "Rent: 1450" in a session merely looks like one."""
    texts, given = window_texts(passage.loaded), passage.details
    if not (passage.may_repeat and ("speaker" in given or "role" in given) and embedder.skims_turns):
        return [Reading(text) for text in texts]
    return [_skimmed(text, given.get("speaker")) for text in texts]


def _skimmed(text: str, speaker: str | None) -> Reading:
    if speaker and text.startswith(opening := f"{speaker}: ") and (gist := gist_of(text.removeprefix(opening))):
        return Reading(gist, speaker)
    return Reading(gist_of(text) or text)


def embed(embedder: Embedder, readings: Sequence[Reading]) -> Vectors:
    """A name is read apart and added, as within the text it would colour every word."""
    vectors = embedder.embed([reading.text for reading in readings])
    for place, reading in enumerate(readings):
        if reading.speaker:
            vectors[place] += _SPEAKER_WEIGHT * _vector_of_name(embedder.embed, reading.speaker)
    return vectors


@lru_cache(_NAMES_KEPT)
def _vector_of_name(by_model: Callable[[list[str]], Vectors], name: str) -> Vectors:
    vector: Vectors = by_model([name])[0]
    return vector


def embedded_bodies(embedder: Embedder, passages: Sequence[Passage]) -> list[Body]:
    readings = [reading for passage in passages for reading in readings_of(embedder, passage)]
    return share_out(embed(embedder, readings), embedder.name, [one.loaded for one in passages]) if passages else []
