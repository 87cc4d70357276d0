from functools import partial
from threading import Barrier

import numpy as np
import pytest

from scrubjay.adapters.local import onnx_session
from scrubjay.adapters.local.model_files import weights_in
from scrubjay.together import together

TEXTS = ["otters hold hands"[:length] for length in range(1, 18)]


@pytest.fixture(params=["one core", "two cores", "eight cores", "Lambda"])
def session(request, embedder, monkeypatch):
    monkeypatch.setattr(onnx_session, "_CORES", {"one core": 1, "eight cores": 8}.get(request.param, 2))
    if request.param == "Lambda":
        monkeypatch.setenv("AWS_LAMBDA_FUNCTION_NAME", "memory")
    return onnx_session.OnnxSession(weights_in(embedder._folder))


def by_letter(run, text):
    return run([2000 + ord(letter) for letter in text])


def test_batches_at_once_give_each_text_what_it_gets_alone(session):
    alone = np.concatenate([session.each(by_letter, [text])[0] for text in TEXTS])
    for batch in together([partial(session.each, by_letter, TEXTS)] * 3):
        assert np.array_equal(np.concatenate(batch), alone)


@pytest.mark.parametrize(
    ("session", "has_helper"), [("one core", False), ("two cores", True), ("Lambda", False)], indirect=["session"]
)
def test_a_batch_uses_the_helper_where_there_is_one(session, has_helper):
    both_running = Barrier(2 if has_helper else 1, timeout=30)

    def lane(run, _):
        both_running.wait()
        return run == session._run_on_helper

    assert any(session.each(lane, TEXTS[:2])) == has_helper


def test_a_failed_run_raises_on_any_thread_and_leaves_the_session_usable(session):
    def past_the_vocabulary(run, _):
        with pytest.raises(Exception, match="out of data bounds"):
            run([1_000_000])

    session.each(past_the_vocabulary, TEXTS)
    assert [len(vectors) for vectors in session.each(by_letter, TEXTS)] == [*map(len, TEXTS)]
