"""The SDK's client for synchronous code. Its loop runs on the caller's thread, so no call waits for a second one."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mcp import Client
from mcp_types import CallToolResult


@contextmanager
def connected(client: Client) -> Iterator[Callable[[str, dict[str, Any]], CallToolResult]]:
    opened, finished = asyncio.Event(), asyncio.Event()

    async def hold_open() -> None:
        """A client must be entered and left in one task."""
        async with client:
            opened.set()
            await finished.wait()

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        run = runner.get_loop().run_until_complete
        holder = runner.get_loop().create_task(hold_open())
        holder.add_done_callback(lambda _: opened.set())
        run(opened.wait())
        if holder.done():
            holder.result()
        try:
            yield lambda tool, arguments: run(client.call_tool(tool, arguments))
        finally:
            finished.set()
            run(holder)
