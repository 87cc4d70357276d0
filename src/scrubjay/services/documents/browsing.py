"""Reads documents, chunks and corpora without a query."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from scrubjay.ports.table import Data
from scrubjay.services import budget, paging
from scrubjay.services.actor import Actor
from scrubjay.services.documents import model
from scrubjay.services.documents.model import DOCUMENT, Corpus, Document
from scrubjay.store import census
from scrubjay.store.passage import Passage
from scrubjay.store.reader import Reader

MAX_GROUPS = 200_000
_GROUPS_FOR_A_HINT = 1000


class Count(NamedTuple):
    current: int
    archived: int
    is_partial: bool

    @property
    def total(self) -> int:
        return self.current + self.archived

    def in_words(self, number: int) -> str:
        return f"{'at least ' if self.is_partial else ''}{number} documents"


@dataclass
class Browsing:
    reader: Reader

    def get(self, corpus: Corpus, document_id: str) -> Document:
        return self.get_all(corpus, [document_id])[0]

    def get_all(self, corpus: Corpus, ids: list[str]) -> list[Document]:
        return model.find_all(self.reader, self.reader.state(corpus.space), corpus, ids)

    def newest(self, corpus: Corpus, cursor: str | None, limit: int) -> tuple[list[Document], bool]:
        """A page, and whether more follow."""
        state = self.reader.state(corpus.space)
        page = list(
            islice(model.headers(self.reader, state, corpus.selection(DOCUMENT), cursor, 2 * limit + 50), limit + 1)
        )
        return list(model.live(self.reader, state, (header.id for header in page[:limit])).values()), len(page) > limit

    def page(self, corpus: Corpus, cursor: str | None, limit: int) -> Data:
        documents, more = self.newest(corpus, paging.checked(cursor), limit)
        items = budget.fitting([document.listing() for document in documents])
        is_cut = items and (more or len(items) < len(documents))
        return {"items": items, "next_cursor": documents[len(items) - 1].record.order if is_cut else None}

    def count(self, corpus: Corpus, most_groups: int | None = None) -> Count:
        """Callers who are pinned to different labels keep their documents in different groups."""
        groups = census.groups(self.reader.table, self.reader.state(corpus.space), corpus.selection(DOCUMENT))
        counted = list(islice(groups, most_groups or MAX_GROUPS))
        archived = sum(group.size for group in counted if group.header.archived)
        return Count(sum(group.size for group in counted) - archived, archived, next(groups, None) is not None)

    def corpora(self, actor: Actor, only: str | None, after: str | None, limit: int) -> dict[str, int]:
        """Each one's number of documents, in order of name."""
        by_corpus = groupby(self._groups(actor, only, after), lambda group: group.header.labels["corpus"])
        return {name: sum(group.size for group in same) for name, same in islice(by_corpus, limit)}

    def some_corpora(self, actor: Actor, only: str | None, limit: int) -> list[str]:
        """For a hint, which is not worth reading a row for each of a corpus's users."""
        groups = islice(self._groups(actor, only, None), _GROUPS_FOR_A_HINT)
        return list(dict.fromkeys(group.header.labels["corpus"] for group in groups))[:limit]

    def _groups(self, actor: Actor, only: str | None, after: str | None) -> Iterator[census.Group]:
        selection = actor.selection(DOCUMENT, {"corpus": only} if only else {})
        return census.groups(self.reader.table, self.reader.state(actor.space), selection, after)

    def chunks(self, corpus: Corpus, document_id: str, offset: int, limit: int) -> Data:
        document = self.get(corpus, document_id)
        total = document.facts.chunks
        ids = [model.chunk_id(str(document.facts.serving), index) for index in range(offset, total)[:limit]]
        chunks = self.reader.get_loaded(corpus.space, ids)
        items = budget.fitting([{**place_of(chunk), "text": model.text_of(chunk)} for chunk in chunks])
        following = offset + len(items)
        next_offset = following if following < total else None
        return {"document_id": document.id, "chunks": items, "total": total, "next_offset": next_offset}


def place_of(chunk: Passage) -> Data:
    details = chunk.details
    return {
        "chunk_id": chunk.id,
        "chunk_index": details["index"],
        "page_number": details.get("page", details.get("slide")),
        **{name: details[name] for name in ("sheet", "attachment") if name in details},
    }
