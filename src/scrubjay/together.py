"""Runs independent calls at once, so that they cost one wait."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")
MAX_AT_ONCE = 32


def together(calls: Sequence[Callable[[], T]]) -> list[T]:
    if len(calls) <= 1:
        return [call() for call in calls]
    # A pool for each use: calls nest, and a shared pool could fill with parents waiting for their children.
    with ThreadPoolExecutor(min(len(calls), MAX_AT_ONCE)) as pool:
        return list(pool.map(lambda call: call(), calls))


def both(here: Callable[[], T], elsewhere: Callable[[], U]) -> tuple[T, U]:
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(elsewhere)
        return here(), other.result()
