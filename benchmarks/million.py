"""A space of a million memories through the Lambda handler and the remote path, beside a small one.

python -m benchmarks.million LOCOMO [--work DIR]
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.charts import save
from benchmarks.locomo import load
from benchmarks.timing import table
from benchmarks.width import filling
from benchmarks.width.cases import CASES, SPECIAL, Case, Scene
from benchmarks.width.command import main
from benchmarks.width.filling import SPACE, Texts
from benchmarks.width.on_lambda import on_lambda
from benchmarks.width.report import figure
from benchmarks.width.running import Effort, timed
from benchmarks.width.stores import Store, Stores
from benchmarks.width.ways import Sample, Way, in_process
from scrubjay.services.actor import Actor
from scrubjay.services.container import Services
from scrubjay.services.memory.model import Draft

SIZES = (10_000, 1_000_000)
PLANTED = {
    "The spare key to the boathouse is under the green flowerpot.": "How can I get into the boathouse if it's locked?",
    "Invoice 88213 was paid twice, and the refund is still open.": "Which bill did we pay two times?",
    "Marguerite is allergic to shellfish.": "What food must Marguerite avoid?",
    "The staging database is restored from backup every Thursday night.": "When is the test DB reset?",
    "ERR_CONN_4012 means that the proxy dropped an idle socket.": "ERR_CONN_4012",
    "Our landlord raises the rent by three percent each April.": "How much more will the flat cost next year?",
    "The kiln has to cool for eighteen hours before it is opened.": "How long must we wait after firing?",
    "Tobias takes the 6:40 ferry to Hydra on Fridays.": "Which boat does Tobias catch?",
    "The beehives were treated for varroa mites in late August.": "When did the bees get their parasite treatment?",
    "配置文件是app.yaml，放在部署目录里。": "配置文件",
}
"""Each memory, and a question that it answers. Most are in other words."""
_TOP = 10
_EFFORT = Effort(reads=15, writes=5, seconds=20)
_CALLS: dict[str, tuple[str, Case]] = {
    "`memory_recall`": ("memory_recall", CASES["memory_recall"]),
    **{name: case for name, case in SPECIAL.items() if case[0] == "memory_recall" and "write" not in name},
    **{f"`{tool}`": (tool, CASES[tool]) for tool in ("memory_get", "memory_list", "memory_stats", "memory_remember")},
    **{name: case for name, case in SPECIAL.items() if "write" in name},
}


@dataclass
class Run:
    size: int
    places: list[int | None]
    """Where each planted memory came in the answer to its question, from 1."""
    samples: dict[str, Sample]
    peak_mb: float


def measure(locomo: Path, work: Path, charts: Path) -> dict[str, str]:
    stores = Stores(Texts.of(load(locomo)), work)
    runs = [run(stores, size, _EFFORT) for size in SIZES]
    save(_chart(runs), charts / "million.svg")
    return {"million": _report(runs, _places_with_no_filler())}


def run(stores: Stores, size: int, effort: Effort) -> Run:
    store = _store(stores, size)
    if len((index := store.remote_index()).rows) < size:
        raise RuntimeError(f"The remote index holds only {len(index.rows):,} of {size:,} memories.")
    # The small space would otherwise be answered from memory.
    with store.copied() as data, on_lambda(index, data, {"SCRUBJAY_INDEX_BUDGET_MB": "0"}) as way:
        scene = Scene(way.send, stores.texts, data)
        if (counted := scene.call("memory_stats")["total"]) != size:
            raise RuntimeError(f"memory_stats counts {counted:,} of {size:,} memories.")
        for memory in PLANTED:
            if _place(way, memory[: len(memory) * 2 // 3], memory) != 1:
                raise RuntimeError(f"Among {size:,} memories, this one is not found by its opening words: {memory}")
        places = _places(way)
        samples = {name: timed(way, scene, tool, case, effort) for name, (tool, case) in _CALLS.items()}
        return Run(size, places, samples, way.peak_mb())


def _places(way: Way) -> list[int | None]:
    return [_place(way, question, memory) for memory, question in PLANTED.items()]


def _place(way: Way, query: str, memory: str) -> int | None:
    results = way.send("memory_recall", {"query": query, "k": _TOP})["results"]
    return next((place for place, result in enumerate(results, 1) if result["content"] == memory), None)


def _places_with_no_filler() -> list[int | None]:
    """Shows what is missed for another reason than size."""
    with tempfile.TemporaryDirectory() as folder, in_process(Path(folder), {}) as way:
        way.send("memory_import", {"items": [{"content": memory} for memory in PLANTED]})
        return _places(way)


def _store(stores: Stores, size: int) -> Store:
    def fill(services: Services) -> None:
        planter = Services(services.settings, replace(services.ports, embedder=stores.embedder.real))
        bounds = [(size - len(PLANTED)) * place // len(PLANTED) for place in range(len(PLANTED) + 1)]
        for memory, (first, last) in zip(PLANTED, pairwise(bounds), strict=True):
            draft = Draft(content=memory, occurred_at=filling.time_of(first))
            planter.memory.remembering.remember_all(Actor(SPACE, "planter"), [draft])
            filling.add_memories(services, SPACE, stores.texts, range(first, last))

    return stores.kept(f"memories-{size}", fill, snapshots=False, about=list(PLANTED))


def _report(runs: list[Run], alone: list[int | None]) -> str:
    def side_by_side(values: Sequence[object]) -> str:
        return " / ".join(f"{value:,}" if isinstance(value, int) else str(value) for value in values)

    rows = []
    for name in _CALLS:
        counts = [counts for one in runs if (counts := one.samples[name].counts)]
        columns = (
            [one.table_trips + one.other_trips for one in counts],
            *([getattr(one, field) for one in counts] for field in ("rows_read", "read_units", "write_units")),
            [figure(one.samples[name].ms) for one in runs],
        )
        rows.append([name, *map(side_by_side, columns)])
    places = [alone, *(one.places for one in runs)]
    whole = [
        [f"Of {len(PLANTED)} questions, those answered in the first {_TOP}", *(str(sum(map(bool, p))) for p in places)],
        ["Those answered in first place", *(str(one.count(1)) for one in places)],
        ["The handler's peak memory, MB", "–", *(f"{one.peak_mb:.0f}" for one in runs)],
    ]
    return "\n\n".join(
        [
            table(["Memories in the space", "The planted alone", *(f"{one.size:,}" for one in runs)], whole),
            f"Each cell is for {side_by_side([one.size for one in runs])} memories.",
            table(["Call", "Round trips", "Rows read", "Read units", "Write units", "Handler's CPU, ms"], rows),
            "![The handler's CPU time for each call, in a small and a large space](charts/million.svg)",
        ]
    )


def _chart(runs: list[Run]) -> Figure:
    chart = Figure(figsize=(7, 3.6))
    axes, height = chart.subplots(), 0.8 / len(runs)
    for number, one in enumerate(runs):
        places = [place + (number + 0.5) * height - 0.4 for place in range(len(_CALLS))]
        axes.barh(places, [one.samples[name].ms for name in _CALLS], height, label=f"{one.size:,} memories")
    axes.set_yticks(range(len(_CALLS)), [name.replace("`", "") for name in _CALLS])
    axes.set_xlabel("The handler's CPU time, ms")
    axes.invert_yaxis()
    axes.legend()
    return chart


if __name__ == "__main__":
    main("million", measure)
