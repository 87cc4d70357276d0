"""AWS clients whose waits fit a request, and the one translation of their failures."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError
from botocore.exceptions import ConnectionError as NoConnection

from scrubjay.errors import ScrubjayError
from scrubjay.together import MAX_AT_ONCE

T = TypeVar("T")

# Four attempts that all hang take 20 s, and four that are throttled 7 s, of the gateway's 30.
_DEFAULTS = Config(
    connect_timeout=1,
    read_timeout=4,
    retries={"mode": "standard", "total_max_attempts": 4},
    max_pool_connections=2 * MAX_AT_ONCE,  # uses of `together` nest
    tcp_keepalive=True,
    parameter_validation=False,  # the services do it anyway, and it visits every float of a vector
)
_BY_SERVICE = {
    # By default a signed URL names the global host, which redirects for a new bucket and refuses newer regions.
    "s3": Config(signature_version="s3v4", s3={"addressing_style": "virtual"}),
    # A put of 500 vectors is slower than any other call here.
    "s3vectors": Config(read_timeout=8, retries={"mode": "standard", "total_max_attempts": 3}),
    # An invocation is bounded by the function's own timeout. Its failure is a 200, which is not retried.
    "lambda": Config(read_timeout=900, retries={"mode": "standard", "total_max_attempts": 3}),
}
_IN_DOUBT = "ScrubjayInDoubt"

_lock = threading.Lock()
_clients: dict[str, Any] = {}
_sessions: list[botocore.session.Session] = []


def client(service: str) -> Any:
    with _lock:  # clients are thread-safe; making them is not
        if service not in _clients:
            if not _sessions:
                _sessions.append(botocore.session.get_session())
            made = _sessions[0].create_client(service, config=_DEFAULTS.merge(_BY_SERVICE.get(service, Config())))
            made.meta.events.register("response-received", _note_doubt)
            for operation in ("BatchGetItem", "Query", "Scan"):
                made.meta.events.register(f"before-parse.dynamodb.{operation}", _take_json_as_it_is)
            _clients[service] = made
        return _clients[service]


def forget_clients() -> None:
    """For when the endpoint or the credentials in the environment have changed."""
    with _lock:
        for made in _clients.values():
            made.close()
        _clients.clear()
        _sessions.clear()


def _take_json_as_it_is(response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: object) -> None:
    """botocore's parser tries ten types on each attribute of each item. Without it, binaries stay in base64."""
    if response_dict["status_code"] == 200:
        customized_response_dict.update(json.loads(response_dict["body"]))
        response_dict["body"] = b"{}"


def _note_doubt(
    context: dict[str, Any], response_dict: dict[str, Any] | None, parsed_response: dict[str, Any], **_: object
) -> None:
    if response_dict is None or response_dict["status_code"] >= 500:
        context[_IN_DOUBT] = True
    elif _IN_DOUBT in context:
        parsed_response[_IN_DOUBT] = True


def in_doubt(error: ClientError) -> bool:
    """Whether an earlier attempt at this call ended in a way that may have applied it."""
    return _IN_DOUBT in error.response


def code_of(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def is_outage(error: BaseException | None) -> bool:
    """As opposed to a refusal."""
    if not isinstance(error, ClientError):
        return isinstance(error, NoConnection | HTTPClientError)
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    return status >= 500 or status == 429 or code_of(error) == "ThrottlingException"


def unavailable(service: str, cause: str) -> ScrubjayError:
    return ScrubjayError(
        "unavailable", f"{service} did not complete the request ({cause}). Try again; if it lasts, tell the operator."
    )


@contextmanager
def reaching(service: str) -> Iterator[None]:
    """Names only the kind of failure: AWS's own messages can quote keys and values."""
    try:
        yield
    except ClientError as error:
        raise unavailable(service, code_of(error)) from error
    except BotoCoreError as error:
        raise unavailable(service, type(error).__name__) from error
