"""An embedding model's files, their one download, and the name that follows from them."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from scrubjay.adapters.local.onnx_recipe import RECIPE_FILES, Recipe

DEFAULT_MODEL = "all-MiniLM-L6-v2-q8"
MODEL_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
FILES = (TOKENIZER_FILE, MODEL_FILE)
# Where a repository may keep its weights, in order of preference.
WEIGHTS = ("onnx/model_quantized.onnx", MODEL_FILE, "onnx/model.onnx")

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_SOURCES = {TOKENIZER_FILE: "tokenizer.json", MODEL_FILE: "onnx/model_quantized.onnx"}
_SHA256 = {
    TOKENIZER_FILE: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    MODEL_FILE: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
_SHAPE = {"num_hidden_layers": 6, "num_attention_heads": 12, "layer_norm_eps": 1e-12}
_FUSED_SHA256 = "81508f3605962ac03ae80546b0e2faf0aeed342b1fe2073ca1f1bde870f9667f"

WORD_MODEL = "e5-small-v2-q7"
WORDS_FOLDER = "words"
"""Where a model folder keeps the word model."""
_WORD_REPOSITORY = "intfloat/e5-small-v2"
_WORD_REVISION = "ffb93f3bd4047442299a41ebb6fa998a38507c52"
_WORD_SHA256 = {
    "config.json": "5dfb0363cd0243be179c03bcaafd1542d0fbb95e8cbcf575fff3e229342adc2f",
    "model.safetensors": "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    TOKENIZER_FILE: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
}


def download(folder: Path) -> None:
    """Fetch the default model, with a progress bar on stderr, and keep a form of it that runs a sixth faster."""
    if not is_complete(folder):
        from scrubjay.adapters.local.bert_export import fuse

        with _converting(folder) as scratch:
            _fetch(_REPOSITORY, _REVISION, _SOURCES, scratch, _SHA256)
            fuse(scratch / MODEL_FILE, _SHAPE, scratch / MODEL_FILE)


def download_words(folder: Path) -> None:
    """Fetch the publisher's weights, 133 MB, and keep a quarter-size ONNX model made from them."""
    if not is_complete(folder):
        from scrubjay.adapters.local.bert_export import export

        with _converting(folder) as scratch:
            _fetch(_WORD_REPOSITORY, _WORD_REVISION, {name: name for name in _WORD_SHA256}, scratch, _WORD_SHA256)
            export(scratch, scratch / MODEL_FILE)


@contextmanager
def _converting(folder: Path) -> Iterator[Path]:
    """A place to make a model's files in, from which they move only when they are whole."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        yield Path(scratch)
        for name in FILES:
            Path(scratch, name).replace(folder / name)


def download_other(repository: str, folder: Path) -> None:
    """Fetch another model from the hub, once: a later revision would mean embedding everything again."""
    if is_complete(folder):
        return
    about = _hub().model_info(repository, token=False)
    held = [file.rfilename for file in about.siblings]
    weights = next((name for name in WEIGHTS if name in held), None)
    if not weights or TOKENIZER_FILE not in held:
        raise FileNotFoundError(f"{repository} must hold {TOKENIZER_FILE} and one of {', '.join(WEIGHTS)}")
    # The weights come last, so that a folder that has them has everything.
    wanted = (*RECIPE_FILES, TOKENIZER_FILE, f"{weights}_data", weights)
    _fetch(repository, about.sha, {name: name for name in wanted if name in held}, folder, {})


def _hub() -> ModuleType:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub  # Slow to import, and absent from the Lambda bundles.

    return huggingface_hub


def _fetch(repository: str, revision: str, sources: Mapping[str, str], folder: Path, sha256: Mapping[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name, source in sources.items():
            path = Path(_hub().hf_hub_download(repository, source, revision=revision, local_dir=scratch, token=False))
            if name in sha256 and _digest(path) != sha256[name]:
                raise OSError(f"{name} arrived damaged")
            (folder / name).parent.mkdir(exist_ok=True)
            path.replace(folder / name)


def weights_in(folder: Path) -> Path:
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), folder / MODEL_FILE)


def is_complete(folder: Path) -> bool:
    return weights_in(folder).is_file() and (folder / TOKENIZER_FILE).is_file()


def model_name(folder: Path, recipe: Recipe) -> str:
    """Made from all that decides a stored vector, so that a swapped file is noticed."""
    weights = weights_in(folder)
    digests = [
        _digest(path) for path in (folder / TOKENIZER_FILE, weights, *weights.parent.glob(f"{weights.name}_data"))
    ]
    stored = recipe._replace(query_prefix="")
    defaults = [[_SHA256[TOKENIZER_FILE], form] for form in (_SHA256[MODEL_FILE], _FUSED_SHA256)]
    if digests in defaults and stored == Recipe():
        return DEFAULT_MODEL
    return f"onnx-{hashlib.sha256(repr((digests, tuple(stored))).encode()).hexdigest()[:16]}"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
