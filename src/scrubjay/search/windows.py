"""Splits a long text into stretches that the model can read whole, and prepares them for storing."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import regex
from numpy.typing import NDArray

from scrubjay.ports.embedder import Embedder, Vectors
from scrubjay.store.passage import Body

# Bytes track tokens across scripts better than characters do: this is about 190 tokens of English or 270 of Chinese.
WINDOW_BYTES = 800
_BREAKS = [regex.compile(pattern, regex.REVERSE) for pattern in (r"\n\s*\n", r"[.!?]\s|[\n。！？।؟]", r"[\s，、；,;]")]


def split(text: str) -> list[list[int]]:
    windows, start = [], 0
    while start < len(text):
        end = start + len(text[start : start + WINDOW_BYTES].encode()[:WINDOW_BYTES].decode(errors="ignore"))
        following = end
        if end < len(text):
            breaks = (pattern.search(text, (start + end) // 2, end) for pattern in _BREAKS)
            if found := next(filter(None, breaks), None):
                following = end = found.end()
            else:
                # With nowhere to break, overlap, so that what is cut in two is whole in the next window.
                following = end - (end - start) // 8
        windows.append([start, end])
        start = following
    return windows


def plain_body(text: str) -> Body:
    return Body(text, split(text))


def window_texts(body: Body) -> list[str]:
    return [body.text[start:end] for start, end in body.windows]


def with_vectors(embedder: Embedder, bodies: Sequence[Body]) -> list[Body]:
    texts = [text for body in bodies for text in window_texts(body)]
    return share_out(embedder.embed(texts), embedder.name, bodies) if bodies else []


def share_out(vectors: Vectors, model: str, bodies: Sequence[Body]) -> list[Body]:
    """Each body takes as many of the vectors as it has windows. One for which too few are left stays as it is."""
    rows, ends = quantise(vectors), accumulate(len(body.windows) for body in bodies)
    return [
        body._replace(model=model, vectors=rows[end - len(body.windows) : end].tobytes()) if end <= len(rows) else body
        for body, end in zip(bodies, ends, strict=True)
    ]


def vectors_of(body: Body) -> NDArray[np.int8]:
    return np.frombuffer(body.vectors, np.int8).reshape(len(body.windows), -1)


def quantise(vectors: Vectors) -> NDArray[np.int8]:
    """Each row has its own scale, which a cosine ignores."""
    scaled: NDArray[np.int8] = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)
    return scaled
