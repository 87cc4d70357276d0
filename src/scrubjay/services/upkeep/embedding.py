"""Gives vectors to passages that were stored while the model was away, or by another model."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from scrubjay.batching import batches
from scrubjay.errors import ScrubjayError
from scrubjay.ports.embedder import Embedder
from scrubjay.ports.table import Data
from scrubjay.search import words
from scrubjay.search.gist import embedded_bodies
from scrubjay.services.jobs.job import Again, Job
from scrubjay.store.batch import Batch
from scrubjay.store.jobs import Ticket
from scrubjay.store.passage import INDEXED_KINDS, Body, Passage
from scrubjay.store.reader import Reader
from scrubjay.store.selection import Selection
from scrubjay.store.writer import Writer

EMBED = "embed"
_WORDS = "words"
_PASSAGES_AT_ONCE = 40
# A few seconds of work, so that long texts cannot hold a job past its lease.
_WINDOWS_AT_ONCE = 200


def words_ticket(space: str) -> Ticket:
    """The same job under another id, which starts only once the word model is there too."""
    return Ticket(space=space, kind=EMBED, job_id=_WORDS)


@dataclass
class Embedding:
    reader: Reader
    writer: Writer
    embedder: Embedder

    def run(self, job: Job) -> Data | Again:
        self._check_models(job)
        progress = dict(job.progress)
        for kind in INDEXED_KINDS:
            headers = self.reader.walk(job.space, Selection(kind=kind, viewer=None), start=progress.get(kind))
            for chunk in batches(headers, _PASSAGES_AT_ONCE):
                for _ in self.refresh(job.space, self.reader.get(job.space, (h.id for h in chunk)).values()):
                    if job.seconds_left < 0:
                        return Again(progress)
                progress[kind] = chunk[-1].order
                if job.seconds_left < 0:
                    return Again(progress)
        return {}

    def refresh(self, space: str, passages: Iterable[Passage]) -> Iterator[None]:
        """Yields after each commit. Starting over then repeats no embedding."""
        for group in _groups(passages):
            if bodies := self._renewed(self.reader.load(space, group)):
                self._save(space, bodies)
                yield

    def _check_models(self, job: Job) -> None:
        """Fails before the walk if the embedder is away. Vectors do not wait for the word model."""
        self.embedder.embed(["ready"])
        try:
            if self.embedder.words:
                self.embedder.words.encode(["ready"])
        except ScrubjayError:
            if job.ticket.job_id == _WORDS:
                raise
            self.writer.submit(words_ticket(job.space))

    def _renewed(self, passages: list[Passage]) -> dict[str, Body]:
        """By id, the bodies that have gained something."""
        stale = {p.id: p for p in passages if p.loaded.model != self.embedder.name}
        bodies = dict(zip(stale, embedded_bodies(self.embedder, list(stale.values())), strict=True))
        wordless = {p.id: bodies.get(p.id, p.loaded) for p in passages if words.is_wanted(self.embedder, p)}
        with suppress(ScrubjayError):
            bodies.update(zip(wordless, words.with_words(self.embedder, list(wordless.values())), strict=True))
        return bodies

    def _save(self, space: str, bodies: dict[str, Body]) -> None:
        def plan(batch: Batch) -> None:
            for passage in self.reader.get_loaded(space, bodies):
                if passage.loaded.text == bodies[passage.id].text:
                    batch.save(passage, replace(passage, body=bodies[passage.id], blob=None))

        self.writer.commit(space, plan)


def _groups(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    group, windows = list[Passage](), 0
    for passage in passages:
        if group and (len(group) == _PASSAGES_AT_ONCE or windows + passage.window_count > _WINDOWS_AT_ONCE):
            yield group
            group, windows = [], 0
        group.append(passage)
        windows += passage.window_count
    yield group
