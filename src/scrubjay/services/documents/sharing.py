"""The files that one document stands for, because they had the same bytes."""

from typing import NamedTuple

from scrubjay import times
from scrubjay.services.documents.model import UNTITLED, Document

# They lie in the document's record, whose size is limited.
_COPIES_KEPT = 8


class Copy(NamedTuple):
    name: str
    source_uri: str | None = None
    is_source_cut: bool | None = None
    source_type: str | None = None
    origin_claim: str | None = None
    """Tells sources apart, also those whose address is cut."""

    @property
    def address(self) -> str | None:
        """Where it can be fetched again. Without one, nothing can tell that it has changed."""
        return None if self.is_source_cut else self.source_uri


def copies_of(document: Document) -> list[Copy]:
    """In the order in which they came."""
    facts = document.facts
    if facts.copies:
        return [Copy(**copy) for copy in facts.copies]
    own = Copy(facts.name, facts.source_uri, facts.is_source_cut, facts.source_type, facts.origin_claim)
    # A record that has given up its origin is shared, even if it does not say with what.
    return [own, Copy(facts.name)] if facts.source_uri and not facts.origin_claim else [own]


def cited_copy(document: Document) -> Copy:
    return _cited(copies_of(document))


def names_of(document: Document) -> list[str]:
    """Those that are searched."""
    return list(dict.fromkeys(copy.name for copy in copies_of(document) if copy.name not in ("", UNTITLED)))


def shared_with(document: Document, new: Copy) -> Document:
    """It gives up its origin, so that a change to one file does not replace it."""
    copies = [*copies_of(document), new]
    if new.address:
        types = [copy.source_type for copy in copies if copy.address == new.address and copy.source_type]
        latest = types[-1] if types else None
        copies = [copy._replace(source_type=latest) if copy.address == new.address else copy for copy in copies]
    copies = list(dict.fromkeys(copies))
    if len(copies) > _COPIES_KEPT:
        # It stands in for the rest, and keeps the text for them. Another file's name would outlive that file here.
        copies = [*copies[:_COPIES_KEPT], Copy(UNTITLED)]
    return standing_for(document, copies, None).changed(uploaded_at=times.now())


def holding(document: Document, origin_claim: str, sent_at: int) -> Document:
    """With the share claim of that source, if it is among the copies."""
    if all(copy.get("origin_claim") != origin_claim for copy in document.facts.copies or ()):
        return document
    return document.changed(sources={**(document.facts.sources or {}), origin_claim: sent_at})


def standing_for(document: Document, copies: list[Copy], origin_claim: str | None) -> Document:
    """It shows the first name and the first source. With an origin, it is that source's alone."""
    cited, origins = _cited(copies), {copy.origin_claim for copy in copies}
    sources = {origin: at for origin, at in (document.facts.sources or {}).items() if origin in origins}
    after = document.changed(
        name=copies[0].name,
        source_uri=cited.source_uri,
        is_source_cut=cited.is_source_cut,
        source_type=cited.source_type,
        origin_claim=origin_claim,
        copies=None if origin_claim else [copy._asdict() for copy in copies],
        sources=None if origin_claim else sources or None,
    )
    is_renamed = document.facts.is_renamed or names_of(after) != names_of(document)
    return after.changed(is_renamed=True if is_renamed and document.uploads else None)


def _cited(copies: list[Copy]) -> Copy:
    return next((copy for copy in copies if copy.source_uri), copies[0])
