"""One ordinary call of each tool. A case makes whatever its call needs, untimed, and gives the arguments."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.width.filling import HUB, SPACE, Texts, name_of, user_of
from benchmarks.width.ways import HTTP, IN_PROCESS, LAMBDA, REST, STDIO, Arguments, Send
from scrubjay import times
from scrubjay.ids import ID_LENGTH
from scrubjay.store.passage import Header

_FIRST_FREE_NAME = 100_000
USER = user_of(0)
PROJECT = f"Project {name_of(1)}"


@dataclass
class Scene:
    """One server's store, as its tools show it."""

    send: Send
    texts: Texts
    folder: Path
    """On the server's disk, and also served as the blob store that `az://` names."""
    numbers: "count[int]" = field(default_factory=count)
    asked: "count[int]" = field(default_factory=count)
    """Starts again with each case, so that every way and size is asked the same questions."""

    def call(self, tool: str, /, **arguments: object) -> Any:
        reply = self.send(tool, arguments)
        return reply["data"] if "ok" in reply else reply

    def name(self) -> str:
        return name_of(_FIRST_FREE_NAME + next(self.numbers))

    def question(self) -> str:
        return self.texts.questions[next(self.asked) % len(self.texts.questions)]

    def sentence(self) -> str:
        number = next(self.numbers)
        return f"{self.texts.said(number)} (entry {number})"

    def text(self) -> str:
        return "\n\n".join(self.sentence() for _ in range(4))

    def file(self, folder: str = "files") -> Path:
        path = self.folder / folder / f"{self.name()}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(self.text(), encoding="utf-8")
        return path

    def link(self) -> str:
        return f"az://{self.file().relative_to(self.folder)}"

    def memory(self, **more: object) -> str:
        return str(self.call("memory_remember", content=self.sentence(), **more)["id"])

    def document(self, text: str = "", **more: object) -> str:
        return str(self.call("upload_document", text=text or self.text(), **more)["document_id"])

    def entity(self) -> str:
        return str(self.call("create_entity_simple", name=self.name())["id"])

    def corpus(self) -> Arguments:
        self.document(session_id=(name := self.name()))
        return {"session_id": name, "confirm": True}

    def statement(self) -> Arguments:
        """A new document, and a fact that it supports."""
        quote = f"{(subject := self.name())} works at {(firm := self.name())}"
        fact = {"subject": subject, "predicate": "works_at", "object": firm, "quote": quote}
        return {"doc_id": self.document(quote), "facts": [fact]}

    def after(self, tool: str, arguments: Arguments, keeping: str) -> Arguments:
        self.call(tool, **arguments)
        return {keeping: arguments[keeping]}

    def first(self, tool: str, **arguments: object) -> Any:
        return self.call(tool, **arguments)["items"][0]

    @cached_property
    def old_memory(self) -> str:
        return str(self.first("memory_list", user=USER)["id"])

    @cached_property
    def project(self) -> str:
        return str(self.first("search_entities", query=PROJECT)["id"])

    @cached_property
    def hub(self) -> str:
        return str(self.first("search_entities", query=HUB)["id"])

    @cached_property
    def claim(self) -> Any:
        return self.first("list_assertions", entity_id=self.project, predicate="led_by")

    @cached_property
    def watched(self) -> Arguments:
        document = self.call("ingest_url", url=self.link())["doc_id"]
        return self.after("configure_source_watch", {"doc_id": document}, "doc_id")


Case = Callable[[Scene], Arguments]


def _given(**arguments: object) -> Case:
    return lambda _: arguments


def _asked(s: Scene) -> Arguments:
    return {"query": s.question()}


def _of_old_document(s: Scene) -> Arguments:
    return {"document_id": s.claim["doc_id"]}


def _profile(s: Scene) -> Arguments:
    return {"session_id": s.name(), "profile_name": "mine", "config": {"top_k": 8}}


def _saved_profile(s: Scene) -> Arguments:
    return s.after("save_rag_profile", _profile(s), "session_id") | {"profile_name": "mine"}


def _pair(s: Scene) -> Arguments:
    return {"source_id": s.entity(), "target_id": s.entity()}


def _alias(s: Scene) -> Arguments:
    return {"predicate_id": s.name(), "alias": s.name()}


def _event(s: Scene) -> Arguments:
    stated = s.statement()
    return {"doc_id": stated["doc_id"], "title": "Hired", "occurred_at": "2024", "quote": stated["facts"][0]["quote"]}


def _claimed(s: Scene) -> Arguments:
    stated = s.statement()
    lease = s.call("claim_work_item", id=stated["doc_id"])["lease"]
    return {"id": stated["doc_id"], "lease": lease, "facts": stated["facts"]}


def _with_work_waiting(s: Scene) -> Arguments:
    s.call("ingest_doc_simple", title="Notes", text=s.text())
    return {}


