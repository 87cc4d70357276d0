"""What an upload does to the document that its source shared with others."""

import pytest

from tests.services.documents.helpers import BREAD, OTTERS, TAXES, add, add_file, cited, listed


@pytest.fixture(params=["waiting", "not waiting", "upload URL"])
def send(request, local):
    agent = local.http_agent()

    def send(source, text):
        named = {"filename": f"{source}.md", "source_uri": source}
        if request.param == "upload URL":
            local.http().put(agent.create_upload_url(**named)["upload_url"], content=text)
        else:
            add_file(agent, text.encode(), wait=request.param == "waiting", **named)
        if request.param != "waiting":
            local.run_jobs()

    return send


@pytest.fixture
def shared(agent):
    add(agent, OTTERS, filename="alpha.md", source_uri="alpha")
    return add(agent, OTTERS, filename="beta.md", source_uri="beta")


def served(agent):
    """Each text that is searched, with the source that it cites."""
    ready = [item for item in agent.list_documents()["items"] if item["status"] == "ready"]
    return sorted(
        (item.get("source_uri") or "", agent.get_document_chunks(document_id=item["document_id"])["chunks"][0]["text"])
        for item in ready
    )


@pytest.mark.parametrize(("moving", "staying"), [("alpha", "beta"), ("beta", "alpha")])
def test_a_source_with_new_bytes_leaves_the_old_text_to_the_other(agent, shared, send, moving, staying):
    send(moving, TAXES)
    assert served(agent) == sorted([(moving, TAXES), (staying, OTTERS)])
    agent.patch_rag_config(config_patch={"hybrid_weight": 0})
    assert (cited(agent, moving, "source_uri"), cited(agent, staying)) == ([moving], [shared])
    send(staying, BREAD)
    assert served(agent) == sorted([(moving, TAXES), (staying, BREAD)])
    assert cited(agent, "sourdough") == [shared]


def test_a_failed_upload_takes_nothing_until_one_succeeds(agent, shared, send):
    send("alpha", " ")
    assert served(agent) == [("alpha", OTTERS)]
    send("alpha", TAXES)
    assert served(agent) == [("alpha", TAXES), ("beta", OTTERS)]


def test_a_source_stays_until_its_new_text_is_served(local, agent, shared):
    add(agent, TAXES, source_uri="alpha", wait=False)
    assert served(agent) == [("alpha", OTTERS)]
    local.run_jobs()
    assert served(agent) == [("alpha", TAXES), ("beta", OTTERS)]


def test_a_source_moves_from_one_shared_document_to_another(agent, shared, send):
    send("gamma", TAXES)
    send("alpha", TAXES)
    assert served(agent) == [("beta", OTTERS), ("gamma", TAXES)]
    send("gamma", BREAD)
    assert served(agent) == [("alpha", TAXES), ("beta", OTTERS), ("gamma", BREAD)]


def test_the_same_bytes_again_part_nothing(agent, shared, send):
    send("alpha", OTTERS)
    assert served(agent) == [("alpha", OTTERS)]
    send("alpha", TAXES)
    assert served(agent) == [("alpha", TAXES), ("beta", OTTERS)]


@pytest.mark.parametrize("second", [TAXES, BREAD])
def test_the_old_text_is_archived_when_its_last_source_has_left(local, agent, shared, second):
    add(agent, TAXES, source_uri="alpha", wait=False)
    add(agent, second, source_uri="beta", wait=False)
    local.run_jobs()
    assert cited(agent, "otters") == []
    assert agent.get_document_status(document_id=shared)["status"] == "archived"
    add(agent, OTTERS, filename="gamma.md", source_uri="gamma")
    assert cited(agent, "otters", "document_name") == ["gamma.md"]


@pytest.mark.parametrize("latest", [OTTERS, BREAD, "Basalt is a volcanic rock."])
def test_an_upload_that_is_read_late_does_not_undo_a_later_one(local, agent, shared, latest):
    add(agent, BREAD, source_uri="delta")
    add(agent, TAXES, source_uri="gamma", wait=False)
    add(agent, TAXES, source_uri="alpha", wait=False)
    add(agent, latest, source_uri="alpha")
    local.run_jobs()
    for other in ("beta", "gamma", "delta"):
        add(agent, f"Nothing is left at {other}.", source_uri=other)
    assert [pair for pair in served(agent) if "Nothing" not in pair[1]] == [("alpha", latest)]


def test_a_source_leaves_for_a_document_that_has_no_room_to_record_it(agent, shared):
    for number in range(9):
        add(agent, TAXES, source_uri=f"other{number}")
    add(agent, TAXES, source_uri="alpha")
    assert served(agent) == [("beta", OTTERS), ("other0", TAXES)]


def test_sources_are_shared_anew_while_their_corpus_is_being_erased(local, owner, shared):
    owner.clear_session(confirm=True)
    add(owner, TAXES, source_uri="alpha")
    add(owner, TAXES, source_uri="beta")
    local.run_jobs()
    add(owner, BREAD, source_uri="alpha")
    assert served(owner) == [("alpha", BREAD), ("beta", TAXES)]


def test_the_name_of_a_source_that_has_left_is_erased_with_its_own_document(local, owner):
    for source in ("zebrafinch", "beta"):
        add(owner, OTTERS, filename=source, source_uri=source)
    owner.delete_document(document_id=add(owner, TAXES, source_uri="zebrafinch"))
    local.run_jobs()
    assert (listed(owner, "filename"), local.traces_of(b"zebrafinch")) == (["beta"], [])


def test_a_source_never_inherits_a_text_by_failing_with_the_same_bytes(agent, local):
    add(agent, TAXES, source_uri="alpha")
    for source in ("alpha", "beta"):
        add_file(agent, b" ", f"{source}.md", source_uri=source, wait=False)
    local.run_jobs()
    add(agent, OTTERS, source_uri="alpha")
    local.run_jobs()
    assert cited(agent, "quarterly tax returns") == []
    assert served(agent) == [("alpha", OTTERS)]


def test_an_unreadable_upload_does_not_displace_one_that_is_still_being_read(agent, local):
    add_file(agent, OTTERS.encode(), "alpha.md", source_uri="alpha", wait=False)
    error = agent.error("upload_document", content="IA==", filename="alpha.md", source_uri="alpha")
    assert (error["code"], "no text" in error["message"]) == ("unreadable", True)
    local.run_jobs()
    assert served(agent) == [("alpha", OTTERS)]


@pytest.mark.parametrize(("held", "overtaking"), [(OTTERS, TAXES), (TAXES, OTTERS)], ids=["known", "new"])
def test_two_uploads_at_once_from_a_new_source_leave_it_one_text(world, monkeypatch, held, overtaking):
    one, other = world.agent(), world.another()
    add(one, OTTERS, source_uri="beta")
    # Writers in one lane would conflict anyway.
    world.services.writer._lane, other.services.writer._lane = 0, 1
    transact = world.services.writer._transact

    def overtaken(actions, witness):
        if witness:
            monkeypatch.undo()
            other.call("upload_document", text=overtaking, source_uri="alpha")
        transact(actions, witness)

    monkeypatch.setattr(world.services.writer, "_transact", overtaken)
    add(one, held, source_uri="alpha")
    world.run_jobs()
    add(one, BREAD, source_uri="beta")  # A shared document shows only its first source.
    assert served(one) == [("alpha", held), ("beta", BREAD)]
