"""Measures everything on docs/benchmarks.md, and writes the figures and charts into that page."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import contest, facts, held_out, large, locomo, million, page, recall_on_lambda, servers, width
from scrubjay.assembly import embedder_for, warm
from scrubjay.settings import Settings

_WITH_THE_PEER = ("stdio", "facts", "large")
_PARTS = (*_WITH_THE_PEER, "held-out", "lambda", "width", "million")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("locomo", type=Path, help="locomo.json")
    parser.add_argument("--peer", metavar="COMMAND", help="starts mcp-memory-service over stdio")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS, help="default: all")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keeps the large stores for the next run")
    parser.add_argument("--docs", type=Path, default=page.DOCS, metavar="DIR", help="a copy of docs/ to write to")
    options = parser.parse_args()
    if options.peer and set(options.parts).isdisjoint(_WITH_THE_PEER):
        parser.error(f"--peer applies to the parts {', '.join(_WITH_THE_PEER)}")
    if options.work and set(options.parts).isdisjoint(("width", "million")):
        parser.error("--work applies to the parts width and million")
    if not all((options.docs / name).is_file() for name in page.PAGES):
        parser.error("--docs must name an existing copy of docs/")
    conversations, charts = locomo.load(options.locomo), options.docs / "charts"
    peer = servers.peer(options.peer) if options.peer else None
    for loading in warm(embedder_for(Settings(ranking="best"))):  # Downloads the models before anything is timed.
        loading.join()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        measures: dict[str, Callable[[], dict[str, str]]] = {
            "stdio": lambda: contest.measure(conversations, peer, charts),
            "facts": lambda: facts.measure(conversations, peer),
            "large": lambda: large.measure(conversations, peer),
            "held-out": lambda: held_out.measure(conversations),
            "lambda": lambda: recall_on_lambda.measure(conversations),
            "width": lambda: width.measure(options.locomo, work, charts),
            "million": lambda: million.measure(options.locomo, work, charts),
        }
        for part in options.parts:
            print(f"Measuring {part}", file=sys.stderr)
            blocks = measures[part]()
            print(*blocks.values(), sep="\n\n", end="\n\n", flush=True)
            page.fill(options.docs, blocks)
            page.name_machine(options.docs, part)


if __name__ == "__main__":
    main()
