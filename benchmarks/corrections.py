"""Whether a correction outranks the fact it corrects, through the MCP SDK's client. See docs/corrections.md.

The cases are model-written and model-labelled.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from benchmarks import cases, servers
from benchmarks.memories import Call
from benchmarks.timing import table
from scrubjay.assembly import embedder_for
from scrubjay.batching import batches
from scrubjay.settings import Settings

# So long ago that the ranker's liking for recent memories decides nothing.
START = datetime(2020, 1, 1, tzinfo=UTC)
OLDER_DAY, NEWER_DAY, DAYS = 100, 200, 300
IMPORTED_AT_ONCE = 200
OUTCOMES = ("First", "Behind its rival", "Behind another memory", "Not in the top ten")


class Case(BaseModel):
    part: str
    older: str
    newer: str
    query: str
    first: Literal["older", "newer"]


class Other(BaseModel):
    content: str


def store(call: Call, tenant: str, chosen: list[Case]) -> None:
    dated = [(other.content, place % DAYS) for place, other in enumerate(cases.load("other_memories", Other))]
    dated += [fact for case in chosen for fact in ((case.older, OLDER_DAY), (case.newer, NEWER_DAY))]
    items = [{"content": text, "occurred_at": (START + timedelta(day)).isoformat()} for text, day in dated]
    for some in batches(items, IMPORTED_AT_ONCE):
        reply = call("memory_import", tenant=tenant, items=some)
        if failed := reply.get("errors") or reply.get("degraded_stages"):
            raise RuntimeError(f"An incomplete import would skew the figures: {failed}")


def outcomes(call: Call, tenant: str, chosen: list[Case], show_misses: bool) -> Iterator[str]:
    for case in chosen:
        hits = {hit["content"]: hit for hit in call("memory_recall", tenant=tenant, query=case.query)["results"]}
        ranking = list(hits)
        wanted, rival = (case.newer, case.older) if case.first == "newer" else (case.older, case.newer)
        if wanted not in hits:
            outcome = "Not in the top ten"
        else:
            outcome = {wanted: "First", rival: "Behind its rival"}.get(ranking[0], "Behind another memory")
        yield outcome
        if wanted in hits and rival in hits and hits[rival]["id"] in hits[wanted].get("may_conflict_with", ()):
            yield "Marked"
        if show_misses and outcome != "First":
            print(f"{outcome}: {case.query!r} wants {wanted!r} and got {ranking[:3]}")


def main() -> None:
    options = cases.options("corrections", __doc__)
    embedder_for(Settings()).start().join()  # Downloads the model, if need be, before the server needs it.
    everything, rows, columns = cases.load("corrections", Case), [], (*OUTCOMES, "Marked")
    with tempfile.TemporaryDirectory() as folder, servers.SCRUBJAY.for_bulk().running(Path(folder, "data")) as running:
        call = running.memory.call
        for first, name in (("newer", "corrections"), ("older", "counter-cases")):
            group = [case for case in everything if case.first == first]
            for part in options.parts:
                tenant = f"{name}-{part}"
                # The halves share a store. The later cases were written apart from them, and contradict some.
                store(call, tenant, [case for case in group if (case.part == "later") == (part == "later")])
                chosen = [case for case in group if case.part == part]
                counts = Counter(outcomes(call, tenant, chosen, options.misses))
                rows.append([name, part, str(len(chosen)), *(str(counts[column]) for column in columns)])
    print(table(["Set", "Part", "Cases", *columns], rows))


if __name__ == "__main__":
    main()
