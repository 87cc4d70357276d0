"""Takes a source from the document that it shared, once another serves what the source says now."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from scrubjay.services.documents import model, sharing
from scrubjay.services.documents.model import UNTITLED, Document, share_claim
from scrubjay.services.documents.schedule import collection_ticket
from scrubjay.services.documents.sharing import Copy
from scrubjay.store.batch import Batch
from scrubjay.store.reader import Reader

Follower = Callable[[Batch, str, Document, Document], None]
"""Is given a source's origin claim, the document that it leaves, and the one that it goes to."""


@dataclass
class Parting:
    """Within one transaction."""

    reader: Reader
    batch: Batch

    def shared(self, document: Document, new: Copy, sent_at: int) -> Document:
        """The document standing for one more file. The caller saves it."""
        after = sharing.shared_with(document, new)
        if own := document.facts.origin_claim:
            after = self.noted(after, own, document.facts.uploaded_at)
        return self.noted(after, new.origin_claim, sent_at)

    def noted(self, document: Document, origin: str | None, sent_at: int) -> Document:
        """That this source has sent the document's bytes. The caller saves it."""
        if not origin:
            return document
        if self._others(document, [share_claim(origin)]):
            return document.changed(arriving={**(document.facts.arriving or {}), origin: sent_at})
        return sharing.holding(document, origin, sent_at)

    def settle_one(self, document: Document, followers: Iterable[Follower]) -> list[str]:
        """Settles a source that is arriving. Gives the ids of the other documents that have lost it."""
        (origin, sent_at), *rest = (document.facts.arriving or {}).items()
        after = document.changed(arriving=dict(rest) or None)
        if document.facts.error or not document.facts.serving:
            after.save(self.batch, document)
            return []
        others = self._others(document, [share_claim(origin), origin])
        # Uploads are not served in the order in which they came.
        later = [other for other in others if _sent_at(other, origin) > sent_at]
        if latest := next((other for other in later if other.facts.serving), None):
            self._move(origin, after, latest, followers)
            return []
        earlier = [other for other in others if other not in later]
        for other in earlier:
            self._move(origin, other, document, followers)
        if not any(origin in (other.facts.sources or ()) for other in later):
            after = sharing.holding(after, origin, sent_at)
        after.save(self.batch, document)
        return [other.id for other in earlier]

    def leave(self, document: Document, staying: list[Copy]) -> None:
        """Saves the document as that of these files alone."""
        space = self.batch.state.space
        if staying:
            origin, *more = {copy.origin_claim for copy in staying}
            is_one_source = not (more or self._others(document, [origin]))
            after = sharing.standing_for(document, staying, origin if is_one_source else None)
        else:
            # Not erased, since facts may cite it and whoever uploads may have no right to delete.
            after = sharing.standing_for(document, [Copy(UNTITLED)], None).changed(content_claim=None)
            after = after if after.status == "archived" else after.archived()
            self.batch.submit(collection_ticket(space, document.record.labels))
        after.save(self.batch, document)
        self.batch.submit(model.ingest_ticket(space, document.id))

    def _move(self, origin: str, old: Document, new: Document, followers: Iterable[Follower]) -> None:
        self.leave(old, [copy for copy in sharing.copies_of(old) if copy.origin_claim != origin])
        for follow in followers:
            follow(self.batch, origin, old, new)

    def _others(self, document: Document, claims: list[str | None]) -> list[Document]:
        return [other for other in model.holders(self.reader, self.batch, claims) if other.id != document.id]


def _sent_at(document: Document, origin: str) -> int:
    return (document.facts.sources or {}).get(origin, document.facts.uploaded_at)