def _with_an_audited_act(s: Scene) -> Arguments:
    s.call("key_create", subject=s.name(), role="reader")
    return {}


def _unwritten_articles(s: Scene) -> Arguments:
    """A page of three new entities, each with one claim from a document of its own."""
    cursor = Header(id="0" * ID_LENGTH, kind="mention", occurred_at=times.now()).order
    for _ in range(3):
        quote = f"{(subject := s.name())} opens at nine"
        fact = {"subject": subject, "predicate": "opens_at", "object": "nine", "quote": quote}
        s.call("assert_facts", doc_id=s.document(quote), facts=[fact])
    return {"limit": 3, "cursor": cursor}


def _job(s: Scene) -> Arguments:
    s.call("memory_maintenance", user=s.name())
    return {"job_id": s.first("job_list")["job_id"]}


def _with_a_job(s: Scene) -> Arguments:
    _job(s)
    return {}


def _new_tenant(s: Scene) -> Arguments:
    s.memory(tenant=(tenant := s.name()))
    return {"tenant": tenant, "confirm": True}


def _new_user(s: Scene) -> Arguments:
    s.memory(user=(user := s.name()))
    return {"user": user, "confirm": True}


def _export(s: Scene) -> Arguments:
    tenant = _new_tenant(s)["tenant"]
    cursor = s.call("tenant_export", tenant=tenant)["next_cursor"]
    return {"content": s.call("tenant_export", tenant=tenant, cursor=cursor)["content"]}


_WITHOUT_ARGUMENTS = """memory_list memory_stats get_lifecycle_policy get_gc_status get_rag_config list_profiles
get_active_profile get_profile_stats list_documents list_corpora get_document_context get_focused_documents
get_system_status list_assertions list_recent_events list_upcoming_events list_identity_candidates list_predicates
pali_capabilities get_runtime_status health_check get_runtime_config initialize_runtime
tenant_list tenant_exists tenant_stats tenant_export"""

