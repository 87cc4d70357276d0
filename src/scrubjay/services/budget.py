"""Keeps replies within a number of tokens, and marks the counts that stopped short."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pydantic_core import to_json

from scrubjay.ports.table import Data

T = TypeVar("T")

REPLY_TOKENS = 9500
# Cautious for English prose, and about right for JSON, ids and Chinese.
_BYTES_PER_TOKEN = 3
_SHORTEST_OPENING = 60


def bytes_in(tokens: int) -> int:
    return tokens * _BYTES_PER_TOKEN


def size_of(value: object) -> int:
    return len(to_json(value))


def opening(text: str, size: int) -> str:
    size = max(size, _SHORTEST_OPENING)
    return text[:size].encode()[:size].decode(errors="ignore")


def fit(
    items: Sequence[T], tokens: int, show: Callable[[T, str | None], Data], shorter: Callable[[T], str]
) -> list[Data]:
    """As many leading items as fit. `show(item, None)` is an item whole; the longest are shortened first."""
    shown = [show(item, None) for item in items]
    if (excess := size_of(shown) - 1 - bytes_in(tokens)) <= 0:
        return shown
    sizes = [size_of(one) + 1 for one in shown]
    for place in sorted(range(len(items)), key=lambda place: (sizes[place], place), reverse=True):
        shown[place] = show(items[place], shorter(items[place]))
        size = size_of(shown[place]) + 1
        excess, sizes[place] = excess - sizes[place] + size, size
        if excess <= 0:
            break
    while excess > 0 and shown:
        shown.pop()
        excess -= sizes.pop()
    return shown


def fitting(shown: Sequence[Data], tokens: int = REPLY_TOKENS) -> list[Data]:
    """At least one, so that paging always moves on."""
    return fit(shown, tokens, lambda item, _: item, lambda _: "") or list(shown[:1])


def counted_in_part(is_partial: bool) -> Data:
    return {"counted_in_part": True} if is_partial else {}
