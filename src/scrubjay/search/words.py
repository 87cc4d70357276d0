"""A vector for each word of a short memory, for `ranking = "best"`. One vector for a whole text blurs its details.

They are stored as their mean, and a bit for each dimension of each word: on which side of the mean it lies.
"""

from collections.abc import Sequence

import numpy as np

from scrubjay.ports.embedder import Embedder, Vectors, Words
from scrubjay.search.relevance import Scores
from scrubjay.search.terms import terms_of
from scrubjay.search.view import Places, padded
from scrubjay.search.weights import Weights
from scrubjay.store.passage import Body, Passage

KIND = "memory"
READABLE = 0.5
_MEAN_SCALE = 400
_STOP_WORD_WEIGHT = 1.0
# A word's similarity counts from where the worse candidates have it.
_BASELINE_PERCENTILE = 25


def is_wanted(embedder: Embedder, passage: Passage) -> bool:
    return passage.kind == KIND and lacks_words(embedder, passage.loaded)


def with_words(embedder: Embedder, bodies: Sequence[Body]) -> list[Body]:
    """For the bodies of memories. Raises as the embedder does."""
    model, texts = embedder.words, [body.text for body in bodies if lacks_words(embedder, body)]
    if not (model and texts):
        return list(bodies)
    readable = [text for text in texts if model.readability(text) >= READABLE]
    packed = dict(zip(readable, (_packed(words.vectors) for words in model.encode(readable)), strict=True))
    return [
        body._replace(word_model=model.name, words=packed.get(body.text, b"")) if lacks_words(embedder, body) else body
        for body in bodies
    ]


def likeness(
    asked: Words, text: str, rarities: dict[int, float], stored: list[bytes], before: Places, weights: Weights
) -> Scores:
    """Each word of the query takes its closest in a memory, or in the turn `before` it. Rare words count for more."""
    vectors = [_unpacked(packed, asked.vectors.shape[1]) for packed in stored]
    closest = np.array([np.einsum("qd,wd->qw", asked.vectors, own).max(axis=1) for own in vectors]).T
    closest -= np.percentile(closest, _BASELINE_PERCENTILE, axis=1, keepdims=True)
    total: Scores = np.zeros(len(stored), np.float32)
    for (start, end), own in zip(asked.spans, closest, strict=True):
        weight = max((rarities.get(term, 0) for term in terms_of(text[start:end])), default=0) + _STOP_WORD_WEIGHT
        total += weight * np.maximum(own, weights.words_before * padded(own)[before])
    return total


def is_usable(packed: bytes, dimensions: int) -> bool:
    return len(packed) > dimensions and not (len(packed) - dimensions) % (dimensions // 8)


def lacks_words(embedder: Embedder, body: Body) -> bool:
    return embedder.words is not None and len(body.windows) == 1 and body.word_model != embedder.words.name


def _packed(vectors: Vectors) -> bytes:
    if not len(vectors):
        return b""
    mean = vectors.mean(axis=0)
    rounded = np.rint(mean * _MEAN_SCALE).clip(-127, 127).astype(np.int8)
    return bytes(rounded.tobytes() + np.packbits(vectors > mean).tobytes())


def _unpacked(packed: bytes, dimensions: int) -> Vectors:
    mean = np.frombuffer(packed, np.int8, dimensions) / np.float32(_MEAN_SCALE)
    sides = np.unpackbits(np.frombuffer(packed, np.uint8, offset=dimensions)).reshape(-1, dimensions)
    # Each word's vector had unit length, so the mean says how far from it they lay.
    step = np.sqrt(max(1 - float(np.square(mean).sum()), 1e-6) / dimensions, dtype=np.float32)
    vectors: Vectors = sides * (2 * step) + (mean - step)
    vectors /= np.sqrt(np.einsum("wd,wd->w", vectors, vectors))[:, np.newaxis]
    return vectors
