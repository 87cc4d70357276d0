"""The tools that add, search and read documents."""

from pathlib import Path, PurePath
from typing import Annotated

from pydantic import Field

from scrubjay import __version__, times
from scrubjay.errors import ScrubjayError
from scrubjay.ports.table import Data
from scrubjay.services import budget
from scrubjay.services.access.roles import Permission
from scrubjay.services.documents import citing, disk
from scrubjay.services.documents.configuration import FOCUS, RETRIEVAL
from scrubjay.services.documents.model import UNTITLED, Corpus
from scrubjay.services.documents.uploading import Upload
from scrubjay.tools.arguments import Id, NotBlank, Page, Text
from scrubjay.tools.document_arguments import MAX_NAMED_DOCUMENTS, InCorpus, OneDocument
from scrubjay.tools.file_arguments import Short, from_base64, from_text
from scrubjay.tools.table import Call, Effect, Group, Presented

group = Group("documents")

READ, WRITE = Permission.DOCUMENTS_READ, Permission.DOCUMENTS_WRITE
Filename = Annotated[str, Field(max_length=1024), NotBlank]
DocumentIds = Annotated[list[Id], Field(max_length=MAX_NAMED_DOCUMENTS)]
_TEXT_FORMATS = {".md", ".markdown", ".html", ".htm", ".xml", ".csv", ".tsv", ".json", ".eml"}
_CORPORA_NAMED = 20
_DOCUMENTS_NAMED = 40
_GROUPS_SURVEYED = 1000
_NAME_SHOWN = 120


class Search(InCorpus):
    query: Text = Field(max_length=10_000)
    top_k: int = Field(5, ge=1, le=100)
    document_ids: DocumentIds = Field([], description="Search only these.")
    use_hyde: bool | None = Field(None, description="Also search with a made-up answer.")


@group.tool(READ, Effect.READS)
def search(call: Call, args: Search) -> Data:
    """Search a corpus of documents. Gives passages with numbered citations: document, page and chunk."""
    corpus = args.corpus(call)
    chosen = args.model_dump(include={"top_k", "use_hyde"}, exclude_unset=True)
    reply = call.services.documents.retrieving.search(corpus, args.query, args.document_ids, chosen)
    if not reply["citations"]:
        reply["note"] = _why_nothing(call, args, corpus, is_focused="focused_documents" in reply)
    return Presented(reply, citing.as_text(reply))


def _why_nothing(call: Call, args: Search, corpus: Corpus, *, is_focused: bool) -> str:
    browsing = call.services.documents.browsing
    if args.document_ids:
        return "Nothing in those documents matches. To read one from its start, use get_document_chunks."
    if newest := browsing.newest(corpus, None, _DOCUMENTS_NAMED)[0]:
        focus = " Only the focused documents were searched; set_focused_documents clears that." if is_focused else ""
        busy = " Some documents are still being read." if any(one.status == "processing" for one in newest) else ""
        return f"Nothing in this corpus matches.{focus}{busy}"
    others = browsing.some_corpora(call.actor, args.only_corpus(call), _CORPORA_NAMED)
    hint = f"Pass one of these as `session_id`: {', '.join(others)}." if others else "Add one with upload_document."
    return f"The corpus {corpus.name} has no documents. {hint}"


class Named(InCorpus):
    source_uri: Annotated[str, Field(max_length=2048), NotBlank] | None = Field(
        None, description="For citations. A later upload with the same one replaces this document."
    )
    mime_type: Short | None = None

    def upload(self, name: str | None, path: Path | None = None, mime_type: str | None = None) -> Upload:
        origin = self.source_uri or (path.as_uri() if path else None)
        return Upload(
            name=name or (path.name if path else UNTITLED),
            is_named=bool(name),
            origin=origin,
            source_uri=origin,
            mime_type=self.mime_type or mime_type,
            source_type=self.mime_type,
        )


class UploadDocument(Named):
    text: str | None = None
    content: str | None = Field(None, description="A file in base64.")
    uri: str | None = Field(None, max_length=8192, description="https://, s3://, gs:// or az://")
    file_path: str | None = Field(None, max_length=4096, description="On the server's disk.")
    filename: Filename | None = None
    wait: bool = True


@group.tool(WRITE, Effect.SETS, open_world=True)
def upload_document(call: Call, args: UploadDocument) -> Data:
    """Add a document to a corpus from one of text, content, uri or file_path. If its status is `processing`, follow
    it with get_document_status."""
    corpus, uploading = args.corpus(call), call.services.documents.uploading
    if sum(map(bool, (args.text and args.text.strip(), args.content, args.uri, args.file_path))) != 1:
        raise ScrubjayError(
            "invalid_argument", "Give exactly one of `text`, `content`, `uri` and `file_path`, not empty."
        )
    if args.uri:
        if args.source_uri:
            raise ScrubjayError("invalid_argument", "`uri` is the document's source. Leave `source_uri` out.")
        return uploading.from_uri(corpus, args.uri.strip(), args.filename, args.mime_type, wait=args.wait)
    if args.file_path:
        path, data = disk.read_file(call.services.settings, args.file_path, shares_disk=call.shares_disk)
        return uploading.from_bytes(corpus, args.upload(args.filename, path), data, wait=args.wait)
    if args.content:
        return uploading.from_bytes(corpus, args.upload(args.filename), from_base64(args.content), wait=args.wait)
    # Text is often named after the PDF that it came from.
    suffix = PurePath(args.filename or "").suffix.lower()
    upload = args.upload(
        args.filename, mime_type=None if suffix in _TEXT_FORMATS else "text/plain" if suffix else "text/markdown"
    )
    return uploading.from_bytes(corpus, upload, from_text(str(args.text)), wait=args.wait)