CASES: dict[str, Case] = dict.fromkeys(_WITHOUT_ARGUMENTS.split(), _given()) | {
    "memory_remember": lambda s: {"content": s.sentence()},
    "memory_import": lambda s: {"items": [{"content": s.sentence()} for _ in range(10)]},
    "memory_recall": _asked,
    "memory_get": lambda s: {"memory_id": s.old_memory},
    "memory_history": lambda s: {"memory_id": s.old_memory},
    "memory_update": lambda s: {"memory_id": s.memory(), "content": s.sentence()},
    "memory_forget": lambda s: {"memory_id": s.memory()},
    "memory_restore": lambda s: s.after("memory_forget", {"memory_id": s.memory()}, "memory_id"),
    "memory_pin": lambda s: {"memory_id": s.memory()},
    "memory_add": lambda s: {"content": s.sentence()},
    "memory_search": _asked,
    "memory_maintenance": _given(user=USER),
    "memory_drift_check": lambda s: {"session": "work", "goal": s.question(), "response": s.sentence()},
    "memory_rollup": _given(tenant=SPACE),
    "memory_store": lambda s: {"content": s.sentence()},
    "memory_store_preference": lambda s: {"key": "editor", "value": s.name()},
    "memory_delete": lambda s: {"memory_id": s.memory()},
    "reindex_document": _of_old_document,
    "archive_document": lambda s: {"document_id": s.document()},
    "restore_document": lambda s: s.after("archive_document", {"document_id": s.document()}, "document_id"),
    "delete_document": lambda s: {"document_id": s.document()},
    "clear_session": Scene.corpus,
    "bulk_delete_session": Scene.corpus,
    "rebuild_collection": Scene.corpus,
    "set_lifecycle_policy": lambda s: {"policy_updates": {"error_retention_days": 1 + next(s.numbers) % 100}},
    "patch_rag_config": lambda s: {"config_patch": {"top_k": 1 + next(s.numbers) % 10}},
    "reset_rag_config": lambda s: {"session_id": _saved_profile(s)["session_id"]},
    "set_active_profile": _saved_profile,
    "save_rag_profile": _profile,
    "delete_rag_profile": _saved_profile,
    "search": _asked,
    "upload_document": lambda s: {"text": s.text()},
    "create_upload_url": lambda s: {"filename": f"{s.name()}.pdf"},
    "get_document_info": _of_old_document,
    "get_document_status": _of_old_document,
    "get_document_chunks": _of_old_document,
    "set_focused_documents": lambda s: {"document_ids": [s.document()]},
    "assert_facts": Scene.statement,
    "retract_assertion": lambda s: {"id": s.first("assert_facts", **s.statement())["id"]},
    "create_entity_simple": lambda s: {"name": s.name()},
    "update_entity": lambda s: {"id": s.entity(), "description": s.question()},
    "delete_entity": lambda s: {"id": s.entity()},
    "search_all": _given(query=PROJECT),
    "search_entities": _given(query=PROJECT),
    "get_entity": lambda s: {"id": s.project},
    "get_entity_context_bundle": lambda s: {"id": s.project},
    "get_assertion": lambda s: {"id": s.claim["id"]},
    "list_truth_slots": lambda s: {"entity_id": s.project},
    "get_truth_slot_history": lambda s: {"entity_id": s.project, "predicate": "led_by"},
    "get_provenance": lambda s: {"id": s.claim["id"]},
    "ingest_doc_simple": lambda s: {"title": s.name(), "text": s.text()},
    "batch_ingest_docs": lambda s: {"docs": [{"title": s.name(), "text": s.text()} for _ in range(3)]},
    "ingest_url": lambda s: {"url": s.link()},
    "ingest_file": lambda s: {"path": str(s.file())},
    "ingest_directory": lambda s: {"path": str(s.file(s.name()).parent)},
    "get_doc_pipeline_status": lambda s: {"id": s.claim["doc_id"]},
    "list_work_items": _with_work_waiting,
    "claim_work_item": lambda s: {"id": s.document()},
    "complete_work_item": _claimed,
    "retry_work_item": lambda s: {"id": _claimed(s)["id"]},
    "add_timeline_event": _event,
    "get_event": lambda s: {"id": s.first("list_recent_events")["id"]},
    "search_events": _given(query=f"{PROJECT} began"),
    "propose_identity_candidate": _pair,
    "merge_entities": _pair,
    "unmerge_entities": lambda s: s.after("merge_entities", _pair(s), "source_id"),
    "register_predicate": lambda s: {"predicate_id": s.name(), "policy": "supersede_by_recency"},
    "propose_predicate_alias": _alias,
    "approve_predicate_proposal": lambda s: {
        "proposal_id": s.call("propose_predicate_alias", **_alias(s))["proposal_id"]
    },
    "get_knowledge_view": lambda s: s.after("compile_wiki_article", {"entity_id": s.project}, "entity_id"),
    "compile_wiki_article": lambda s: {"entity_id": s.project},
    "create_wiki_from_graph": _unwritten_articles,
    "configure_source_watch": lambda s: s.watched,
    "get_source_watch": lambda s: s.watched,
    "check_source_watch": lambda s: s.watched,
    "extract_content": lambda s: {"content": base64.b64encode(s.text().encode()).decode(), "mime_type": "text/plain"},
    "fetch_content": lambda s: {"uri": s.link()},
    "key_create": lambda s: {"subject": s.name(), "role": "reader"},
    "key_list": _with_an_audited_act,
    "key_revoke": lambda s: {"key_id": s.call("key_create", subject=s.name(), role="reader")["id"]},
    "grant_set": lambda s: {"subject": s.name(), "role": "reader"},
    "grant_list": _with_an_audited_act,
    "audit_list": _with_an_audited_act,
    "erase_user": _new_user,
    "tenant_delete": _new_tenant,
    "tenant_import": lambda s: {"tenant": s.name(), **_export(s)},
    "get_job_status": _job,
    "job_list": _with_a_job,
    "configure_runtime": _given(extractor="auto"),
    "tenant_create": lambda s: {"id": s.name(), "name": "A team"},
    "tenant_set_quota": lambda s: {"max_mb": 10_000 + next(s.numbers)},
}


def _asked_of_own_words(s: Scene) -> Arguments:
    """The opening of a turn of the first session."""
    return {"query": s.texts.said(next(s.asked) % 20)[:60]}


def _after_a_write(s: Scene) -> Arguments:
    s.memory()
    return _asked(s)


SPECIAL: dict[str, tuple[str, Case]] = {
    "`memory_recall` for one user": ("memory_recall", lambda s: {**_asked_of_own_words(s), "user": USER}),
    "`memory_recall` in one session": ("memory_recall", lambda s: {**_asked_of_own_words(s), "session": "session-0"}),
    "`memory_list` for one user": ("memory_list", _given(user=USER)),
    "`memory_stats` for one user": ("memory_stats", _given(user=USER)),
    "`search` in one document": ("search", lambda s: {"query": PROJECT, "document_ids": [s.claim["doc_id"]]}),
    "`get_entity_context_bundle` of the hub": ("get_entity_context_bundle", lambda s: {"id": s.hub}),
    "`list_truth_slots` of the hub": ("list_truth_slots", lambda s: {"entity_id": s.hub}),
    "`memory_recall` straight after a write": ("memory_recall", _after_a_write),
}

_SERVED = (STDIO, HTTP, REST, LAMBDA)
_ONLY_BY: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("list_work_items", "claim_work_item", "complete_work_item", "retry_work_item"), (IN_PROCESS,)),
    **dict.fromkeys(("ingest_file", "ingest_directory"), (STDIO, HTTP, REST)),
    "create_upload_url": (HTTP, REST, LAMBDA),
}


def ways_to(tool: str) -> tuple[str, ...]:
    return _ONLY_BY.get(tool, _SERVED)
