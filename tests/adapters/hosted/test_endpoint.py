import threading
import time
from types import SimpleNamespace

import pytest

from localcloud.calls import Refusal
from localcloud.loopback import json_response
from scrubjay.adapters.hosted import api_key
from scrubjay.errors import ScrubjayError
from tests.model_server import ModelServer, refusal


@pytest.fixture
def secrets(aws):
    """Secrets Manager, as a dict."""
    held = {}

    def answer(call, request):
        assert call.operation == "GetSecretValue"
        if request.json["SecretId"] not in held:
            raise Refusal(400, "ResourceNotFoundException", "There is no such secret.")
        return json_response(200, {"SecretString": held[request.json["SecretId"]]})

    aws.services["secretsmanager"] = answer
    return held


def test_a_secret_is_read_when_needed_kept_for_a_while_and_follows_rotation(server, secrets, monkeypatch):
    embedder = server.embedder(api_key="secretsmanager:model-key")
    with pytest.raises(ScrubjayError, match=r"key was not read.*ResourceNotFoundException"):
        embedder.embed(["a"])
    secrets["model-key"] = '{"key":"sk-first"}'
    with pytest.raises(ScrubjayError, match="plain text") as raised:
        embedder.embed(["a"])
    assert "sk-first" not in raised.value.message
    for secret, kept_seconds in (("sk-first\n", 0), ("sk-second", 300), ("sk-third", 300)):
        secrets["model-key"] = secret
        monkeypatch.setattr(api_key, "_KEPT_SECONDS", kept_seconds)
        embedder.embed(["a"])
    sent = [request.headers["Authorization"] for request in server.requests]
    assert sent == ["Bearer sk-first", "Bearer sk-second", "Bearer sk-second"]


@pytest.fixture
def holding(server, secrets, monkeypatch, quick_retries):
    """An embedder that has read its key, on a clock that `embed_after` moves."""
    secrets["model-key"], clock = "sk-first", [time.time()]
    monkeypatch.setattr(api_key, "time", SimpleNamespace(time=lambda: clock[0]))
    embedder = server.embedder(api_key="secretsmanager:model-key")

    def embed_after(seconds):
        clock[0] += seconds
        embedder.embed(["a"])
        return server.requests[-1].headers["Authorization"].removeprefix("Bearer ")

    embed_after(0)
    return embed_after


def refusing(status, code):
    def answer(*_):
        raise Refusal(status, code, "No.")

    return answer


@pytest.mark.parametrize(("status", "code"), [(500, "InternalServiceError"), (400, "ThrottlingException")])
def test_a_held_key_serves_for_an_hour_while_secrets_manager_is_away(aws, secrets, holding, status, code):
    working, aws.services["secretsmanager"] = aws.services["secretsmanager"], refusing(status, code)
    assert holding(301) == "sk-first"
    secrets["model-key"], aws.services["secretsmanager"] = "sk-second", working
    assert (holding(1), holding(30)) == ("sk-first", "sk-second")
    aws.services["secretsmanager"] = refusing(status, code)
    assert holding(3599) == "sk-second"
    with pytest.raises(ScrubjayError, match=code):
        holding(2)


def test_a_call_with_a_held_key_does_not_wait_out_a_read_that_hangs(aws, holding):
    released, working = threading.Event(), aws.services["secretsmanager"]
    aws.services["secretsmanager"] = lambda *asked: released.wait(30) and working(*asked)
    try:
        assert holding(301) == "sk-first"
    finally:
        released.set()


@pytest.mark.parametrize("code", ["AccessDeniedException", "ResourceNotFoundException", "DecryptionFailure"])
def test_a_key_that_secrets_manager_refuses_is_dropped_at_once(aws, holding, code):
    aws.services["secretsmanager"] = refusing(400, code)
    for seconds in (301, 1):
        with pytest.raises(ScrubjayError, match=code):
            holding(seconds)


def test_text_for_a_server_on_this_machine_goes_to_no_proxy(server, monkeypatch):
    with ModelServer() as proxy:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, proxy.origin)
        server.embedder().embed(["private"])
    assert (len(proxy.requests), len(server.requests)) == (0, 1)


@pytest.mark.parametrize(("status", "attempts"), [(529, 4), (520, 4), (501, 1)])
def test_a_servers_own_faults_are_retried_whatever_their_number(server, status, attempts):
    server.otherwise = lambda _: refusal(status)
    with pytest.raises(ScrubjayError, match=str(status)):
        server.embedder().embed(["a"])
    assert len(server.requests) == attempts
