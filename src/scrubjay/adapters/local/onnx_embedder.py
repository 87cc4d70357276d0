"""The Embedder port on an ONNX model that loads in the background, so that a server answers before it is ready."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from scrubjay.adapters.calibration import Calibration
from scrubjay.adapters.local import model_files
from scrubjay.adapters.local.background import Background
from scrubjay.adapters.local.onnx_recipe import Recipe, read_recipe
from scrubjay.errors import ScrubjayError
from scrubjay.ports.embedder import Scale, Vectors, WordModel

if TYPE_CHECKING:
    from scrubjay.adapters.local.onnx_model import OnnxModel


class OnnxEmbedder:
    words: WordModel | None = None

    def __init__(
        self,
        folder: Path,
        *,
        download: bool,
        repository: str | None = None,
        query_prefix: str | None = None,
        text_prefix: str | None = None,
    ) -> None:
        """With `download`, the folder is a cache of the hub's `repository`, or else of the default model.

        A prefix replaces the one in the model's files.
        """
        self._folder = folder
        self._is_default = download and not repository
        self._repository = repository
        self._prefixes = query_prefix, text_prefix
        if not download:
            if not model_files.is_complete(folder):
                raise ScrubjayError(
                    "invalid_argument", f"The model's folder must hold {' and '.join(model_files.FILES)}: {folder}"
                )
            read_recipe(folder)  # Refuses at start-up what would fail in the background.
        self._calibration = Calibration(self)
        self._model = Background(self._load, "embedding model", "search uses keywords alone")

    @property
    def name(self) -> str:
        if self._is_default:
            return model_files.DEFAULT_MODEL
        if self._repository and not self._model.ready and not model_files.is_complete(self._folder):
            return "onnx-not-downloaded"  # No vector is ever made under this name.
        return self._name_from_files

    @property
    def skims_turns(self) -> bool:
        return not self._repository and self.name == model_files.DEFAULT_MODEL

    @cached_property
    def _name_from_files(self) -> str:
        return model_files.model_name(self._folder, self._recipe)

    @cached_property
    def _recipe(self) -> Recipe:
        recipe, (query, text) = read_recipe(self._folder), self._prefixes
        return recipe._replace(
            query_prefix=recipe.query_prefix if query is None else query,
            text_prefix=recipe.text_prefix if text is None else text,
        )

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        return self._model.get().embed(texts, query=query)

    def scale(self, *, query: bool) -> Scale:
        return Scale() if self.name == model_files.DEFAULT_MODEL else self._calibration.scale(query=query)

    def readability(self, text: str) -> float:
        return self._model.get().readability(text)

    def start(self) -> threading.Thread:
        return self._model.start()

    def _load(self) -> "OnnxModel":
        if self._is_default:
            model_files.download(self._folder)
        elif self._repository:
            model_files.download_other(self._repository, self._folder)
        from scrubjay.adapters.local.onnx_model import OnnxModel

        return OnnxModel(self._folder, self._recipe)
