"""The Embedder port on any hosted model: batches, deadlines, and vectors that are safe to store."""

import hashlib
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol

import numpy as np
import regex

from scrubjay.adapters.calibration import Calibration
from scrubjay.adapters.hosted.calls import Failure, within
from scrubjay.batching import batches
from scrubjay.errors import ScrubjayError
from scrubjay.ports.embedder import Scale, Vectors, WordModel

logger = logging.getLogger(__name__)

_QUERY_SECONDS, _TEXT_SECONDS = 5.0, 15.0
# Cohere v3's limit, and the lowest. A stored window is shorter, so only a long query is cut.
_MAX_CHARACTERS = 2048
_LETTER = regex.compile(r"\p{L}")
_LATIN = regex.compile(r"\p{Latin}")


class EmbeddingService(Protocol):
    model: str
    origin: str
    """With `model`, all that decides the vectors on the service's side."""
    size: int | None
    """Of the vectors it sends, if that is known beforehand."""
    texts_per_request: int
    requests_at_once: int

    def request(self, texts: Sequence[str], query: bool, seconds: float) -> list[list[float]]:
        """One attempt. Raises `Failure`, or `ValidationError` for a reply of the wrong form."""


class HostedEmbedder:
    words: WordModel | None = None
    skims_turns = False

    def __init__(
        self, service: EmbeddingService, *, dimensions: int | None, query_prefix: str, text_prefix: str, english: bool
    ) -> None:
        self._service = service
        self._size = service.size
        self._dimensions = dimensions
        self._prefixes = {True: query_prefix, False: text_prefix}
        self._english = english
        self._calibration = Calibration(self)
        # The query prefix is left out: no stored vector depends on it.
        recipe = repr((service.origin, service.size, dimensions, text_prefix))
        self.name = f"{service.model.rpartition('/')[2]}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        # Services refuse an empty text, and the whole batch with it.
        ready = [(self._prefixes[query] + (text if text.strip() else "."))[:_MAX_CHARACTERS] for text in texts]
        if not ready:
            return np.empty((0, self._dimensions or self._size or 0), np.float32)
        seconds = _QUERY_SECONDS if query else _TEXT_SECONDS

        def embed_batch(batch: list[str]) -> Vectors:
            return within(seconds, "The embedding model", partial(self._attempt, batch, query))

        try:
            with ThreadPoolExecutor(self._service.requests_at_once) as pool:
                vectors = np.concatenate(list(pool.map(embed_batch, batches(ready, self._service.texts_per_request))))
        except ScrubjayError as error:
            logger.warning("%s", error.message)
            raise ScrubjayError("unavailable", error.message) from None
        # Zeros change no cosine, and let a model's 256 values fill an index made for 384.
        return np.pad(vectors, ((0, 0), (0, self._dimensions - vectors.shape[1]))) if self._dimensions else vectors

    def _attempt(self, texts: list[str], query: bool, seconds: float) -> Vectors:
        rows = self._service.request(texts, query, seconds)
        if len(rows) != len(texts):
            raise Failure(f"{len(rows)} vectors for {len(texts)} texts")
        size = self._size or len(rows[0])
        if wrong := {len(row) for row in rows} - {size}:
            raise Failure(f"a vector of {wrong.pop()} values, not {size}")
        vectors = np.array(rows, np.float64)
        with np.errstate(over="ignore"):
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not (np.isfinite(lengths).all() and lengths.all()):
            raise Failure("a vector that is zero or not finite")
        self._size = size
        unit: Vectors = (vectors / lengths).astype(np.float32)
        return unit

    def readability(self, text: str) -> float:
        letters = "".join(_LETTER.findall(text[:_MAX_CHARACTERS]))
        if not letters:
            return 0.0
        return len(_LATIN.findall(letters)) / len(letters) if self._english else 1.0

    def scale(self, *, query: bool) -> Scale:
        return self._calibration.scale(query=query)

    def start(self) -> threading.Thread:
        thread = threading.Thread(target=self._calibrate, name="scrubjay-model", daemon=True)
        thread.start()
        return thread

    def _calibrate(self) -> None:
        try:
            self.scale(query=True)
        except ScrubjayError as error:
            logger.warning("Search uses keywords alone for now. %s", error.message)
