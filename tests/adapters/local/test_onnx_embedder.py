"""Other ONNX models, made from the default one's weights under other configuration files."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import platformdirs
import pytest
from huggingface_hub import ModelInfo

from scrubjay.adapters.local import model_files
from scrubjay.adapters.models import embedder_for
from scrubjay.errors import ScrubjayError
from scrubjay.ports.embedder import Scale

TEXT = "The spare key is under the mat."
POOLING = "1_Pooling/config.json"


@pytest.fixture
def folder(tmp_path, embedder):
    default = platformdirs.user_cache_path("scrubjay", appauthor=False) / "models" / model_files.DEFAULT_MODEL
    made = tmp_path / "model"
    for name in ("onnx", "1_Pooling"):
        (made / name).mkdir(parents=True)
    (made / "onnx/model.onnx").symlink_to(default / model_files.MODEL_FILE)
    (made / model_files.TOKENIZER_FILE).symlink_to(default / model_files.TOKENIZER_FILE)
    return made


def configured(folder, file, content, **options):
    (folder / file).write_text(json.dumps(content))
    return embedder_for(f"onnx:{folder}", **options)


def test_a_copy_of_the_default_model_is_the_default_model(folder, embedder):
    copy = embedder_for(f"onnx:{folder}")
    assert (copy.name, copy.scale(query=True)) == (embedder.name, Scale())


def test_the_fused_default_model_gives_the_cosines_of_its_publishers_weights(embedder):
    others = ["Where is the spare key?", "The mat is over the spare key.", "Otters hold hands while they sleep. " * 30]
    assert embedder.embed(others) @ embedder.embed([TEXT])[0] == pytest.approx([0.780, 0.961, -0.098], abs=0.04)


def test_prefixes_come_from_the_models_files_unless_given(folder, embedder):
    prompts = {"prompts": {"query": "query: ", "passage": "passage: "}}
    other = configured(folder, "config_sentence_transformers.json", prompts, query_prefix="find: ")
    assert np.array_equal(other.embed([TEXT]), embedder.embed([f"passage: {TEXT}"]))
    assert np.array_equal(other.embed([TEXT], query=True), embedder.embed([f"find: {TEXT}"]))
    assert other.name != embedder.name


def test_pooling_changes_the_vectors_the_name_and_the_scale(folder, embedder):
    other = configured(folder, POOLING, {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False})
    assert other.embed([TEXT])[0] @ embedder.embed([TEXT])[0] < 0.9
    assert other.name != embedder.name
    assert other.scale(query=True).gain > 1.2


def test_a_model_that_cannot_be_reproduced_is_refused(folder):
    dense = configured(folder, "modules.json", [{"type": "sentence_transformers.models.Dense"}])
    with pytest.raises(ScrubjayError, match="could not be loaded"):
        dense.embed([TEXT])
    with pytest.raises(ScrubjayError, match="mean, cls or lasttoken"):
        configured(folder, POOLING, {"pooling_mode_max_tokens": True})


def test_a_command_that_gave_up_waiting_for_a_download_finishes_it_before_it_exits():
    code = """
import time
from scrubjay.adapters.local import background
background._PATIENCE_SECONDS = 0
background.Background(lambda: (time.sleep(0.3), print("kept")), "model", "").get()
"""
    command = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "still loading" in command.stderr and command.stdout == "kept\n"


def test_a_hub_model_is_fetched_once_and_named_by_its_files(folder, tmp_path, monkeypatch):
    expected = configured(folder, POOLING, {"pooling_mode": "cls"}).name
    fetched = []

    def hf_hub_download(repository, source, *, local_dir, **_):
        fetched.append((repository, source))
        return shutil.copy(folder / source, Path(local_dir) / "file")

    held = ["README.md", "onnx/model.onnx", "tokenizer.json", POOLING]
    about = ModelInfo(id="some/model", sha="abc", siblings=[{"rfilename": name} for name in held])
    hub = SimpleNamespace(model_info=lambda *_, **__: about, hf_hub_download=hf_hub_download)
    monkeypatch.setattr(model_files, "_hub", lambda: hub)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    for _ in range(2):
        other = embedder_for("onnx:some/model")
        assert (other.embed([TEXT]).shape, other.name) == ((1, 384), expected)
    assert fetched == [("some/model", name) for name in reversed(held[1:])]
