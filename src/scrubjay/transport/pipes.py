"""Standard input and output on the event loop. The SDK's own streams cross to a thread and back three times a call."""

import asyncio
import os
import signal
import stat
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from typing import Any

import anyio
from anyio.abc import ObjectStream
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp_types import JSONRPCError, JSONRPCRequest, JSONRPCResponse


def serve(server: Server[Any], shut_down: Callable[[], object] | None = None) -> None:
    """Until the input has ended and is answered. Raises a bare `BrokenPipeError` if the client has stopped reading."""

    async def run() -> None:
        if shut_down and os.name == "posix":
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, _terminate, shut_down)
        wire: Any
        async with _claimed() if _are_pipes() else nullcontext() as wire, stdio_server(wire, wire) as (reader, writer):
            messages = _Answering(reader, writer)
            await server.run(messages, messages, server.create_initialization_options())

    try:
        anyio.run(run)
    except* BrokenPipeError:
        raise BrokenPipeError from None


def _terminate(shut_down: Callable[[], object]) -> None:
    """An ordinary exit would wait for every thread, and one may be reading a terminal or downloading the model."""
    try:
        shut_down()
    finally:
        os._exit(0)


class _Answering(ObjectStream[Any]):
    """Holds the end of the input back until every request is settled, since the SDK then cancels those that are not."""

    def __init__(self, reader: Any, writer: Any) -> None:
        self._reader, self._writer = reader, writer
        self._open_requests, self._settled = 0, asyncio.Event()
        self._metadata = ServerMessageMetadata(on_request_unanswered=self._settle)

    async def receive(self) -> Any:
        try:
            item = await self._reader.receive()
        except anyio.EndOfStream:
            while self._open_requests:
                self._settled.clear()
                await self._settled.wait()
            raise
        if isinstance(item, SessionMessage) and isinstance(item.message, JSONRPCRequest):
            self._open_requests += 1
            item.metadata = self._metadata
        return item

    async def send(self, item: SessionMessage) -> None:
        try:
            await self._writer.send(item)
        finally:
            if isinstance(item.message, JSONRPCResponse | JSONRPCError):
                await self._settle()

    async def send_eof(self) -> None:
        await self._writer.aclose()

    async def aclose(self) -> None:
        await self._reader.aclose()
        await self._writer.aclose()

    async def _settle(self) -> None:
        self._open_requests -= 1
        self._settled.set()


def _are_pipes() -> bool:
    """An event loop cannot wait on a file, nor on anything of Windows's, and must not make a terminal non-blocking."""
    modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
    return os.name == "posix" and all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes)


class _Pipes:
    """As much of an `anyio.AsyncFile` as the SDK uses."""

    def __init__(self, reader: asyncio.StreamReader, output: int) -> None:
        self._reader, self._output = reader, output

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._reader:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        rest = memoryview(text.encode())
        while rest:
            try:
                rest = rest[os.write(self._output, rest) :]
            except BlockingIOError:
                await anyio.wait_writable(self._output)

    async def flush(self) -> None:
        """Nothing is held back."""


@asynccontextmanager
async def _claimed() -> AsyncIterator[_Pipes]:
    """From here on descriptor 0 is empty and 1 goes to stderr, so that no library or child can touch the wire."""
    with open(os.dup(0), "rb", 0) as wire_in, open(os.dup(1), "wb", 0) as wire_out, open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        os.set_blocking(wire_out.fileno(), False)
        reader, loop = asyncio.StreamReader(limit=sys.maxsize), asyncio.get_running_loop()
        transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), wire_in)
        try:
            yield _Pipes(reader, wire_out.fileno())
        finally:
            transport.close()
            os.set_blocking(wire_out.fileno(), True)  # The mode is the pipe's, and a script may write to it next.
