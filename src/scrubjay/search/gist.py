"""What the model reads of a turn. Two fifths of a chat's tokens say nothing of its subject, and each costs the same."""

from collections.abc import Sequence

from scrubjay.ports.embedder import Embedder
from scrubjay.search.terms import CLITIC
from scrubjay.search.windows import window_texts, with_vectors
from scrubjay.store.passage import Body, Passage

# Pronouns, prepositions and negations stay: they say who, where and whether.
_FILLER = frozenset(
    """a an and are be been definitely did do does had has have hey hi is it just of oh really so that the to totally
    very was were wow yeah yep""".split()  # noqa: SIM905 - a list literal would take a line for each word
)
_MARKS = '.,!?:;"“”()[]-—–'


def gist_of(text: str) -> str:
    """Empty if the text is all filler. Capitals mark "IT" and "vitamin A" as more than that."""
    words = (CLITIC.sub("", word.strip(_MARKS)) for word in text.split())
    return " ".join(word for word in words if word and (word.lower() not in _FILLER or word.isupper()))


def texts_to_embed(embedder: Embedder, passage: Passage) -> list[str]:
    """One for each window. A speaker's name is cut from a query, so it would only blur a turn's vector."""
    texts = window_texts(passage.loaded)
    if not _is_skimmed(embedder, passage):
        return texts
    name = omitted_speaker(embedder, passage)
    return [gist_of(text.removeprefix(f"{name}: " if name else "")) or text for text in texts]


def omitted_speaker(embedder: Embedder, passage: Passage) -> str | None:
    return passage.details.get("speaker") if _is_skimmed(embedder, passage) else None


def embedded_bodies(embedder: Embedder, passages: Sequence[Passage]) -> list[Body]:
    texts = [text for passage in passages for text in texts_to_embed(embedder, passage)]
    return with_vectors(embedder, [passage.loaded for passage in passages], texts)


def _is_skimmed(embedder: Embedder, passage: Passage) -> bool:
    """Only the caller can say what is a turn: "Rent: 1450" in a session merely looks like one."""
    return passage.may_repeat and ("speaker" in passage.details or "role" in passage.details) and embedder.skims_turns
