"""What the stores hold. It goes in through the product's services, with vectors derived from a small pool."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmarks.locomo import Conversation, Turn
from scrubjay import times
from scrubjay.batching import batches
from scrubjay.errors import ScrubjayError
from scrubjay.ports.embedder import Embedder, Scale, Vectors, WordModel
from scrubjay.ports.parser import Block, Link, Options, Parsed, digest_of
from scrubjay.services.actor import Actor
from scrubjay.services.container import Services
from scrubjay.services.documents.model import Corpus
from scrubjay.services.documents.uploading import Upload
from scrubjay.services.graph.model import Fact, Finding, Happening, Name, Viewer
from scrubjay.services.memory.model import Draft

SPACE = "default"
HUB = "Head Office"
"""Every document names it."""
MEMORIES_OF_A_USER = 200
RECORDS_OF_A_DOCUMENT = 22
"""Itself, its ledger, ten chunks, four mentions, four assertions and two events."""
POOL = 2000

_TURNS_OF_A_SESSION, _CHUNKS, _TURNS_OF_A_CHUNK = 20, 10, 3
_OPENING = 48
_NOISE = 0.4
_FIRST_DAY = 19_000 * times.DAY
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@dataclass
class Texts:
    turns: Sequence[Turn]
    questions: Sequence[str]

    @classmethod
    def of(cls, conversations: Sequence[Conversation]) -> "Texts":
        turns = [turn for conversation in conversations for turn in conversation.turns]
        return cls(turns[:POOL], [one.question for one in conversations[0].questions])

    def turn(self, number: int) -> Turn:
        return self.turns[number % len(self.turns)]

    def said(self, number: int) -> str:
        return self.turn(number).content.removeprefix(f"{self.turn(number).speaker}: ")


@dataclass
class DerivedEmbedder:
    """A text gets the real vector of the pool's text that it opens with, or else of any, moved by seeded noise."""

    real: Embedder
    texts: Texts
    words: WordModel | None = None
    skims_turns = False
    """A text's vector is chosen by its opening."""

    @property
    def name(self) -> str:
        return self.real.name

    def readability(self, text: str) -> float:
        return self.real.readability(text)

    def scale(self, *, query: bool) -> Scale:
        return self.real.scale(query=query)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        places, pool, noise = self._pool
        seeds = np.array([zlib.crc32(text.encode()) for text in texts])
        bases = [places.get(text[:_OPENING], seed % len(pool)) for text, seed in zip(texts, seeds, strict=True)]
        vectors = pool[bases] + noise[seeds % len(noise)] + noise[seeds // len(noise) % len(noise)]
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    @cached_property
    def _pool(self) -> tuple[dict[str, int], Vectors, Vectors]:
        turns = self.texts.turns
        pool = self.real.embed([turn.content for turn in turns])
        places = {text[:_OPENING]: n for n, turn in enumerate(turns) for text in (turn.content, self.texts.said(n))}
        noise = np.random.default_rng(0).standard_normal((4096, pool.shape[1]), np.float32)
        return places, pool, noise * np.float32(_NOISE / np.sqrt(2 * pool.shape[1]))


class PagesParser:
    """Each line is a page, and so a chunk. It saves a trip to the parser's process for every document."""

    def parse(self, source: bytes | Link, options: Options, seconds: float) -> Parsed:
        assert isinstance(source, bytes)
        blocks = [Block("paragraph", line, page=n) for n, line in enumerate(source.decode().split("\n"), 1)]
        return Parsed(blocks, digest=digest_of(source))


def name_of(number: int) -> str:
    count = len(_SYLLABLES)
    return "".join(_SYLLABLES[(number * 7919 // count**place) % count] for place in range(3)).title()


def user_of(memory: int) -> str:
    return f"user-{memory // MEMORIES_OF_A_USER}"


def time_of(memory: int) -> int:
    return _FIRST_DAY + memory * 60 * times.SECOND


def add_memories(services: Services, space: str, texts: Texts, numbers: range) -> None:
    for some in batches(numbers, 1000):
        drafts = [_memory(texts, number) for number in some]
        for outcome in services.memory.remembering.remember_all(Actor(space, "filler"), drafts):
            if isinstance(outcome, ScrubjayError):
                raise outcome


def _memory(texts: Texts, number: int) -> Draft:
    """Sessions of turns alternate with as many facts."""
    turn, session, labels = texts.turn(number), number // _TURNS_OF_A_SESSION, {"user": user_of(number)}
    at = time_of(number)
    if session % 2:
        return Draft(content=f"{texts.said(number)} (note {number})", labels=labels, occurred_at=at)
    labels["session"] = f"session-{session}"
    return Draft(content=f"{turn.content} ({number})", labels=labels, occurred_at=at, details={"speaker": turn.speaker})


def add_documents(services: Services, texts: Texts, count: int) -> None:
    actor = Actor(SPACE, "filler")
    corpus, graph = Corpus(actor, services.settings.session_id), services.graph
    for number in range(count):
        findings = list(_findings(number))
        first = number * _CHUNKS * _TURNS_OF_A_CHUNK
        starts = range(first + _TURNS_OF_A_CHUNK, first + _CHUNKS * _TURNS_OF_A_CHUNK, _TURNS_OF_A_CHUNK)
        pages = [" ".join(" ".join(map(texts.said, range(n, n + _TURNS_OF_A_CHUNK))).split()[:120]) for n in starts]
        content = "\n".join([". ".join(finding.quote for finding in findings), *pages]).encode()
        made = services.documents.uploading.from_bytes(corpus, Upload(name=f"Minutes {number}"), content, wait=True)
        graph.stating.state(Viewer(actor), made["document_id"], findings)
        document = services.documents.browsing.get(corpus, made["document_id"])
        graph.stating.revisions.amend(SPACE, document, state="done", done=_CHUNKS)


def _findings(number: int) -> Iterator[Finding]:
    """Of a new person and project, the project before, and the hub. The second person looks like the first."""
    person = f"Dr {name_of(0)}" if number == 1 else name_of(2 * number)
    project, earlier = (f"Project {name_of(2 * n + 1)}" for n in (number, number - 1))
    for subject, predicate, value in (
        (project, "led_by", person),
        (project, "depends_on", earlier),
        (HUB, "funds", project),
        (person, "reports_to", HUB),
    ):
        quote = f"{subject} {predicate.replace('_', ' ')} {value}"
        yield Fact(subject=Name(subject), predicate=predicate, object=Name(value), quote=quote)
    for title, at in ((f"{project} began", _FIRST_DAY - number * times.DAY), (f"{project} ends", 2 * _FIRST_DAY)):
        yield Happening(title=title, occurred_at=at, precision="day", names=[Name(project)], quote=title)
