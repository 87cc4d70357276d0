"""Times, held as whole microseconds since the epoch in UTC."""

import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

SECOND = 1_000_000
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

EARLIEST, LATEST = ((datetime(year, 1, 1, tzinfo=UTC) - _EPOCH) // _MICROSECOND for year in (2, 9998))
"""Stored times lie between these, so that date arithmetic on them cannot overflow."""


def now() -> int:
    return time.time_ns() // 1000


def from_datetime(moment: datetime) -> int:
    """A time with no zone is in UTC, whatever the server's zone."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def to_datetime(moment: int) -> datetime:
    return _EPOCH + moment * _MICROSECOND


@lru_cache(maxsize=1024)  # A record is usually made and updated at one moment, and its neighbours too.
def to_iso(moment: int) -> str:
    return to_datetime(moment).isoformat().replace("+00:00", "Z")
