"""A sentence encoder loaded from ONNX and tokenizer files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import regex
from tokenizers import Tokenizer, Truncation

from scrubjay.adapters.local.model_files import TOKENIZER_FILE, weights_in
from scrubjay.adapters.local.onnx_recipe import Recipe
from scrubjay.adapters.local.onnx_session import POOLED_OUTPUT, OnnxSession, Run
from scrubjay.errors import ScrubjayError
from scrubjay.ports.embedder import Vectors, Words

_POOLED_TOKENS = {"mean": slice(None), "cls": slice(1), "lasttoken": slice(-1, None)}
_MULTILINGUAL_VOCABULARY = 100_000
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_PIECE = regex.compile(r"[\p{L}\p{M}\p{N}]+|\S")
_NOT_LATIN = regex.compile(r"\P{Latin}")
# Letters per token: English is above the upper figure, and a language the model spells out is near the lower.
_SPELLED_OUT, _FLUENT = 2.0, 3.2


class OnnxModel:
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self._recipe = recipe
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=recipe.max_tokens)
        self._tokenizer = tokenizer.compile()
        self._multilingual = self._tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY
        self._session = OnnxSession(weights_in(folder))
        if recipe.extra_layers and self._session.output != POOLED_OUTPUT:
            raise ValueError(f"the model has layers after its pooling, and the export has no {POOLED_OUTPUT}")

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        return np.array(self._session.each(self._embed_one, [self._prefix(query) + text for text in texts]))

    def words(self, texts: Sequence[str], *, query: bool = False) -> list[Words]:
        return self._session.each(partial(self._words_of, self._prefix(query)), texts)

    def _prefix(self, query: bool) -> str:
        return self._recipe.query_prefix if query else self._recipe.text_prefix

    def _words_of(self, prefix: str, run: Run, text: str) -> Words:
        *opening, closing = self._tokenizer.encode(prefix).ids
        pieces = [
            (token, piece.span())
            for piece in _PIECE.finditer(text)
            for token in self._tokenizer.encode(piece[0], add_special_tokens=False).ids
        ][: self._recipe.max_tokens - len(opening) - 1]
        vectors = run([*opening, *(token for token, _ in pieces), closing])[len(opening) : -1]
        return Words(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), [span for _, span in pieces])

    def _embed_one(self, run: Run, text: str) -> Vectors:
        output = run(self._tokenizer.encode(text).ids)
        pooled = output if output.ndim == 1 else output[_POOLED_TOKENS[self._recipe.pooling]].sum(axis=0)
        vector: Vectors = pooled.astype(np.float32, copy=False)
        length = np.sqrt(vector @ vector)
        if not 0 < length < np.inf:
            raise ScrubjayError("unavailable", "The embedding model gave a vector that is zero or not finite.")
        vector /= length
        return vector

    def readability(self, text: str) -> float:
        words = _WORD.findall(text[:1000])
        if self._multilingual and words:
            return 1.0
        latin = [word for word in words if not _NOT_LATIN.search(word)]
        if not latin:
            return 0.0
        letters = sum(map(len, latin))
        tokens = len(self._tokenizer.encode(" ".join(latin), add_special_tokens=False).ids)
        whole_words = len(latin) / tokens
        fluency = max(whole_words**2, min(1.0, (letters / tokens - _SPELLED_OUT) / (_FLUENT - _SPELLED_OUT)))
        return fluency * letters / sum(map(len, words))
