"""Every tool, by every transport, at three sizes.

python -m benchmarks.width LOCOMO [--work DIR]
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.charts import save
from benchmarks.locomo import load
from benchmarks.width.filling import Texts
from benchmarks.width.report import Results
from benchmarks.width.running import Effort, every_case, taking_turns
from benchmarks.width.stores import Stores
from benchmarks.width.ways import HTTP, IN_PROCESS, LAMBDA, REST, STDIO, Sample

SIZES = (1000, 10_000, 100_000)
SPACES = 1000


def measure(locomo: Path, work: Path, charts: Path) -> dict[str, str]:
    results = run(Stores(Texts.of(load(locomo)), work), SIZES, SPACES, Effort())
    save(results.chart(), charts / "width.svg")
    return {"width": results.summary(), "every-tool": results.every_tool(), "modelled-wait": results.modelled()}


def run(stores: Stores, sizes: Sequence[int], spaces: int, effort: Effort) -> Results:
    mixed, small = [stores.mixed(size) for size in sizes], stores.small_spaces(spaces)
    samples: dict[str, list[dict[str, Sample]]] = {way: [] for way in (STDIO, HTTP, REST, LAMBDA, IN_PROCESS)}
    for store in mixed:
        for way, by_size in samples.items():
            started = time.monotonic()
            by_size.append(every_case(way, store, stores.texts, effort))
            print(f"{store.folder.name} by {way}: {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)
    turns = {way: taking_turns(way, small, stores.texts, spaces) for way in (STDIO, LAMBDA)}
    return Results(sizes, samples, spaces, turns)
