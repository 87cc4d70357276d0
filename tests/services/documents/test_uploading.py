import threading
from base64 import b64encode
from itertools import permutations

import pytest

from scrubjay.errors import ScrubjayError
from scrubjay.services.documents import building, parsing, uploading
from tests.extraction.samples import pdf, saved, slides
from tests.faults import AwayEmbedder
from tests.services.documents.helpers import BREAD, OTTERS, TAXES, add, add_file, cited, listed, sections

PAGE = b"<html><body><script>var x</script><p>Otters hold hands.</p></body></html>"


def test_a_pdf_is_cited_with_its_page(world):
    agent = world.agent()
    reply = add_file(agent, pdf(TAXES, OTTERS), "notes.pdf")
    assert reply == {"document_id": reply["document_id"], "filename": "notes.pdf", "status": "ready", "chunks_count": 2}
    found = agent.search(query="how do otters sleep")
    first, chunks = found["citations"][0], agent.get_document_chunks(document_id=reply["document_id"])["chunks"]
    assert (first["document_name"], first["page_number"], first["chunk_index"]) == ("notes.pdf", 2, 1)
    assert first["chunk_id"] == chunks[1]["chunk_id"]
    assert found["context"].startswith(f"[1] notes.pdf, page 2\n{OTTERS}")


def test_a_neighbour_from_another_slide_says_which(agent):
    add_file(agent, saved(slides(TAXES, OTTERS, BREAD)), "talk.pptx")
    agent.patch_rag_config(config_patch={"neighbours": 1})
    context = agent.search(query="otters", top_k=1)["context"]
    assert context.startswith("[1] talk.pptx, page 2\n(page 1) ")
    assert context.index("(page 2) ") < context.index(OTTERS) < context.index("(page 3) ") < context.index(BREAD)


def test_the_same_file_makes_no_second_document_however_it_comes(owner, tmp_path):
    (path := tmp_path / "a.txt").write_text(OTTERS)
    first = add(owner, OTTERS, filename="a.txt")
    assert add_file(owner, OTTERS.encode(), "a.txt")["document_id"] == first
    assert owner.upload_document(file_path=str(path))["document_id"] == first
    assert add(owner, OTTERS, session_id="other") != first
    assert add(owner, TAXES, filename="a.txt") != first
    assert len(listed(owner)) == 2


def test_a_copy_that_comes_before_the_first_is_read_cannot_replace_it(local, agent):
    first = add(agent, OTTERS, source_uri="one", wait=False)
    add(agent, OTTERS, source_uri="copy", wait=False)
    local.run_jobs()
    add(agent, TAXES, source_uri="copy")
    assert (cited(agent, "otters"), cited(agent, "otters", "source_uri")) == ([first], ["one"])


def test_the_same_source_under_a_new_name_renames_its_document(agent):
    first = add(agent, OTTERS, source_uri="one", filename="draft.md")
    assert add(agent, OTTERS, source_uri="one", filename="survey.md") == first
    assert agent.upload_document(text=OTTERS, source_uri="one")["duplicate"]
    assert (cited(agent, "survey", "document_name"), cited(agent, "draft")) == (["survey.md"], [])


@pytest.mark.parametrize("wait", [True, False])
def test_the_same_bytes_are_found_by_each_of_their_names(world, wait):
    agent = world.agent()
    first = add(agent, sections(3), filename="draft.md")
    chunks = agent.get_document_chunks(document_id=first)
    assert cited(agent, "survey") == []
    reply = agent.upload_document(text=sections(3), filename="fieldSurvey.md", wait=wait)
    assert (reply["document_id"], reply["status"], reply["duplicate"]) == (first, "ready", True)
    if not wait:
        world.run_jobs()
    assert cited(agent, "survey", "document_name") == cited(agent, "draft", "document_name") == ["draft.md"]
    assert agent.get_document_chunks(document_id=first) == chunks
    agent.reindex_document(document_id=first)
    assert cited(agent, "survey") == [first]


def test_a_name_is_found_that_came_before_the_file_was_read_or_to_an_upload_url(local):
    agent = local.http_agent()
    first = add(agent, OTTERS, filename="draft.md", wait=False)
    add(agent, OTTERS, filename="survey.md", wait=False)
    local.run_jobs()
    local.http().put(agent.create_upload_url(filename="ledger.md")["upload_url"], content=OTTERS)
    local.run_jobs()
    assert [cited(agent, name) for name in ("draft", "survey", "ledger")] == [[first]] * 3


