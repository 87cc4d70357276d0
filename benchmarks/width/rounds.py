"""Answers a process's requests in rounds, so that those made together overlap however slow the host is."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.processes import cpu_seconds

_GLANCE_SECONDS = 0.001
_QUIET_GLANCES = 3
"""One glance can fall between two threads as they hand over the interpreter's lock."""
_LONGEST_ROUND_SECONDS = 2
"""Within the time after which the adapters would ask again."""


class Rounds:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: list[threading.Event] | None = None
        # A thread that answers may sleep, as on a file's lock, and so look idle.
        self._unanswered: set[threading.Event] = set()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Around the answering of one request. Outside `of` it starts at once."""
        turn = threading.Event()
        with self._lock:
            if self._held is None:
                turn.set()
            else:
                self._held.append(turn)
        turn.wait()
        try:
            yield
        finally:
            self._unanswered.discard(turn)

    @contextmanager
    def of(self, caller: psutil.Process) -> Iterator[None]:
        """Holds each request until the caller can make no more without an answer."""
        self._held, is_over = [], threading.Event()
        pacer = threading.Thread(target=self._pace, args=(caller, is_over))
        pacer.start()
        try:
            yield
        finally:
            is_over.set()
            pacer.join()

    def _pace(self, caller: psutil.Process, is_over: threading.Event) -> None:
        try:
            while not is_over.wait(_GLANCE_SECONDS):
                if self._held and not self._unanswered:
                    _wait_until_quiet(caller)
                    self._release(then=[])
        finally:
            self._release(then=None)

    def _release(self, then: list[threading.Event] | None) -> None:
        with self._lock:
            held, self._held = self._held, then
        for turn in held or []:
            self._unanswered.add(turn)
            turn.set()


def _wait_until_quiet(caller: psutil.Process) -> None:
    """This process is watched too, as it may have a request still to read."""
    quiet, deadline = 0, time.monotonic() + _LONGEST_ROUND_SECONDS
    while quiet < _QUIET_GLANCES and time.monotonic() < deadline:
        before = cpu_seconds(caller)
        time.sleep(_GLANCE_SECONDS)
        is_busy = _has_work(caller) or _has_work(psutil.Process()) or cpu_seconds(caller) > before
        quiet = 0 if is_busy else quiet + 1


def _has_work(process: psutil.Process) -> bool:
    """Whether a thread other than this one is running, or is waiting for a core or the disk."""
    for thread in Path(f"/proc/{process.pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # The thread has just ended.
            state = (thread / "stat").read_text().rpartition(")")[2].split()[0]
            if state in "RD" and int(thread.name) != threading.get_native_id():
                return True
    return False
