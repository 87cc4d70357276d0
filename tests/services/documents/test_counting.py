"""The running totals of documents agree with their listing, for every caller."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from scrubjay.cli.main import main
from scrubjay.services.documents import browsing
from scrubjay.store.passage import PINNABLE
from scrubjay.tools import documents

CORPORA = ["a", "a b", "a-", "ab", "é", "\N{OWL}" * 256]


def keys_of(world):
    pins = [{}, {"user": "al"}, {"user": "al", "agent": "scout"}, {"user": "bo"}]
    return [world.key("admin" if not pin else "writer", **pin) for pin in pins]


def corpora_of(world, key):
    items, cursor = [], {}
    while True:
        page = world.call("list_corpora", key, limit=2, **cursor)
        items += [(item["session_id"], item["documents"]) for item in page["items"]]
        if not page["next_cursor"]:
            return items
        cursor = {"cursor": page["next_cursor"]}


def check(world, keys):
    for key in keys:
        listed = {name: world.call("list_documents", key, session_id=name)["items"] for name in CORPORA}
        assert corpora_of(world, key) == [(name, len(items)) for name, items in listed.items() if items]
        for name, items in listed.items():
            status = world.call("get_system_status", key, session_id=name)
            archived = Counter(item["status"] == "archived" for item in items)
            assert (status["documents"], status["archived_documents"]) == (archived[False], archived[True])


@pytest.mark.parametrize("seed", range(2))
def test_totals_follow_every_change_and_a_restore(local, seed, tmp_path_factory):
    rng, world = random.Random(seed), local.another(auth=True, tools="all")
    keys = keys_of(world)
    for step in range(70):
        key, corpus, chance = rng.choice(keys), {"session_id": rng.choice(CORPORA)}, rng.random()
        items = world.call("list_documents", key, **corpus)["items"]
        if chance < 0.55 or not items:
            world.call("upload_document", key, text=f"Crate {rng.randrange(9)} is full.", **corpus)
        elif chance < 0.8:
            one = rng.choice(items)
            tool = "restore_document" if one["status"] == "archived" else "archive_document"
            world.call(tool, key, document_id=one["document_id"], **corpus)
        elif chance < 0.9:
            world.call("delete_document", keys[0], document_id=items[0]["document_id"], **corpus)
        elif chance < 0.95:
            world.call("clear_session", keys[0], confirm=True, **corpus)
        else:
            world.call("erase_user", keys[0], user="al", confirm=True)
        if step % 10 == 9:
            check(world, keys)
        if step == 40:
            world.run_jobs()
    backup, folder = str(tmp_path_factory.mktemp("backup") / "all.zip"), ["--data-dir", str(world.folder)]
    assert main(["backup", backup, *folder]) == main(["restore", backup, "--force", *folder]) == 0
    check(world, keys)
    world.run_jobs()
    check(world, keys)
    assert corpora_of(world, keys[0])


def test_uploads_from_several_processes_are_all_counted(world):
    def upload(number):
        process = world.another()
        for crate in range(3):
            process.call("upload_document", text=f"Crate {number}.{crate} is full.")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(upload, range(3)))
    assert world.call("list_corpora")["items"] == [{"session_id": "default", "documents": 9}]


def test_a_corpus_name_goes_with_its_last_document(local):
    local = local.another(tools="all")
    made = local.call("upload_document", text="The crate is full.", session_id="quillwort")
    local.call("delete_document", document_id=made["document_id"], session_id="quillwort")
    local.run_jobs()
    assert local.traces_of(b"quillwort", b"quillwort".hex().encode()) == []


def test_a_count_that_stops_at_its_limit_says_so(local, monkeypatch):
    monkeypatch.setattr(browsing, "MAX_GROUPS", 2)
    monkeypatch.setattr(documents, "_GROUPS_SURVEYED", 2)
    world = local.another(auth=True, tools="all")
    admin, *pinned = keys_of(world)
    for number, (key, is_partial) in enumerate(zip(pinned, [False, False, True], strict=True)):
        world.call("upload_document", key, text="The crate is full.")
        status = world.call("get_system_status", admin)
        assert (status["documents"], "counted_in_part" in status) == (min(number + 1, 2), is_partial)
    assert "holds at least 2 documents" in world.call("get_document_context", admin)["context"]
    assert "delete at least 2 documents" in world.call("clear_session", admin)["message"]
    assert world.call("rebuild_collection", admin, confirm=True)["counted_in_part"]
    assert world.call("clear_session", admin, confirm=True)["counted_in_part"]
    assert world.call("list_documents", admin)["items"] == []


def test_the_largest_transaction_of_an_upload_fits(local):
    world = local.another(auth=True, tools="all")
    use = partial(world.call, "upload_document", key := world.key("writer", **dict.fromkeys(PINNABLE, "al")))
    world.call("patch_rag_config", key, config_patch={"chunk_size": 2000})
    world.call("archive_document", key, document_id=use(text="The crate is full.", source_uri="crate")["document_id"])
    for count in (18, 22):
        # Each chunk is long enough for a blob.
        text = "\n\n".join(f"# Part {n} of {count}\n\n{'государственный ' * 700}" for n in range(count))
        reply = use(text=text, source_uri="crate")
        assert (reply["status"], reply["chunks_count"]) == ("ready", count)
        world.call("archive_document", key, document_id=reply["document_id"])


def test_a_search_of_an_empty_corpus_names_others_from_a_bounded_read(local, monkeypatch):
    world = local.another(auth=True)
    admin, *pinned = keys_of(world)
    for key in pinned:
        world.call("upload_document", key, text="The crate is full.", session_id="crates")
    world.call("upload_document", admin, text="The sack is full.", session_id="sacks")
    assert "`session_id`: crates, sacks." in str(world.call("search", admin, query="crate"))
    monkeypatch.setattr(browsing, "_GROUPS_FOR_A_HINT", len(pinned))
    assert "`session_id`: crates." in str(world.call("search", admin, query="crate"))