class CreateUploadUrl(Named):
    filename: Filename


@group.tool(WRITE, Effect.ADDS)
def create_upload_url(call: Call, args: CreateUploadUrl) -> Data:
    """Get a short-lived URL that takes a PUT of a file too large to send inline."""
    return call.services.documents.uploading.create_url(args.corpus(call), args.upload(args.filename), call.origin)


class Listing(InCorpus, Page):
    pass


@group.tool(READ, Effect.READS)
def list_documents(call: Call, args: Listing) -> Data:
    """List a corpus's documents with their status, newest first."""
    return call.services.documents.browsing.page(args.corpus(call), args.cursor, args.limit)


@group.tool(READ, Effect.READS)
def list_corpora(call: Call, args: Listing) -> Data:
    """List the corpora that hold documents. With session_id, only that one."""
    only = args.only_corpus(call) or args.session_id
    counts = call.services.documents.browsing.corpora(call.actor, only, args.cursor, args.limit + 1)
    names = list(counts)
    items = [{"session_id": name, "documents": counts[name]} for name in names[: args.limit]]
    return {"items": items, "next_cursor": names[args.limit - 1] if len(names) > args.limit else None}


@group.tool(READ, Effect.READS)
def get_document_context(call: Call, args: InCorpus) -> Data:
    """Describe what a corpus holds, for a system prompt."""
    corpus, browsing = args.corpus(call), call.services.documents.browsing
    count = browsing.count(corpus, _GROUPS_SURVEYED)
    newest = [one for one in browsing.newest(corpus, None, _DOCUMENTS_NAMED)[0] if one.status != "archived"]
    documents = [
        {"document_id": one.id, "filename": one.facts.name[:_NAME_SHOWN], "status": one.status} for one in newest
    ]
    context = citing.described(corpus.name, count, [one["filename"] for one in documents if one["status"] == "ready"])
    reply = {"session_id": corpus.name, "document_count": count.current, "context": context, "documents": documents}
    return reply | budget.counted_in_part(count.is_partial)


@group.tool(READ, Effect.READS)
def get_document_info(call: Call, args: OneDocument) -> Data:
    """Get a document's name, source, metadata and times."""
    corpus, documents = args.corpus(call), call.services.documents
    document = documents.browsing.get(corpus, args.document_id)
    facts = document.facts
    reply = {**document.listing(), "session_id": corpus.name, "metadata": facts.metadata, "warnings": facts.warnings}
    if facts.archived_at:
        reply["restorable_until"] = times.to_iso(documents.lifecycle.restorable_until(corpus.space, document))
    return {**reply, "updated_at": times.to_iso(document.record.updated_at)}


@group.tool(READ, Effect.READS)
def get_document_status(call: Call, args: OneDocument) -> Data:
    """Say whether a document is processing, ready, failed or archived, and why it failed."""
    document = call.services.documents.browsing.get(args.corpus(call), args.document_id)
    progress = {"chunks_written": document.facts.building["done"]} if document.facts.building else {}
    return {**document.summary(), "error_message": document.facts.error, **progress}


class Chunks(OneDocument):
    offset: int = Field(0, ge=0)
    limit: int = Field(10, ge=1, le=100)


@group.tool(READ, Effect.READS)
def get_document_chunks(call: Call, args: Chunks) -> Data:
    """Read a document's chunks in order. For more, pass next_offset as offset."""
    return call.services.documents.browsing.chunks(args.corpus(call), args.document_id, args.offset, args.limit)


class Focus(InCorpus):
    document_ids: DocumentIds = Field([], description="Empty clears the focus.")


@group.tool(WRITE, Effect.SETS)
def set_focused_documents(call: Call, args: Focus) -> Data:
    """Narrow your own searches of a corpus to some documents."""
    corpus, documents = args.corpus(call), call.services.documents
    ids = list(dict.fromkeys(document.id for document in documents.browsing.get_all(corpus, args.document_ids)))
    documents.configuration.change(corpus, FOCUS, lambda _: {"ids": ids} if ids else {})
    return {"document_ids": ids, "count": len(ids)}


@group.tool(READ, Effect.READS)
def get_focused_documents(call: Call, args: InCorpus) -> Data:
    """List the documents that your searches of a corpus are narrowed to."""
    corpus, documents = args.corpus(call), call.services.documents
    ids = documents.retrieving.focus(corpus, documents.configuration.saved(corpus, FOCUS))
    return {"document_ids": ids, "count": len(ids)}


@group.tool(READ, Effect.READS)
def get_system_status(call: Call, args: InCorpus) -> Data:
    """Report a corpus's size, its profile and the models in use."""
    corpus, services = args.corpus(call), call.services
    count, configuration = services.documents.browsing.count(corpus), services.documents.configuration
    try:
        services.ports.embedder.readability("ready")
        issues = []
    except ScrubjayError as error:
        issues = [error.message]
    return {
        "status": "degraded" if issues else "ok",
        "issues": issues,
        "version": __version__,
        "session_id": corpus.name,
        "documents": count.current,
        "archived_documents": count.archived,
        **budget.counted_in_part(count.is_partial),
        "active_profile": configuration.active(configuration.saved(corpus, RETRIEVAL)),
        "embedding_model": services.ports.embedder.name,
        "language_model": services.prompter.model_name,
    }
