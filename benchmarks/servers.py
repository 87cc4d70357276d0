"""Starts a memory server over stdio, behind the SDK's client."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import psutil
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks.blocking import connected
from benchmarks.memories import Call, McpMemoryService, Memory, Scrubjay, ScrubjayOnText
from benchmarks.processes import peak_mb
from localcloud.client import ToolFailed

_REPLY_SECONDS = 120
_QUIET_SECONDS = 12

DEFAULT_SETTINGS = {"SCRUBJAY_CONFIG_FILE": os.devnull} | {
    name: os.environ[name] for name in ("HOME", "XDG_CACHE_HOME") if name in os.environ
}
"""The environment of a scrubjay that finds the downloaded model and none of the developer's settings."""

_PEER_AT_ITS_BEST_AND_OFFLINE = {
    "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
    "MCP_MEMORY_USE_ONNX": "1",
    "MCP_HYBRID_FUSION_METHOD": "rrf",
    "MCP_HTTP_ENABLED": "false",
    "MCP_MDNS_ENABLED": "false",
    "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
    "HF_HUB_OFFLINE": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


@dataclass(frozen=True)
class Running:
    memory: Memory
    process: psutil.Process

    def wait_until_idle(self) -> None:
        """scrubjay writes its snapshot some seconds after a write, and that belongs in its peak."""
        while self.process.cpu_percent(_QUIET_SECONDS) > 1:
            pass

    def peak_mb(self) -> float:
        return sum(map(peak_mb, [self.process, *self.process.children(recursive=True)]))


@dataclass(frozen=True)
class Server:
    name: str
    command: list[str]
    environment: dict[str, str]
    folder_variable: str
    memory: Callable[[Call], Memory]
    bulk_arguments: list[str] = field(default_factory=list)
    bulk_environment: dict[str, str] = field(default_factory=dict)

    def for_bulk(self) -> Self:
        """As someone would start it to store many memories at once."""
        command, environment = [*self.command, *self.bulk_arguments], self.environment | self.bulk_environment
        return replace(self, command=command, environment=environment)

    @contextmanager
    def running(self, folder: Path) -> Iterator[Running]:
        """The SDK does not pass PYTHONDONTWRITEBYTECODE on, so a server's first run compiles what it imports."""
        folder.mkdir(exist_ok=True)
        environment = {**self.environment, self.folder_variable: str(folder)}
        parameters = StdioServerParameters(command=self.command[0], args=self.command[1:], env=environment, cwd=folder)
        others = set(psutil.Process().children())
        with folder.with_suffix(".log").open("a") as log:
            # Every server speaks the older revision, so all pay for the same handshake.
            client = Client(stdio_client(parameters, log), mode="legacy", read_timeout_seconds=_REPLY_SECONDS)

            def call(tool: str, **arguments: object) -> Any:
                result = call_tool(tool, arguments)
                if result.is_error:
                    raise ToolFailed(result.content)
                return result.structured_content or "".join(part.text for part in result.content if part.type == "text")

            try:
                with connected(client) as call_tool:
                    [process] = set(psutil.Process().children()) - others
                    yield Running(self.memory(call), process)
            except Exception as error:
                error.add_note(f"{self.name} logged: {Path(log.name).read_text(errors='replace')[-2000:]}")
                raise


def _scrubjay(name: str, memory: type[Scrubjay], **settings: str) -> Server:
    command = [sys.executable, "-m", "scrubjay", "serve", "--transport", "stdio"]
    return Server(name, command, DEFAULT_SETTINGS | settings, "SCRUBJAY_DATA_DIR", memory, ["--profile", "memory"])


SCRUBJAY = _scrubjay("scrubjay", Scrubjay)
SCRUBJAY_ON_TEXT = _scrubjay("scrubjay, text alone", ScrubjayOnText)
BEST = _scrubjay("scrubjay, best", Scrubjay, SCRUBJAY_RANKING="best")
BEST_ON_TEXT = _scrubjay("scrubjay, best, text alone", ScrubjayOnText, SCRUBJAY_RANKING="best")


def peer(command: str) -> Server:
    return Server(
        "mcp-memory-service",
        shlex.split(command),
        _PEER_AT_ITS_BEST_AND_OFFLINE,
        "MCP_MEMORY_BASE_DIR",
        McpMemoryService,
        bulk_environment={"MCP_SEMANTIC_DEDUP_ENABLED": "false"},
    )
