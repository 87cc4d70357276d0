import json
import os
import subprocess
import sys

import pytest

from tests.world import SCRUBJAY

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def line(number, method, params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode() + b"\n"


def call(number, tool, **arguments):
    return line(number, "tools/call", {"name": tool, "arguments": arguments})


def arguments(folder):
    return ["serve", "--transport", "stdio", "--data-dir", str(folder)]


def test_a_client_may_send_far_more_than_a_pipe_holds_before_it_reads(tmp_path, embedder):
    with subprocess.Popen([*SCRUBJAY, *arguments(tmp_path)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(line(0, "initialize", HELLO))
        server.stdin.writelines(line(number, "tools/list", {"_meta": {"x": "é" * 20_000}}) for number in range(1, 21))
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(21)]
    assert {reply["id"] for reply in replies if "result" in reply} == set(range(21))
    assert server.returncode == 0


def test_what_a_library_prints_does_not_reach_the_client(tmp_path, embedder):
    noisy = (
        "import os, sys; from scrubjay.cli.main import main; from scrubjay.services.memory import recalling as r;"
        "best = r.best; r.best = lambda *a: os.write(1, b'noise\\n') and best(*a); main(sys.argv[1:])"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", noisy, *arguments(tmp_path)], **pipes) as server:
        server.stdin.write(line(0, "initialize", HELLO) + call(1, "memory_recall", query="bees"))
        server.stdin.flush()
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == [0, 1]
        assert server.communicate() == (b"", b"noise\n")


def test_the_output_may_be_a_file(tmp_path, embedder):
    with (tmp_path / "out").open("wb") as out:
        subprocess.run(
            [*SCRUBJAY, *arguments(tmp_path / "d")], input=line(0, "initialize", HELLO), stdout=out, check=True
        )
    assert json.loads((tmp_path / "out").read_text())["result"]["serverInfo"]["name"] == "scrubjay"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes")
def test_it_ends_quietly_when_nobody_reads_and_leaves_the_pipe_as_it_was(tmp_path, embedder):
    unread, out = os.pipe()
    os.close(unread)
    with os.fdopen(out, "wb") as stdout:
        hello = line(0, "initialize", HELLO)
        ran = subprocess.run([*SCRUBJAY, *arguments(tmp_path)], input=hello, stdout=stdout, stderr=subprocess.PIPE)
        assert (ran.returncode, ran.stderr, os.get_blocking(out)) == (141, b"", True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes")
def test_a_ping_is_answered_while_a_call_waits_for_the_model(tmp_path, embedder):
    slow = (
        "import sys; from scrubjay.cli.main import main;"
        "from scrubjay.adapters.local.onnx_embedder import OnnxEmbedder as E; load = E._load;"
        f"E._load = lambda self: open({str(tmp_path / 'download')!r}).read() and load(self); main(sys.argv[1:])"
    )
    os.mkfifo(tmp_path / "download")
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", slow, *arguments(tmp_path / "data")], **pipes) as server:

        def next_reply(sent):
            server.stdin.write(sent)
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        next_reply(line(0, "initialize", HELLO))
        assert next_reply(call(1, "memory_remember", content="I keep bees") + line(2, "ping", {}))["id"] == 2
        assert next_reply(line(3, "ping", {}))["id"] == 3
        (tmp_path / "download").write_text("done")
        assert "degraded_stages" not in next_reply(b"")["result"]["structuredContent"]


@pytest.mark.parametrize("is_file", [False, True])
def test_what_was_sent_before_the_input_closed_is_answered(tmp_path, embedder, is_file):
    calls = [call(number, "memory_remember", content=f"Hive {number} has swarmed") for number in range(1, 6)]
    odd = [call(6, "no_such_tool"), line(7, "no/such/method", {}), line(7, "ping", {}), b"{\n"]
    (script := tmp_path / "script").write_bytes(sent := b"".join([line(0, "initialize", HELLO), *calls, *odd]))
    with script.open("rb") as file:
        source = {"stdin": file} if is_file else {"input": sent}
        ran = subprocess.run([*SCRUBJAY, *arguments(tmp_path / "d")], capture_output=True, timeout=30, **source)
    replies = [json.loads(reply) for reply in ran.stdout.splitlines()]
    assert sorted(reply["id"] for reply in replies if "result" in reply) == [0, 1, 2, 3, 4, 5, 7]
    assert (len(replies), ran.returncode) == (9, 0)


def test_a_cancelled_call_is_not_waited_for(tmp_path, embedder):
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    sent = line(0, "initialize", HELLO) + call(1, "memory_recall", query="bees") + json.dumps(cancel).encode() + b"\n"
    subprocess.run([*SCRUBJAY, *arguments(tmp_path)], input=sent, capture_output=True, timeout=30, check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("is_terminal", [False, True])
def test_sigterm_hands_the_counts_over(local, is_terminal):
    memory_id = local.call("memory_remember", content="The heron nests by the weir")["id"]
    theirs, ours = reversed(os.openpty()) if is_terminal else os.pipe()
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    with (
        subprocess.Popen([*SCRUBJAY, *arguments(local.folder)], stdin=theirs, **pipes) as server,
        os.fdopen(ours, "wb", 0) as stdin,
    ):
        os.close(theirs)
        stdin.write(line(0, "initialize", HELLO) + call(1, "memory_recall", query="heron"))
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == [0, 1]
        server.terminate()
        assert (server.communicate(timeout=30), server.returncode) == ((b"", b""), 0)
    local.run_jobs()
    assert local.call("memory_get", memory_id=memory_id)["memory"].get("recall_count") == 1
