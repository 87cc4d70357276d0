"""Puts results into the docs, between the comments `<!-- NAME -->` and `<!-- /NAME -->`."""

import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path

import psutil

DOCS = Path(__file__).parents[1] / "docs"
PAGES = ("benchmarks.md", "every-tool.md")


def fill(docs: Path, blocks: Mapping[str, str]) -> None:
    pages = {docs / name: (docs / name).read_text(encoding="utf-8") for name in PAGES}
    for name, block in blocks.items():
        opening, closing = f"<!-- {name} -->\n", f"<!-- /{name} -->"
        [path] = [path for path, text in pages.items() if opening in text]
        before, rest = pages[path].split(opening)
        pages[path] = f"{before}{opening}{block.strip()}\n{rest[rest.index(closing) :]}"
    for path, text in pages.items():
        path.write_text(text, encoding="utf-8")


def name_machine(docs: Path, part: str) -> None:
    """Each part has a row of its own, because parts can be measured on different machines."""
    path = docs / PAGES[0]
    text = path.read_text(encoding="utf-8")
    [row] = re.findall(rf"^\| `{part}` \|.*", text, re.MULTILINE)
    path.write_text(text.replace(row, f"| `{part}` | {_machine()} |"), encoding="utf-8")


def _machine() -> str:
    about = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    named = re.search(r"model name\s*: (.*)", about)
    # They decide how fast an 8-bit model runs.
    dot_products = "with" if re.search(r"_vnni|asimddp", about) else "without"
    cores = f"{os.cpu_count()} cores ({named[1] if named else platform.machine()}, {dot_products} 8-bit dot products)"
    memory = f"{psutil.virtual_memory().total / 2**30:.0f} GB of memory"
    return f"{platform.system()}, {cores}, {memory}, Python {platform.python_version()}"
