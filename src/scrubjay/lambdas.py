"""Builds the Lambda handlers. There is no way to build one that serves without credentials."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from scrubjay import starting

if TYPE_CHECKING:
    from scrubjay.services.container import Services

Handler = Callable[[dict[str, Any], Any], dict[str, Any]]

_MEMORY_FUNCTIONS = ("memory", "gateway")
_EMBEDDING_FUNCTIONS = (*_MEMORY_FUNCTIONS, "documents")
_METRICS_NAMESPACE = "scrubjay"


def api_handler(function: str) -> Handler:
    """For one group's function, or for `gateway`, which serves every endpoint."""
    with starting.quickly():
        services = _services(function)
        starting.import_mcp()

        from mangum import Mangum

        from scrubjay.dispatch.dispatcher import Dispatcher
        from scrubjay.dispatch.profiles import SERVED
        from scrubjay.transport.http import http_app
        from scrubjay.transport.offload import in_place

        endpoints = [(str(profile.path), profile) for name, profile in SERVED.items() if function in ("gateway", name)]
        app = http_app(Dispatcher(services), endpoints, rest=function in ("gateway", "admin"), offload=in_place)
        return _logged(Mangum(app, lifespan="off"))


def worker_handler() -> Handler:
    with starting.quickly():
        from scrubjay.transport import sqs_worker

        services = _services("worker")

    def handle(event: dict[str, Any], context: Any) -> dict[str, Any]:
        services.gate.switches()  # Raises while the data is newer or being restored. The queue brings the event again.
        return sqs_worker.handle(services, event, lambda: context.get_remaining_time_in_millis() / 1000)

    return _logged(handle)


def _services(function: str) -> "Services":
    from scrubjay.assembly import aws_ports, embedder_for, warm
    from scrubjay.services.container import Services
    from scrubjay.settings import load_settings

    settings = load_settings(auth=True)
    embedder = embedder_for(settings)
    if function in _EMBEDDING_FUNCTIONS:
        # Lambda freezes threads between calls, and a SnapStart snapshot should hold the models.
        for loading in warm(embedder) if function in _MEMORY_FUNCTIONS else [embedder.start()]:
            loading.join()
    return Services(settings, aws_ports(settings, embedder, _count_failure))


def _count_failure() -> None:
    """A failed tool is still HTTP 200, so Lambda's own metrics do not show it."""
    from aws_lambda_powertools.metrics import MetricUnit, single_metric

    with single_metric(name="Failures", unit=MetricUnit.Count, value=1, namespace=_METRICS_NAMESPACE):
        pass


def _logged(handler: Handler) -> Handler:
    """JSON logs with the request's id. The event is never logged: it holds content and credentials."""
    from aws_lambda_powertools import Logger
    from aws_lambda_powertools.logging.utils import copy_config_to_registered_loggers

    from scrubjay.logs import quieten_libraries

    logger = Logger()
    own = logging.getLogger("scrubjay")
    copy_config_to_registered_loggers(logger, include={own.name})
    quieten_libraries()
    logged: Handler = logger.inject_lambda_context(lambda event, context: handler(event, context), log_event=False)
    return logged
