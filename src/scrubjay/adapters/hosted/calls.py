"""One request to a hosted model: retried while that can help, and over by its deadline."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from pydantic import ValidationError

from scrubjay.errors import ScrubjayError

T = TypeVar("T")

_ATTEMPTS = 4
_FIRST_PAUSE_SECONDS = 0.5


class Failure(Exception):
    """Its cause is a status or a class name. A service's own message can quote the prompt or the key."""

    def __init__(self, cause: str, *, passing: bool = False, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.cause, self.passing, self.retry_after = cause, passing, retry_after


def within(seconds: float, service: str, attempt: Callable[[float], T]) -> T:
    """`attempt` is given the seconds that remain."""
    deadline = time.monotonic() + seconds
    attempts = 0
    while (left := deadline - time.monotonic()) > 0:
        attempts += 1
        outcome = begin(attempt, left)
        if not wait([outcome], left).done:
            break
        try:
            return outcome.result()
        except ValidationError:
            failure = Failure("a reply of the wrong form")
        except Failure as error:
            failure = error
        if time.monotonic() >= deadline:
            break
        backoff = _FIRST_PAUSE_SECONDS * 2 ** (attempts - 1) * random.SystemRandom().uniform(0.5, 1)
        pause = max(failure.retry_after, backoff)
        if not failure.passing or attempts == _ATTEMPTS or time.monotonic() + pause >= deadline:
            advice = "Try again later." if failure.passing else "Check the model's settings and access."
            raise ScrubjayError("unavailable", f"{service} did not complete the request ({failure.cause}). {advice}")
        time.sleep(pause)
    raise ScrubjayError("timeout", f"{service} did not answer within {max(seconds, 0):.3g} s.")


def begin(attempt: Callable[[float], T], seconds: float) -> Future[T]:
    """On a thread, because a socket's timeout bounds neither a name lookup nor a reply that trickles in."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(attempt(seconds))
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            outcome.set_exception(error)

    threading.Thread(target=run, name="scrubjay-model-call", daemon=True).start()
    return outcome
