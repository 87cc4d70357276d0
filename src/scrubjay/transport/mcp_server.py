"""The SDK's low-level server over the dispatcher."""

from collections.abc import Callable
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from scrubjay import __version__
from scrubjay.dispatch.dispatcher import Dispatcher, Reply, UnknownTool, Visit
from scrubjay.dispatch.instructions import instructions_for
from scrubjay.dispatch.listing import definition
from scrubjay.dispatch.profiles import Profile
from scrubjay.errors import ScrubjayError
from scrubjay.ports.table import Data
from scrubjay.transport.offload import Offload, in_place, on_a_thread

Context = ServerRequestContext[Any, Any]


def mcp_server(
    dispatcher: Dispatcher,
    profile: Profile,
    visit_of: Callable[[Context], Visit],
    offload: Offload = on_a_thread,
    is_brief: Callable[[types.CallToolRequestParams], bool] = lambda _: False,
) -> Server[Any]:
    """`visit_of` may block: it runs with the synchronous core, which is off the event loop unless a call is brief."""
    # Until a tool has answered once, it may have to wait for the model's download or for the index.
    warm: set[str] = set()

    def list_now(context: Context) -> list[Data]:
        return [definition(tool) for tool in dispatcher.tools(visit_of(context))]

    def call_now(context: Context, params: types.CallToolRequestParams) -> Reply:
        try:
            return dispatcher.call(visit_of(context), params.name, params.arguments or {})
        except ScrubjayError as error:
            return dispatcher.failure("Admission", error)

    async def list_tools(context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        try:
            tools = await offload(lambda: list_now(context))
        except ScrubjayError as error:
            raise MCPError(types.INTERNAL_ERROR, error.message) from None
        # The SDK's defaults are what a list that depends on the caller needs: private, and never fresh.
        return types.ListToolsResult(tools=[*map(types.Tool.model_validate, tools)])

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> Data:
        run = in_place if params.name in warm and is_brief(params) else offload
        try:
            reply = await run(lambda: call_now(context, params))
        except UnknownTool:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name[:64]!r}") from None
        if not reply.failure:
            warm.add(params.name)
        # In its wire form, which saves the SDK a pass over the data.
        content = [{"type": "text", "text": reply.text}]
        return {
            "resultType": "complete",
            "content": content,
            "structuredContent": reply.data,
            "isError": bool(reply.failure),
        }

    instructions = instructions_for(profile.tools)
    has_memory = any(tool.group == "memory" for tool in profile.tools.values())
    prompts = [types.Prompt(name=profile.prompt, description="Use memory without being asked.")] if has_memory else []

    async def list_prompts(_: Context, __: types.PaginatedRequestParams | None) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=prompts)

    async def get_prompt(_: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if all(prompt.name != params.name for prompt in prompts):
            raise MCPError(types.INVALID_PARAMS, f"Unknown prompt: {params.name[:64]!r}")
        message = types.PromptMessage(role="user", content=types.TextContent(text=instructions))
        return types.GetPromptResult(messages=[message])

    server: Server[Any] = Server(
        "scrubjay",
        version=__version__,
        instructions=instructions,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_tools=list_tools,
        # No argument is mirrored in a header, so the SDK need not list the tools on every call to find out.
        get_tool_input_schema=lambda _: None,
    )
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    server.middleware.clear()  # The SDK's tracing: no telemetry.
    return server