def test_a_second_name_does_not_fail_a_document_in_a_full_space(local, agent):
    first = add(agent, OTTERS, filename="draft.md")
    for letter in "ab":
        agent.memory_import(items=[{"content": f"{letter}{number}{' ' * 15_000}."} for number in range(40)])
    full = local.another(max_space_mb=1).agent()
    assert full.upload_document(text=OTTERS, filename="survey.md")["status"] == "ready"
    assert (cited(agent, "draft"), cited(agent, "survey")) == ([first], [])
    agent.reindex_document(document_id=first)
    assert cited(agent, "survey") == [first]


@pytest.mark.parametrize("by_url", [False, True])
def test_a_charset_corrects_the_document_of_the_same_bytes(local, by_url):
    agent, content, charset = local.http_agent(), "£5 for tea ½".encode("cp850"), "text/plain; charset=cp850"
    first = add_file(agent, content, "tea.txt")["document_id"]
    if by_url:
        local.http().put(agent.create_upload_url(filename="tea.txt", mime_type=charset)["upload_url"], content=content)
        local.run_jobs()
    else:
        add_file(agent, content, "tea.txt", mime_type=charset)
    assert (listed(agent), agent.search(query="tea")["context"]) == ([first], "[1] tea.txt\n£5 for tea ½")


def test_the_same_bytes_join_a_document_that_is_reading_them_again(local, agent):
    first = add_file(agent, OTTERS.encode(), "old.md", source_uri="alpha")["document_id"]
    again = add_file(agent, OTTERS.encode(), "new.md", source_uri="alpha", wait=False)
    assert (again["document_id"], again["status"]) == (first, "processing")
    add_file(agent, OTTERS.encode(), "copy.md")
    local.run_jobs()
    assert (listed(agent), cited(agent, "otters")) == ([first], [first])


@pytest.mark.parametrize("was_guessed", [True, False])
def test_a_copy_leaves_a_charset_that_is_waiting_to_be_read(local, agent, was_guessed):
    content = "£5 for tea ½".encode("cp850")
    if was_guessed:
        add_file(agent, content, "tea.txt")
    first = add_file(agent, content, "tea.txt", mime_type="text/plain; charset=cp850", wait=False)["document_id"]
    add_file(agent, content, "copy.txt")
    local.run_jobs()
    assert (listed(agent), agent.search(query="tea")["context"]) == ([first], "[1] tea.txt\n£5 for tea ½")


@pytest.mark.parametrize("mime_type", ["text/plain", "application/pdf"])
def test_a_copy_of_another_type_leaves_a_document_that_is_read_again(local, agent, mime_type):
    first = add_file(agent, PAGE, "old.html", source_uri="alpha")["document_id"]
    add_file(agent, PAGE, "new.html", source_uri="alpha", wait=False)
    add_file(agent, PAGE, "copy", mime_type=mime_type)
    local.run_jobs()
    assert agent.get_document_status(document_id=first)["status"] == "ready"
    assert (listed(agent), agent.search(query="otters")["context"]) == ([first], "[1] new.html\nOtters hold hands.")


@pytest.mark.parametrize("wait", [True, False])
@pytest.mark.parametrize("types", [*permutations([None, "text/html", "application/pdf; charset=binary"], 2)])
def test_the_same_bytes_under_two_types_are_served_once_if_either_is_right(local, agent, types, wait):
    first = add_file(agent, PAGE, "first", mime_type=types[0], wait=False)
    second = add_file(agent, PAGE, "second", mime_type=types[1], wait=wait)
    local.run_jobs()
    good = agent.get_document_status(document_id=(second if "pdf" in str(types[0]) else first)["document_id"])
    assert (good["status"], len(cited(agent, "otters"))) == ("ready", 1)


