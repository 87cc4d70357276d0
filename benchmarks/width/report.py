"""The results as Markdown and a chart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from benchmarks.timing import table
from benchmarks.width.cases import SPECIAL
from benchmarks.width.running import Turns
from benchmarks.width.ways import HTTP, IN_PROCESS, LAMBDA, REST, STDIO, Counts, Sample
from scrubjay.tools.catalogue import GROUPS, TOOLS

_MAIN = """memory_remember memory_recall memory_search memory_get memory_list memory_update memory_stats upload_document
search assert_facts search_all get_entity_context_bundle"""
_STEEPEST_SHOWN = 8
_TIMES = {STDIO: "stdio, ms", HTTP: "HTTP, ms", REST: "REST, ms", LAMBDA: "Lambda's CPU, ms"}
_COUNTS = {"table_trips": "DynamoDB round trips", "read_units": "Read units", "write_units": "Write units"}
_ALL_COUNTS = _COUNTS | {"other_trips": "Other round trips"}


def figure(ms: float) -> str:
    return f"{ms:.1f}" if ms < 9.95 else f"{ms:,.0f}"


@dataclass
class Results:
    sizes: Sequence[int]
    samples: dict[str, list[dict[str, Sample]]]
    """By way, then for each size, by case."""
    spaces: int
    turns: dict[str, Turns]

    def summary(self) -> str:
        turns = [
            [way, figure(one.first.ms), figure(one.again.ms), _trips(one), f"{one.peak_mb:.0f}"]
            for way, one in self.turns.items()
        ]
        largest = [self.series(STDIO, tool)[-1].ms for tool in TOOLS if self.series(STDIO, tool)]
        return "\n\n".join(
            [
                f"At {self.sizes[-1]:,} records, {sum(ms < 10 for ms in largest)} of the {len(largest)} tools that run "
                f"by stdio or in process answer within 10 ms, and {sum(ms < 100 for ms in largest)} within 100 ms. "
                + self._legend,
                self._table([*_MAIN.split(), *SPECIAL], _COUNTS),
                "![Each tool's time at the smallest and the largest size](charts/width.svg)",
                "The tools whose time by stdio grows most from the smallest size to the largest:",
                self._table(self._steepest(), _COUNTS),
                f"{self.spaces:,} small spaces, taking turns at `memory_recall` in one process:",
                table(["", "A space's first, ms", "Its next, ms", "Round trips, first / next", "Peak MB"], turns),
            ]
        )

    def every_tool(self) -> str:
        parts = [f"{self._legend} A dash is a way that does not serve the tool, and † is a call in process."]
        for group in GROUPS:
            tools = [name for name, tool in TOOLS.items() if tool.group == group]
            parts += [f"## {group.title()}", self._table(tools, _ALL_COUNTS)]
        return "\n\n".join([*parts, "## Special cases", self._table(SPECIAL, _ALL_COUNTS)])

    def modelled(self) -> str:
        rows = [
            [_name(case), self._counted(case, "modelled_wait_ms")]
            for case in (*TOOLS, *SPECIAL)
            if self.series(LAMBDA, case)
        ]
        return table(["", "Modelled wait, ms"], rows)

    def chart(self) -> Figure:
        chart = Figure(figsize=(9, 4.2), layout="constrained")
        for axes, way in zip(chart.subplots(1, 2), (STDIO, LAMBDA), strict=True):
            points = {tool: (one[0].ms, one[-1].ms) for tool in TOOLS if (one := self.series(way, tool))}
            for group in GROUPS:
                own = [point for tool, point in points.items() if TOOLS[tool].group == group]
                axes.scatter(*zip(*own, strict=True), s=14, label=group)
            for tool in sorted(points, key=lambda tool: points[tool][0] / points[tool][1])[:2]:
                axes.annotate(tool, points[tool], (4, 2), textcoords="offset points", fontsize=8)
            axes.set(xscale="log", yscale="log", title=_TIMES[way])
            axes.set(xlabel=f"At {self.sizes[0]:,} records", ylabel=f"At {self.sizes[-1]:,} records")
            axes.axline((1, 1), (10, 10), color="grey", linewidth=0.7, label="no growth")
        chart.axes[0].legend(fontsize=8, loc="lower right")
        return chart

    def series(self, way: str, case: str) -> list[Sample]:
        """At each size. A tool that no transport serves stands under stdio."""
        found = [by_case[case] for by_case in self.samples[way] if case in by_case]
        return found or (self.series(IN_PROCESS, case) if way == STDIO else [])

    @property
    def _legend(self) -> str:
        return f"Each cell is for {' / '.join(f'{size:,}' for size in self.sizes)} records, or one figure for all."

    def _steepest(self) -> list[str]:
        growth = {tool: one[-1].ms / one[0].ms for tool in TOOLS if (one := self.series(STDIO, tool))}
        return sorted(growth, key=lambda tool: -growth[tool])[:_STEEPEST_SHOWN]

    def _table(self, cases: Iterable[str], counts: dict[str, str]) -> str:
        return table(["", *_TIMES.values(), *counts.values()], (self._row(case, counts) for case in cases))

    def _row(self, case: str, counts: Iterable[str]) -> list[str]:
        return [
            _name(case) + " †" * bool(self.series(IN_PROCESS, case)),
            *(_cell([figure(sample.ms) for sample in self.series(way, case)]) for way in _TIMES),
            *(self._counted(case, name) for name in counts),
        ]

    def _counted(self, case: str, name: str) -> str:
        return _cell([f"{getattr(sample.counts, name):,.0f}" for sample in self.series(LAMBDA, case)])


def _name(case: str) -> str:
    return f"`{case}`" if case in TOOLS else case


def _cell(values: list[str]) -> str:
    return " / ".join(values if len(set(values)) > 1 else values[:1]) or "–"


def _trips(turns: Turns) -> str:
    counts: list[Counts] = [sample.counts for sample in (turns.first, turns.again) if sample.counts]
    return " / ".join(str(one.table_trips + one.other_trips) for one in counts) or "–"
