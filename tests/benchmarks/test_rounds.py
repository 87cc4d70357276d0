import subprocess
import sys
import time

import psutil

from benchmarks.aws_meter import sequential
from benchmarks.width.rounds import Rounds
from localcloud.calls import Call
from localcloud.loopback import Response, serving

SLOW_CALLER = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

def ask(place):
    until = time.thread_time() + 0.04 * place
    while time.thread_time() < until:
        pass
    connection = HTTPConnection(sys.argv[1])
    connection.request("GET", f"/{place}")
    connection.getresponse()

for width in (1, 4, 2):
    with ThreadPoolExecutor(width) as pool:
        list(pool.map(ask, range(width)))
"""


def test_requests_that_a_slow_caller_makes_together_are_one_round_trip():
    rounds, calls = Rounds(), []

    def answer(request):
        started = time.monotonic()
        with rounds.turn():
            calls.append(Call("dynamodb", request.path, "caller", [], 0, started, time.monotonic()))
        return Response(200)

    with serving(answer) as url:
        command = [sys.executable, "-c", f"input()\n{SLOW_CALLER}", url.removeprefix("http://")]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as caller, rounds.of(psutil.Process(caller.pid)):
            caller.communicate(b"\n", timeout=60)
    assert (len(calls), len(sequential(calls))) == (7, 3)
