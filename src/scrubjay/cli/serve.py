"""`scrubjay serve`."""

import argparse
import ipaddress
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from scrubjay.cli.options import Commands, add_storage_options, served_profile, settings_from
from scrubjay.errors import ScrubjayError

if TYPE_CHECKING:
    from scrubjay.dispatch.dispatcher import Dispatcher
    from scrubjay.dispatch.profiles import Profile
    from scrubjay.settings import Settings


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="serve MCP over HTTP, stdio or SSE")
    parser.add_argument("--transport", choices=["http", "stdio", "sse"], default="http")
    parser.add_argument("--host", help="default: 127.0.0.1")
    parser.add_argument("--port", type=int, help="default: 8765")
    parser.add_argument("--profile", default="default", metavar="NAME", help="the tools of stdio, of SSE, or of /mcp")
    parser.add_argument("--space", help="the connection's default space, over stdio or SSE")
    parser.add_argument("-s", "--session-id", metavar="CORPUS", help="the default corpus")
    parser.add_argument("--tools", choices=["safe", "all"], help="`all` adds the tools that destroy in bulk")
    parser.add_argument("--auth", action="store_const", const=True, help="require a key or a token")
    parser.add_argument(
        "--behind-proxy-auth",
        action="store_const",
        const=True,
        help="state that something else keeps strangers out, to bind beyond loopback without --auth",
    )
    parser.add_argument(
        "--enable-docs-api", action="store_const", const=True, help="let /docs call tools; loopback only"
    )
    add_storage_options(parser)
    parser.set_defaults(run=serve)


def serve(options: argparse.Namespace) -> None:
    from scrubjay import starting

    with ExitStack() as on_exit:
        with starting.quickly():
            listen = _prepare(options, on_exit)
        listen()


def _prepare(options: argparse.Namespace, on_exit: ExitStack) -> Callable[[], None]:
    flags = {
        name: getattr(options, name)
        for name in ("host", "port", "session_id", "tools", "auth", "behind_proxy_auth", "enable_docs_api")
    }
    settings = settings_from(options, **flags)
    _check(options, settings)

    from scrubjay.assembly import running
    from scrubjay.dispatch.dispatcher import Dispatcher
    from scrubjay.starting import import_mcp

    profile = served_profile(options.profile)
    dispatcher = Dispatcher(on_exit.enter_context(running(settings)))
    if space := options.space or settings.fallback_space:
        threading.Thread(target=dispatcher.services.searcher.warm, args=[space], daemon=True).start()
    import_mcp()
    if options.transport != "stdio":
        return _http_server(dispatcher, profile, options)
    from scrubjay.transport.stdio import serve_stdio

    return partial(serve_stdio, dispatcher, profile, options.space, on_exit.close)


def _check(options: argparse.Namespace, settings: "Settings") -> None:
    from scrubjay.store.keys import valid_space

    if options.space is not None:
        valid_space(options.space)
    problem = _stdio_problem(options, settings) if options.transport == "stdio" else _http_problem(options, settings)
    if problem:
        raise ScrubjayError("invalid_argument", problem)


def _stdio_problem(options: argparse.Namespace, settings: "Settings") -> str | None:
    if (options.host, options.port, options.enable_docs_api) != (None, None, None):
        return "--host, --port and --enable-docs-api do not apply to stdio."
    if settings.auth and not settings.api_key:
        return "With --auth over stdio, put the key in SCRUBJAY_API_KEY."
    return None


def _http_problem(options: argparse.Namespace, settings: "Settings") -> str | None:
    if options.space and options.transport == "http":
        return "--space applies to stdio and SSE. Over HTTP, set SCRUBJAY_DEFAULT_SPACE."
    if settings.issuers and not settings.auth:
        return "Issuers are set, but tokens are checked only with --auth."
    if _is_loopback(settings.host):
        return None
    if settings.enable_docs_api:
        return "--enable-docs-api works only with a loopback --host."
    if not (settings.auth or settings.behind_proxy_auth):
        return (
            f"Anyone who can reach {settings.host or 'this machine'} could read every memory. "
            "Add --auth, or --behind-proxy-auth if something else keeps strangers out."
        )
    return None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _http_server(dispatcher: "Dispatcher", at_root: "Profile", options: argparse.Namespace) -> Callable[[], None]:
    import uvicorn

    from scrubjay.dispatch.profiles import SERVED
    from scrubjay.transport.http import http_app
    from scrubjay.transport.sse import SseEndpoint

    settings = dispatcher.services.settings
    endpoints = {str(profile.path): profile for profile in SERVED.values()} | {"/mcp": at_root}
    only_sse = options.transport == "sse"
    sse = SseEndpoint(dispatcher, at_root, "/sse" if only_sse else "/mcp/sse", options.space)
    app = http_app(dispatcher, () if only_sse else endpoints.items(), more_routes=sse.routes)
    is_ipv6 = ":" in settings.host
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except OSError as error:
        message = f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Choose another --port."
        raise ScrubjayError("unavailable", message) from error
    # Without this, each reply on a kept connection waits 40 ms for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    host = f"[{settings.host}]" if is_ipv6 else settings.host
    origin = settings.public_url or f"http://{host}:{listener.getsockname()[1]}"
    print(_greeting(settings, origin, options.transport), file=sys.stderr, flush=True)
    config = uvicorn.Config(app, log_level="warning", access_log=False, lifespan="off", timeout_graceful_shutdown=5)
    # uvicorn raises the signal again once it has stopped. By default that would skip the services' own shutdown.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    return partial(uvicorn.Server(config).run, [listener])


def _greeting(settings: "Settings", origin: str, transport: str) -> str:
    url = f"{origin}/{'sse' if transport == 'sse' else 'mcp'}"
    header = ' --header "Authorization: Bearer KEY"' if settings.auth else ""
    lines = [
        f"scrubjay is serving {url}",
        f"  Console:        {origin}/",
        f"  Data:           {settings.data_table if settings.on_aws else settings.data_dir}",
        f"  Claude Code:    claude mcp add --transport {transport} scrubjay {url}{header}",
        f'  Other clients:  {{"mcpServers": {{"scrubjay": {{"type": "{transport}", "url": "{url}"}}}}}}',
    ]
    if settings.auth:
        lines.append("  A KEY:          scrubjay keys create --space default --subject NAME --role admin")
    return "\n".join(lines)