def test_a_copy_mends_a_document_whose_bytes_never_came_again(local, agent, monkeypatch):
    def away(*_):
        raise ScrubjayError("unavailable", "The disk is away.")

    first = add_file(agent, OTTERS.encode(), "old.md", source_uri="alpha")["document_id"]
    with monkeypatch.context() as patch:
        patch.setattr(uploading.Uploading, "receive", away)
        again = {"content": b64encode(OTTERS.encode()).decode(), "filename": "new.md", "source_uri": "alpha"}
        assert agent.error("upload_document", **again, wait=False)["code"] == "unavailable"
    copy = add_file(agent, OTTERS.encode(), "copy.md")
    assert (copy["document_id"], copy["status"]) == (first, "ready")


def test_racing_uploads_make_one_document(local):
    local.agent().configure_runtime(extractor="none")
    agents = [local.another().agent() for _ in range(4)]
    threads = [threading.Thread(target=add, args=(agent, sections(40))) for agent in agents]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    local.run_jobs()
    assert listed(agents[0], "chunks_count") == [40]
    assert local.services.reader.state("default").windows == 40


def test_a_changed_file_replaces_its_document_unless_that_also_stands_for_another(owner, tmp_path):
    one, copy = tmp_path / "one.txt", tmp_path / "copy.txt"
    one.write_text(OTTERS)
    first = owner.upload_document(file_path=str(one))["document_id"]
    one.write_text(TAXES)
    assert owner.upload_document(file_path=str(one))["document_id"] == first
    assert (cited(owner, "otters"), cited(owner, "tax returns")) == ([], [first])
    copy.write_text(TAXES)
    owner.upload_document(file_path=str(copy))
    one.write_text(BREAD)
    owner.upload_document(file_path=str(one))
    assert cited(owner, "tax returns") == [first]


@pytest.mark.parametrize("wait", [True, False])
def test_an_unreadable_file_is_failed_with_its_reason_and_not_kept(local, agent, wait):
    locked = pdf(OTTERS, encryption=5, user_pw="secret")
    document_id = add_file(agent, locked, "locked.pdf", wait=wait)["document_id"]
    local.run_jobs()
    status = agent.get_document_status(document_id=document_id)
    assert status["status"] == "failed"
    assert "password" in status["error_message"]
    assert local.traces_of(locked[100:200]) == []


def test_without_waiting_a_job_reads_the_file_over_several_runs(world, monkeypatch):
    agent = world.agent()
    reply = agent.upload_document(text=sections(70), wait=False)
    assert reply["status"] == "processing"
    assert "still being read" in agent.search(query="gasket")["note"]
    embed = building.with_vectors

    def slowly(*arguments):
        now = building.time.monotonic
        monkeypatch.setattr(building.time, "monotonic", lambda: now() + parsing.JOB_SECONDS)
        return embed(*arguments)

    monkeypatch.setattr(building, "with_vectors", slowly)
    wake_up = building.model.ingest_ticket("default", reply["document_id"]).wake_up
    world.services.jobs.run(wake_up)
    assert agent.get_document_status(document_id=reply["document_id"])["chunks_written"] == building.CHUNKS_AT_ONCE
    assert cited(agent, "gasket") == []
    world.run_jobs()
    assert cited(agent, "pump P69", "chunk_index")[0] == 69
    assert [place for place in world.stored() if "uploads/" in place] == []


def test_a_parser_that_stays_away_ends_in_a_failure_that_a_new_upload_mends(local, agent):
    class Away:
        def parse(self, *_):
            raise ScrubjayError("unavailable", "The parser is away.")

    broken = local.another(ports={"parser": Away()})
    document_id = add(broken.agent(), OTTERS)
    broken.run_jobs()
    assert agent.get_document_status(document_id=document_id)["error_message"] == "The parser is away."
    assert add(agent, OTTERS) == document_id
    assert cited(agent, "otters") == [document_id]


def test_with_the_embedder_away_it_is_found_by_keyword_and_heals(local, agent):
    away = local.another(ports={"embedder": AwayEmbedder(local.embedder)}).agent()
    document_id = add(away, OTTERS)
    assert cited(away, "otters kelp") == [document_id]
    assert away.get_system_status()["status"] == "degraded"
    local.run_jobs()
    assert cited(agent, "marine mammals sleeping") == [document_id]


