"""MCP over standard input and output."""

from collections.abc import Callable

from mcp_types import CallToolRequestParams

from scrubjay.dispatch.dispatcher import Dispatcher
from scrubjay.dispatch.profiles import Profile
from scrubjay.transport import pipes
from scrubjay.transport.mcp_server import mcp_server

_BRIEF_CHARACTERS = 4000


def _is_brief(call: CallToolRequestParams) -> bool:
    """These take a millisecond or two, and handing them to a thread and back would add a quarter."""
    arguments = call.arguments or {}
    text = arguments.get("query") or arguments.get("content")
    return call.name in ("memory_recall", "memory_remember") and isinstance(text, str) and len(text) < _BRIEF_CHARACTERS


def serve_stdio(dispatcher: Dispatcher, profile: Profile, space: str | None, shut_down: Callable[[], object]) -> None:
    """`shut_down` runs on SIGTERM, which then ends the process."""
    settings = dispatcher.services.settings
    is_all_local = not (settings.on_aws or settings.embedder)
    server = mcp_server(
        dispatcher,
        profile,
        lambda _: dispatcher.admit(profile, settings.api_key, connection_space=space, shares_disk=True),
        is_brief=lambda call: is_all_local and _is_brief(call),
    )
    pipes.serve(server, shut_down)
