"""Gives texts their vectors if that can be done in time. They are stored all the same, and a job adds the rest."""

import time
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from scrubjay.batching import batches
from scrubjay.errors import ScrubjayError
from scrubjay.ports.embedder import Embedder, Vectors
from scrubjay.search.gist import Reading, embed, readings_of
from scrubjay.search.windows import plain_body, share_out, window_texts
from scrubjay.search.words import lacks_words, with_words
from scrubjay.services.upkeep.embedding import EMBED, words_ticket
from scrubjay.store.batch import Batch
from scrubjay.store.jobs import standing_ticket
from scrubjay.store.passage import Body, Passage

# A request on Lambda has 29 seconds, and the writes are still to come.
EMBEDDING_SECONDS = 12
_WINDOWS_AT_ONCE = 64
_PENDING = "pending"


def bodies_of(embedder: Embedder, texts: Sequence[str]) -> list[Body]:
    bodies = [plain_body(text) for text in texts]
    return _embedded(embedder, bodies, [Reading(window) for body in bodies for window in window_texts(body)])


def bodies_for(embedder: Embedder, memories: Sequence[Passage]) -> list[Body]:
    windows = [window for memory in memories for window in readings_of(embedder, memory)]
    return _embedded(embedder, [memory.loaded for memory in memories], windows)


def _embedded(embedder: Embedder, bodies: list[Body], windows: list[Reading]) -> list[Body]:
    vectors, deadline = list[Vectors](), time.monotonic() + EMBEDDING_SECONDS
    with suppress(ScrubjayError):
        for some in batches(windows, _WINDOWS_AT_ONCE):
            vectors.append(embed(embedder, some))
            if time.monotonic() > deadline:
                break
    if vectors:
        bodies = share_out(np.concatenate(vectors), embedder.name, bodies)
    with suppress(ScrubjayError):
        for first in range(0, len(bodies), _WINDOWS_AT_ONCE):
            if time.monotonic() <= deadline:
                part = slice(first, first + _WINDOWS_AT_ONCE)
                bodies[part] = with_words(embedder, bodies[part])
    return [body._replace(word_model=_PENDING) if lacks_words(embedder, body) else body for body in bodies]


def save(batch: Batch, before: Passage | None, after: Passage) -> None:
    batch.save(before, after)
    if not after.loaded.vectors or after.loaded.word_model == _PENDING:
        space = batch.state.space
        wanted = words_ticket(space) if after.loaded.vectors else standing_ticket(space, EMBED)
        if all(ticket.job_id != wanted.job_id for ticket in batch.tickets):
            batch.submit(wanted)
