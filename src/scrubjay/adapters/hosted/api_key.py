"""A model server's key: itself, or `secretsmanager:NAME`, which keeps it out of a function's configuration."""

import re
import threading
import time

from scrubjay.adapters.hosted.calls import Failure, begin
from scrubjay.errors import ScrubjayError

_REFERENCE = "secretsmanager:"
_KEPT_SECONDS = 300
# While Secrets Manager is away. The key is ours, so the model's server still refuses one that was revoked.
_LONGEST_KEPT_SECONDS = 3600
_REFRESH_SECONDS, _PAUSE_SECONDS = 2, 30


class _Outage(Failure):
    """Secrets Manager has said nothing about the secret."""


class ApiKey:
    def __init__(self, given: str) -> None:
        self._name = given.removeprefix(_REFERENCE) if given.startswith(_REFERENCE) else None
        self._value = None if self._name else given
        self._fresh_until = self._usable_until = 0.0
        self._lock = threading.Lock()

    def value(self) -> str:
        """A secret is read when it is needed, so that its absence stops the model's stages and nothing else."""
        with self._lock:
            # The wall clock, because a function may be restored from a snapshot on another machine.
            if self._name and time.time() >= self._usable_until:
                self._keep(_read(self._name))
            elif self._name and time.time() >= self._fresh_until:
                self._refresh(self._name)
            return str(self._value)

    def _refresh(self, name: str) -> None:
        try:
            self._keep(begin(lambda _: _read(name), _REFRESH_SECONDS).result(_REFRESH_SECONDS))
        except (TimeoutError, _Outage):
            self._fresh_until = time.time() + _PAUSE_SECONDS
        except Failure:
            self._value, self._usable_until = None, 0.0  # An operator may have taken the secret away on purpose.
            raise

    def _keep(self, value: str) -> None:
        now = time.time()
        self._value, self._fresh_until, self._usable_until = value, now + _KEPT_SECONDS, now + _LONGEST_KEPT_SECONDS


def _read(name: str) -> str:
    # A laptop with a plain key needs no AWS library.
    from scrubjay.adapters.aws.clients import client, is_outage, reaching

    try:
        with reaching("Secrets Manager"):
            secret: str = client("secretsmanager").get_secret_value(SecretId=name).get("SecretString", "").strip()
    except ScrubjayError as error:
        kind = _Outage if is_outage(error.__cause__) else Failure
        raise kind(f"its key was not read: {error.message.partition('. ')[0]}") from None
    if not re.fullmatch(r"(?!{)[!-~]+", secret):
        raise Failure("its secret must be the key as plain text, not JSON")
    return secret
