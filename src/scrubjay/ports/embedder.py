"""Text to vectors."""

from collections.abc import Sequence
from threading import Thread
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Scale(NamedTuple):
    """Turns a model's cosines into those of the default model, to which every absolute threshold is fitted."""

    gain: float = 1.0
    offset: float = 0.0

    def apply(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        if self == (1.0, 0.0):
            return cosines
        return np.clip(cosines * np.float32(self.gain) + np.float32(self.offset), -1, 1)


class Words(NamedTuple):
    vectors: Vectors
    """One of unit length for each token."""
    spans: list[tuple[int, int]]
    """Where in the text each token's whole word starts and ends."""


class WordModel(Protocol):
    name: str

    def encode(self, texts: Sequence[str], *, query: bool = False) -> list[Words]:
        """Raises `ScrubjayError("unavailable")`."""

    def readability(self, text: str) -> float: ...

    def start(self) -> Thread: ...


class Embedder(Protocol):
    words: WordModel | None
    """Set for the best ranking."""

    @property
    def name(self) -> str:
        """Stored with each vector. Vectors made under different names are never compared."""

    @property
    def skims_turns(self) -> bool:
        """Whether it is known to rank a conversation as well from the gist of each turn."""

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        """One row of unit length for each text. Raises `ScrubjayError("unavailable")`.

        Some models embed a `query` differently from a text that is to be stored.
        """

    def readability(self, text: str) -> float:
        """From 0 to 1, how much of the text the model understands."""

    def scale(self, *, query: bool) -> Scale:
        """For cosines between a query and a stored text, or else between two stored texts. Raises as `embed` does."""


class WarmingEmbedder(Embedder, Protocol):
    def start(self) -> Thread:
        """Begin in the background what the first search would otherwise wait for."""