def test_a_document_past_the_quota_fails_and_leaves_no_chunks(local):
    small = local.another(max_space_passages=40)
    reply = small.agent().upload_document(text=sections(60))
    assert (reply["status"], "quota" in reply["error_message"]) == ("failed", True)
    small.run_jobs()
    assert small.services.reader.state("default").windows == 0


def test_a_miss_in_named_documents_says_nothing_of_the_corpus(agent):
    add(agent, OTTERS)
    assert "those documents" in agent.search(query="otters", document_ids=[add(agent, TAXES)])["note"]


def test_an_upload_url_takes_one_file(local):
    agent, http = local.http_agent(), local.http()
    slot = agent.create_upload_url(filename="otters.txt")
    assert http.put(slot["upload_url"][:-1] + "x", content=OTTERS).status_code == 403
    assert http.put(slot["upload_url"], content=OTTERS).status_code == 200
    local.run_jobs()
    assert cited(agent, "otters") == [slot["document_id"]]
    assert http.put(slot["upload_url"], content=TAXES).status_code == 403
    again = agent.create_upload_url(filename="otters.txt")
    http.put(again["upload_url"], content=OTTERS)
    local.run_jobs()
    assert listed(agent) == [slot["document_id"]]
    assert agent.get_document_status(document_id=again["document_id"])["document_id"] == slot["document_id"]


def test_an_upload_url_restores_the_archived_document_of_the_same_bytes(local):
    agent = local.http_agent()
    document_id = add(agent, OTTERS)
    agent.archive_document(document_id=document_id)
    local.http().put(agent.create_upload_url(filename="otters.txt")["upload_url"], content=OTTERS)
    local.run_jobs()
    assert listed(agent) == cited(agent, "otters") == [document_id]


def test_an_unused_upload_url_expires(local, skip_hours):
    agent = local.http_agent()
    slot = agent.create_upload_url(filename="otters.txt")
    skip_hours(1)
    assert local.http().put(slot["upload_url"], content=OTTERS).status_code == 403
    local.run_jobs()
    assert "No file arrived" in agent.get_document_status(document_id=slot["document_id"])["error_message"]


def test_the_servers_files_are_read_only_under_the_listed_folders(local, tmp_path):
    (folder := tmp_path / "open").mkdir()
    (folder / "a.txt").write_text(OTTERS)
    (private := tmp_path / "open-not.txt").write_text(TAXES)
    (folder / "link.txt").symlink_to(private)
    assert local.agent().error("upload_document", file_path=str(folder / "a.txt"))["code"] == "forbidden"
    agent = local.another(document_folders=[folder]).agent()
    assert agent.upload_document(file_path=str(folder / "a.txt"))["status"] == "ready"
    for path in (private, folder / "link.txt", folder / ".." / private.name, tmp_path / "missing"):
        assert agent.error("upload_document", file_path=str(path))["code"] == "forbidden"


@pytest.mark.parametrize(
    "source", [{}, {"text": " "}, {"text": "a", "uri": "s3://a/b"}, {"content": "*"}, {"uri": "a"}]
)
def test_a_bad_source_is_refused_and_makes_nothing(agent, source):
    assert agent.error("upload_document", **source)["code"] == "invalid_argument"
    assert listed(agent) == []


@pytest.mark.parametrize("filename", ["report.pdf", "notes.docx", "v1.2", "page.html", "data.json"])
def test_text_is_read_whatever_it_is_named(agent, filename):
    document_id = add(agent, OTTERS, filename=filename)
    assert cited(agent, "otters") == [document_id]


@pytest.mark.parametrize("text", ["\ufeff", "\x1b[0m"])
def test_a_file_with_nothing_to_read_is_failed(agent, text):
    assert agent.upload_document(text=text)["error_message"] == "The file holds no text."


def test_an_upload_url_does_not_displace_a_version_that_is_still_being_read(local):
    agent, source = local.http_agent(), {"filename": "a.txt", "source_uri": "file:///notes/a.txt"}
    document_id = agent.upload_document(text="Otters hold hands.", wait=False, **source)["document_id"]
    assert agent.error("create_upload_url", **source)["code"] == "conflict"
    local.run_jobs()
    assert agent.get_document_status(document_id=document_id)["status"] == "ready"
    assert agent.create_upload_url(**source)["document_id"] == agent.create_upload_url(**source)["document_id"]
