"""This checkout's gateway, worker and parser functions over a store. The time is the gateway process's CPU."""

import json
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.aws_meter import longest_wait, sequential
from benchmarks.aws_prices import WAIT_SECONDS
from benchmarks.processes import cpu_seconds
from benchmarks.servers import DEFAULT_SETTINGS
from benchmarks.width.dynamodb import TablesAsDynamoDb
from benchmarks.width.filling import SPACE
from benchmarks.width.rounds import Rounds
from benchmarks.width.vectors import INDEX_ARN, ColumnIndex
from benchmarks.width.ways import LAMBDA, Arguments, Counts, Sample, Way, in_process
from localcloud.aws import LocalAws, Service, local_aws
from localcloud.calls import Call, arn
from localcloud.client import ToolFailed
from localcloud.clock import Clock
from localcloud.events import QueueSource
from localcloud.function import Function, answer_invoke
from localcloud.gateway import Route, event
from localcloud.loopback import Request, Response
from localcloud.sandbox import Definition
from scrubjay.adapters.local.data_folder import open_data_folder
from scrubjay.store.jobs import FOLLOW, standing_ticket
from scrubjay.store.state import read_state

_FUNCTIONS = Path(__file__).parents[2] / "functions"
_TIMEOUT_SECONDS = 900


@dataclass
class LambdaWay(Way):
    aws: LocalAws
    tables: TablesAsDynamoDb
    worker: Function
    queue: QueueSource
    rounds: Rounds

    def sample(self, tool: str, arguments: Arguments, *, counted: bool, in_rounds: bool) -> tuple[Any, Sample]:
        self.aws.calls.clear()
        self.tables.rows_read = 0
        before = cpu_seconds(self.process())
        with self.rounds.of(self.process()) if counted and in_rounds else nullcontext():
            reply = self.send(tool, arguments)
        spent = cpu_seconds(self.process()) - before
        return reply, Sample(1000 * spent, self._counts() if counted else None)

    def rest(self) -> None:
        """Runs the jobs that are due, and feeds the index, so that no case reads the writes of an earlier one."""
        state = read_state(table := self.tables.tables["data"], SPACE)
        if state.changes > state.followers.settled_changes:
            table.transact([standing_ticket(SPACE, FOLLOW).put()])
            self.worker.invoke(json.dumps({"sweep": True}).encode())
        self.queue.fire()

    def _counts(self) -> Counts:
        calls = self.aws.calls
        chain = [call.service for call in sequential(calls)]
        return Counts(
            table_trips=chain.count("dynamodb"),
            other_trips=len(chain) - chain.count("dynamodb"),
            rows_read=self.tables.rows_read,
            read_units=sum(call.read_units for call in calls),
            write_units=sum(call.write_units for call in calls),
            modelled_wait_ms=1000 * longest_wait(calls, WAIT_SECONDS),
        )


@contextmanager
def on_lambda(index: ColumnIndex, data: Path, settings: Mapping[str, str]) -> Iterator[LambdaWay]:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        aws, clock = cleanup.enter_context(local_aws()), Clock(str(folder / "clock"))
        tables = _load(aws, data, index)
        environment = {**DEFAULT_SETTINGS, **aws.environment, **settings} | {
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "2048",
            "SCRUBJAY_DEFAULT_SPACE": SPACE,
            "SCRUBJAY_PARSER_FUNCTION": "parser",
            "SCRUBJAY_VECTOR_INDEXES": INDEX_ARN,
        }

        def function(name: str) -> Function:
            place = Path(sys.executable), _FUNCTIONS / name, folder / f"{name}.log"
            own_arn = arn("lambda", aws.account, f"function:{name}")
            made = Function(Definition(own_arn, "app.handler", _TIMEOUT_SECONDS, environment, *place, clock))
            cleanup.callback(made.stop)
            return made

        gateway, worker, parser = map(function, ("gateway", "worker", "parser"))
        aws.services["lambda"] = partial(answer_invoke, {parser.definition.arn: parser})
        rounds = Rounds()
        aws.services |= {name: partial(_in_its_round, rounds, service) for name, service in aws.services.items()}
        queue = QueueSource(aws, worker, {"Queue": arn("sqs", aws.account, "jobs")})
        owner = cleanup.enter_context(in_process(data, {}))

        @cache
        def key_to(tenant: str) -> str:
            holder = {"tenant": tenant, "subject": f"admin-of-{tenant}", "role": "admin", "other_roles": ["operator"]}
            return str(owner.send("key_create", holder)["key"])

        def send(tool: str, arguments: Arguments) -> Any:
            return _send(gateway, key_to(arguments.get("tenant", SPACE)), tool, arguments)

        send("tenant_list", {})  # Starts the process.
        yield LambdaWay(
            LAMBDA, send, lambda: psutil.Process(gateway.sandboxes[-1].process.pid), aws, tables, worker, queue, rounds
        )


def _in_its_round(rounds: Rounds, service: Service, call: Call, request: Request) -> Response:
    with rounds.turn():
        if call.service != "lambda":
            return service(call, request)
    return service(call, request)  # The function that is invoked may make requests, which need rounds of their own.


def _load(aws: LocalAws, data: Path, index: ColumnIndex) -> TablesAsDynamoDb:
    control, table, blobs = open_data_folder(data)
    tables = TablesAsDynamoDb({"control": control, "data": table})
    aws.services |= {"dynamodb": tables.answer, "s3vectors": index.answer}
    for blob in (blob for area in ("snapshots/", "texts/") for blob in blobs.list(area)):
        aws.client("s3").put_object(Bucket=aws.environment["SCRUBJAY_BUCKET"], Key=blob.name, Body=blobs.get(blob.name))
    return tables


def _send(gateway: Function, key: str, tool: str, arguments: Arguments) -> Any:
    """The event that API Gateway makes of one MCP request."""
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    headers = {"host": "127.0.0.1", "authorization": f"Bearer {key}", "content-type": "application/json"}
    request = Request("POST", "/mcp/full", "", headers, json.dumps(message).encode())
    outcome = gateway.invoke(json.dumps(event(request, Route("ANY", request.path, gateway))).encode())
    result = None if outcome.failed else json.loads(json.loads(outcome.payload)["body"]).get("result")
    if not result or result.get("isError"):
        raise ToolFailed(outcome.payload[:2000].decode(errors="replace"))
    return result["structuredContent"]
