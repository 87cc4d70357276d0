"""What the model reads of a turn. Two fifths of a chat's tokens say nothing of its subject, and each costs the same."""

from collections.abc import Sequence

from scrubjay.ports.embedder import Embedder
from scrubjay.search.terms import CLITIC, is_acronym
from scrubjay.search.windows import window_texts, with_vectors
from scrubjay.store.passage import Body, Passage

# Pronouns, prepositions and negations stay: they say who, where and whether.
_FILLER = frozenset(
    """a am an and are be been definitely did do does had has have hey hi is it just of oh really so that the to totally
    very was were wow yeah yep""".split()  # noqa: SIM905 - a list literal would take a line for each word
)
_MARKS = '.,!?:;"“”()[]-—–'


def gist_of(text: str) -> str:
    """Empty if the text is all filler."""
    words = (CLITIC.sub("", word.strip(_MARKS)) for word in text.split())
    return " ".join(word for word in words if word and (word.lower() not in _FILLER or is_acronym(word)))


def texts_to_embed(embedder: Embedder, passage: Passage) -> list[str]:
    """One for each window."""
    texts = window_texts(passage.loaded)
    if not (passage.is_turn and embedder.skims_turns):
        return texts
    # Outside a session, what opens the text may be its subject and nobody's name.
    name = f"{passage.speaker}: " if "session" in passage.labels else ""
    return [gist_of(text.removeprefix(name)) or text for text in texts]


def embedded_bodies(embedder: Embedder, passages: Sequence[Passage]) -> list[Body]:
    texts = [text for passage in passages for text in texts_to_embed(embedder, passage)]
    return with_vectors(embedder, [passage.loaded for passage in passages], texts)
