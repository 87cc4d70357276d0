"""The memory function's own handler on the stand-ins for AWS, compared with the local server."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import mean

import psutil

from benchmarks.contest import CALLS_A_BLOCK
from benchmarks.locomo import TOP, Conversation, Question, Ranking
from benchmarks.memories import Memory, Scrubjay
from benchmarks.processes import cpu_seconds, peak_mb
from benchmarks.servers import BEST, DEFAULT_SETTINGS, SCRUBJAY, Server
from benchmarks.timing import Samples, alternating, table
from localcloud.aws import LocalAws, local_aws
from localcloud.calls import REGION
from localcloud.client import connect
from localcloud.clock import Clock
from localcloud.events import QueueSource
from localcloud.function import Function
from localcloud.gateway import Gateway, Route
from localcloud.loopback import serving
from localcloud.sandbox import Definition

_FUNCTIONS = Path(__file__).parents[1] / "functions"
_TIMEOUT_SECONDS = 900
_PAST_EVERY_DELAY_SECONDS = 900


@dataclass
class Handlers:
    """The memory function behind a gateway, and the worker behind its queue. They run this checkout's source."""

    aws: LocalAws
    clock: Clock
    function: Function
    queue: QueueSource
    memory: Memory

    def run_jobs(self) -> None:
        self.clock.skip(_PAST_EVERY_DELAY_SECONDS)
        self.aws.moto.skip_delays(_PAST_EVERY_DELAY_SECONDS)
        self.queue.fire()

    @property
    def process(self) -> psutil.Process:
        [sandbox] = self.function.sandboxes
        return psutil.Process(sandbox.process.pid)

    def count(self, operation: str) -> int:
        return sum(call.operation == operation for call in self.aws.calls)


@contextmanager
def handlers(**settings: str) -> Iterator[Handlers]:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        aws, clock = cleanup.enter_context(local_aws()), Clock(str(folder / "clock"))
        environment = {**DEFAULT_SETTINGS, **aws.environment, **settings}

        def function(name: str) -> Function:
            arn = f"arn:aws:lambda:{REGION}:{aws.account}:function:{name}"
            python, code, log = Path(sys.executable), _FUNCTIONS / name, folder / f"{name}.log"
            made = Function(Definition(arn, "app.handler", _TIMEOUT_SECONDS, environment, python, code, log, clock))
            cleanup.callback(made.stop)
            return made

        memory = function("memory")
        queue = QueueSource(aws, function("worker"), {"Queue": f"arn:aws:sqs:{REGION}:{aws.account}:jobs"})
        url = cleanup.enter_context(serving(Gateway([Route("ANY", "/mcp/memory", memory)]).answer))
        holder = ["--space", "benchmark", "--subject", "benchmark", "--role", "memory_read_write"]
        command = [sys.executable, "-m", "scrubjay", "keys", "create", *holder]
        key = subprocess.check_output(command, env=environment, text=True, timeout=120).strip()
        session = cleanup.enter_context(connect(f"{url}/mcp/memory", key))
        yield Handlers(aws, clock, memory, queue, Scrubjay(session.call))


def _rankings(memory: Memory, conversation: Conversation) -> list[Ranking]:
    return [memory.recall(question.question) for question in conversation.questions]


def local_rankings(conversation: Conversation, server: Server = SCRUBJAY) -> list[Ranking]:
    with tempfile.TemporaryDirectory() as folder, server.for_bulk().running(Path(folder, "data")) as running:
        running.memory.load(conversation.turns)
        return _rankings(running.memory, conversation)


def rankings_by_process(conversation: Conversation) -> dict[str, list[Ranking]]:
    with handlers() as cloud:
        cloud.memory.load(conversation.turns)
        rankings = {"The process that stored the turns": _rankings(cloud.memory, conversation)}
        cloud.function.stop()
        rankings["A second process, from the table"] = _rankings(cloud.memory, conversation)
        cloud.run_jobs()
        cloud.function.stop()
        rankings["A third, from the worker's snapshot"] = _rankings(cloud.memory, conversation)
        starts = sum(invocation.cold for invocation in cloud.function.invocations)
        if starts != len(rankings) or not cloud.count("GetObject") or cloud.count("QueryVectors"):
            raise RuntimeError("The calls were not served by the three processes, from memory and with a snapshot.")
        return rankings


def remote_rankings(conversation: Conversation) -> list[Ranking]:
    with handlers(SCRUBJAY_INDEX_BUDGET_MB="0") as cloud:
        cloud.memory.load(conversation.turns)
        cloud.run_jobs()
        # Turns that the index lacks are read from the log, which would flatter the figure.
        if (held := sum(1 for _ in cloud.aws.vectors.stored())) < len(conversation.turns):
            raise RuntimeError(f"The worker fed the index only {held} of {len(conversation.turns)} turns.")
        rankings = _rankings(cloud.memory, conversation)
        if cloud.count("QueryVectors") < len(rankings):
            raise RuntimeError("Some recalls did not ask the remote index.")
        return rankings


def cost_of_best(conversation: Conversation, local: list[Ranking]) -> str:
    expected = (SCRUBJAY, local), (BEST, local_rankings(conversation, BEST))
    with handlers() as default, handlers(SCRUBJAY_RANKING="best") as best:
        takers = [(cloud, Samples(), list[Ranking]()) for cloud in (default, best)]
        for cloud, _, _ in takers:
            cloud.memory.load(conversation.turns)
        for (cloud, cpu, rankings), questions in alternating(takers, conversation.questions, CALLS_A_BLOCK):
            for question in questions:
                before = cpu_seconds(cloud.process)
                rankings.append(cloud.memory.recall(question.question))
                cpu.seconds.append(cpu_seconds(cloud.process) - before)
        rows = [
            [
                server.name,
                _agreement(server.name, rankings, locally),
                *(f"{figure:.0f}" for figure in (cpu.ms(50), cpu.ms(95), peak_mb(cloud.process))),
            ]
            for (server, locally), (cloud, cpu, rankings) in zip(expected, takers, strict=True)
        ]
    return table(["", "Same ranking", "A recall's CPU, p50 ms", "p95 ms", "Peak memory, MB"], rows)


def _agreement(process: str, rankings: list[Ranking], local: list[Ranking]) -> str:
    agreed = sum(one == other for one, other in zip(local, rankings, strict=True))
    if agreed < len(rankings):
        raise RuntimeError(f"{process} ranked only {agreed} of {len(rankings)} questions as the local server did.")
    return f"{agreed} of {len(rankings)}"


def measure(conversations: Sequence[Conversation]) -> dict[str, str]:
    local, first = [*map(local_rankings, conversations)], conversations[0]
    rows = [[name, _agreement(name, rankings, local[0])] for name, rankings in rankings_by_process(first).items()]
    questions = [question for conversation in conversations for question in conversation.questions]
    in_memory, remote = (
        mean(map(Question.recall_of, questions, chain.from_iterable(rankings)))
        for rankings in (local, map(remote_rankings, conversations))
    )
    row = [f"Evidence recall at {TOP}", f"{in_memory:.3f}", f"{remote:.3f}", f"{remote - in_memory:+.3f}"]
    return {
        "lambda": table(["Lambda handler", "Same ranking as the local server"], rows),
        "lambda-best": cost_of_best(first, local[0]),
        "remote": table(["", "In memory", "Remote path (stand-in)", "Difference"], [row]),
    }
