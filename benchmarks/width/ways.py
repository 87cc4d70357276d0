"""The ways to a server on this machine, each timed at its client."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx2
import psutil

from benchmarks.processes import cpu_seconds, peak_mb
from benchmarks.servers import DEFAULT_SETTINGS, SCRUBJAY
from localcloud.client import ToolFailed, connect
from scrubjay.assembly import assemble
from scrubjay.dispatch.dispatcher import Dispatcher
from scrubjay.dispatch.profiles import PROFILES
from scrubjay.settings import load_settings

STDIO, HTTP, REST, LAMBDA, IN_PROCESS = "stdio", "HTTP", "REST", "Lambda", "in process"
_GLANCE_SECONDS, _LONGEST_WAIT_SECONDS = 0.02, 30

Arguments = dict[str, Any]
Send = Callable[[str, Arguments], Any]
"""Gives a tool's reply, and raises if it failed."""


class Counts(NamedTuple):
    """Of one call to the Lambda handler."""

    table_trips: int
    """DynamoDB's part of the longest chain of requests that do not overlap."""
    other_trips: int
    rows_read: int
    read_units: int
    write_units: int
    modelled_wait_ms: float


class Sample(NamedTuple):
    ms: float
    counts: Counts | None = None


def summary(samples: list[Sample]) -> Sample:
    counted = [sample.counts for sample in samples if sample.counts]
    return Sample(median(sample.ms for sample in samples), counted[-1] if counted else None)


@dataclass
class Way:
    name: str
    send: Send
    process: Callable[[], psutil.Process]

    def sample(self, tool: str, arguments: Arguments, *, counted: bool, in_rounds: bool) -> tuple[Any, Sample]:
        started = time.perf_counter()
        reply = self.send(tool, arguments)
        return reply, Sample(1000 * (time.perf_counter() - started))

    def rest(self) -> None:
        """Until the jobs that one tool started no longer weigh on the next."""
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while time.monotonic() < deadline:
            before = cpu_seconds(self.process())
            time.sleep(_GLANCE_SECONDS)
            if cpu_seconds(self.process()) - before < _GLANCE_SECONDS / 10:
                return

    def peak_mb(self) -> float:
        return peak_mb(self.process())


@contextmanager
def by_stdio(data: Path, settings: Mapping[str, str]) -> Iterator[Way]:
    command = [sys.executable, "-m", "scrubjay", "serve", "--transport", "stdio", "--profile", "full"]
    with replace(SCRUBJAY, command=command, environment={**DEFAULT_SETTINGS, **settings}).running(data) as running:
        yield Way(STDIO, lambda tool, arguments: running.memory.call(tool, **arguments), lambda: running.process)


@contextmanager
def by_http(data: Path, settings: Mapping[str, str]) -> Iterator[Way]:
    with _served(data, settings) as (origin, process), connect(f"{origin}/mcp/full", "unchecked") as session:
        yield Way(HTTP, lambda tool, arguments: session.call(tool, **arguments), lambda: process)


@contextmanager
def by_rest(data: Path, settings: Mapping[str, str]) -> Iterator[Way]:
    with _served(data, settings) as (origin, process), httpx2.Client(timeout=300, trust_env=False) as http:

        def send(tool: str, arguments: Arguments) -> Any:
            response = http.post(f"{origin}/api/v1/tools/{tool}", json=arguments)
            if response.is_error:
                raise ToolFailed(response.text)
            return response.json()

        yield Way(REST, send, lambda: process)


@contextmanager
def in_process(data: Path, settings: Mapping[str, str]) -> Iterator[Way]:
    """For the tools that no transport serves."""
    dispatcher = Dispatcher(assemble(load_settings(Path(DEFAULT_SETTINGS["SCRUBJAY_CONFIG_FILE"]), data_dir=data)))

    def send(tool: str, arguments: Arguments) -> Any:
        profile = PROFILES["pipeline" if tool in PROFILES["pipeline"].tools else "full"]
        if (reply := dispatcher.call(dispatcher.admit(profile), tool, arguments)).failure:
            raise ToolFailed(reply.data)
        return reply.data

    yield Way(IN_PROCESS, send, psutil.Process)


@contextmanager
def _served(data: Path, settings: Mapping[str, str]) -> Iterator[tuple[str, psutil.Process]]:
    command, log = [sys.executable, "-m", "scrubjay", "serve", "--port", "0"], data.with_suffix(".log")
    environment = {**DEFAULT_SETTINGS, **settings, "SCRUBJAY_DATA_DIR": str(data)}
    with log.open("w") as errors, subprocess.Popen(command, env=environment, stderr=errors) as server:
        try:
            while not (found := re.search(r"serving (\S+)/mcp", log.read_text())):
                if server.poll() is not None:
                    raise RuntimeError(f"The server did not start: {log.read_text()}")
                time.sleep(0.05)
            yield found[1], psutil.Process(server.pid)
        finally:
            server.terminate()
