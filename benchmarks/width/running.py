"""Runs the cases against a store, one server at a time."""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.width import ways
from benchmarks.width.cases import CASES, SPECIAL, Case, Scene, ways_to
from benchmarks.width.filling import MEMORIES_OF_A_USER, SPACE, Texts
from benchmarks.width.on_lambda import on_lambda
from benchmarks.width.stores import Store
from benchmarks.width.ways import HTTP, IN_PROCESS, LAMBDA, REST, STDIO, Sample, Way, summary
from localcloud.loopback import Request, Response, serving
from scrubjay.tools.catalogue import TOOLS
from scrubjay.tools.table import Effect

_STAGES_OF_A_LANGUAGE_MODEL = {"summary", "infer", "query_synthesis"}
_COUNTED_IN_TURN = 3
_ERASING = """reindex_document rebuild_collection memory_delete delete_document delete_entity clear_session
bulk_delete_session erase_user tenant_delete"""
"""Their jobs rewrite the SQLite file some seconds later, which would slow whichever case came next."""
_ONCE = {"tenant_export"}
"""It takes seconds, in thousands of requests that are nearly all made one after another."""


@dataclass(frozen=True)
class Effort:
    reads: int = 9
    writes: int = 3
    seconds: float = 0.3
    """A case that has taken this long gets no further sample."""
    in_rounds: bool = True
    """Without it a counted call is quicker, and requests that it makes together may count as several round trips."""


class Turns(NamedTuple):
    """Recalls from many small spaces, one each, twice over."""

    first: Sample
    again: Sample
    peak_mb: float


@contextmanager
def staged(way: str, store: Store, texts: Texts) -> Iterator[tuple[Way, Scene]]:
    """A server on a copy of the store, and files for it to fetch."""
    openers: dict[str, Callable[[Path, Mapping[str, str]], AbstractContextManager[Way]]] = {
        STDIO: ways.by_stdio,
        HTTP: ways.by_http,
        REST: ways.by_rest,
        IN_PROCESS: ways.in_process,
        LAMBDA: lambda data, settings: on_lambda(store.remote_index(), data, settings),
    }
    with store.copied() as data, tempfile.TemporaryDirectory() as files, serving(partial(_file, Path(files))) as url:
        settings = {
            "SCRUBJAY_TOOLS": "all",
            "SCRUBJAY_DOCUMENT_FOLDERS": files,
            "SCRUBJAY_AZURE_ENDPOINT": url,
            "SCRUBJAY_FETCH_BUCKETS": json.dumps({SPACE: ["az://files"]}),
        }
        with openers[way](data, settings) as opened:
            yield opened, Scene(opened.send, texts, Path(files))


def every_case(way: str, store: Store, texts: Texts, effort: Effort) -> dict[str, Sample]:
    """Reads come first, and what erases comes last."""
    cases = {tool: (tool, CASES[tool]) for tool in TOOLS} | SPECIAL
    results = {}
    with staged(way, store, texts) as (opened, scene):
        for name, (tool, case) in sorted(cases.items(), key=lambda one: _turn_of(*one[1])):
            if way in ways_to(tool):
                started = time.monotonic()
                results[name] = timed(opened, scene, tool, case, effort)
                opened.rest()
                if (spent := time.monotonic() - started) > 3:
                    print(f"  {name} by {way} took {spent:.0f} s of the run", file=sys.stderr, flush=True)
    return results


def _turn_of(tool: str, _: Case) -> tuple[bool, bool]:
    return tool in _ERASING.split(), TOOLS[tool].effect is not Effect.READS


def timed(way: Way, scene: Scene, tool: str, case: Case, effort: Effort) -> Sample:
    """The median. The first call only warms up."""
    wanted = 1 if tool in _ONCE else 1 + (effort.reads if TOOLS[tool].effect is Effect.READS else effort.writes)
    samples, replies, deadline = list[Sample](), list[Any](), float("inf")
    scene.asked, in_rounds = count(), effort.in_rounds and tool not in _ONCE
    try:
        while len(samples) < wanted and time.monotonic() < deadline:
            counted = len(samples) == min(1, wanted - 1)
            reply, sample = way.sample(tool, case(scene), counted=counted, in_rounds=in_rounds)
            samples.append(sample)
            replies.append(reply)
            if len(samples) == 2:
                deadline = time.monotonic() + effort.seconds
        check(replies)
    except Exception as error:
        error.add_note(f"In the case of {tool}, by {way.name}.")
        raise
    return summary(samples[1:] or samples)


def check(replies: list[Any]) -> None:
    """Calls that left work undone, or mostly found nothing, would flatter the figures."""
    empty = []
    for reply in replies:
        data = reply["data"] if "ok" in reply else reply
        parts = [data, *(part for part in data.values() if isinstance(part, dict)), *data.get("items", [])]
        is_degraded = set(data.get("degraded_stages", [])) - _STAGES_OF_A_LANGUAGE_MODEL
        has_failed = any(part.get("error") or part.get("errors") or part.get("status") == "failed" for part in parts)
        if any(data.get(name) == [] for name in ("results", "items", "citations", "chunks", "source_ids")):
            empty.append(reply)
        if is_degraded or has_failed or data.get("success") is False or 2 * len(empty) > len(replies):
            raise RuntimeError(f"The call did not do its work: {str(reply)[:500]}")


def taking_turns(way: str, store: Store, texts: Texts, spaces: int) -> Turns:
    """Each asks for the words of one of its own memories."""
    queries = [{"tenant": f"space-{n}", "query": texts.turn(n * MEMORIES_OF_A_USER).content} for n in range(spaces)]
    with staged(way, store, texts) as (opened, _):
        rounds = []
        for _round in range(2):
            calls = [
                opened.sample("memory_recall", one, counted=n < _COUNTED_IN_TURN, in_rounds=True)
                for n, one in enumerate(queries)
            ]
            check([reply for reply, _ in calls])
            rounds.append(summary([sample for _, sample in calls]))
        return Turns(rounds[0], rounds[1], opened.peak_mb())


def _file(folder: Path, request: Request) -> Response:
    return Response(200, (folder / request.path[1:]).read_bytes(), {"content-type": "text/plain"})
