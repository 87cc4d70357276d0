"""What a watch does to a document, with its sources on a loopback server."""

from contextlib import closing
from dataclasses import dataclass, replace

import pytest
import trustme

from scrubjay.assembly import local_parser
from scrubjay.services.graph.watching import watch_ticket
from tests.fetching.servers import serving
from tests.services.documents.helpers import BREAD, OTTERS, TAXES, add, cited, listed
from tests.services.graph.graph_client import GraphClient
from tests.world import World

CP850 = "text/plain; charset=cp850"


@dataclass
class Site:
    world: World
    root: str
    pages: dict[str, tuple[bytes, str]]

    def __post_init__(self):
        self.agent = self.world.agent()
        self.graph = GraphClient(self.agent)

    def put(self, page, text, encoding="utf-8", content_type="text/plain"):
        self.pages[f"/{page}"] = text.encode(encoding), content_type
        return f"{self.root}/{page}"

    def upload(self, page, text, encoding="utf-8", **arguments):
        reply = self.agent.upload_document(uri=self.put(page, text, encoding), **arguments)
        self.world.run_jobs()
        return self.agent.get_document_status(document_id=reply["document_id"])["document_id"]

    def check(self, doc_id):
        self.graph.configure_source_watch(doc_id=doc_id, interval_hours=5)
        return self.graph.check_source_watch(doc_id=doc_id)

    def texts(self):
        """By the page that each document cites."""
        found = []
        for item in self.agent.list_documents()["items"]:
            chunks = self.agent.get_document_chunks(document_id=item["document_id"])["chunks"]
            found.append(((item.get("source_uri") or "").rpartition("/")[2], chunks[0]["text"]))
        return sorted(found)


@pytest.fixture
def site(local, tmp_path, monkeypatch):
    authority, pages = trustme.CA(), {}
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    # A parser of its own, since one that has started does not know this authority.
    world = local.another(fetch_private_networks="127.0.0.1/32", tools="all", ports={"parser": local_parser()})

    def respond(request):
        body, content_type = pages[request.path]
        return body, {"Content-Type": content_type}

    with closing(world.ports.parser), serving(respond, authority.issue_cert("127.0.0.1")) as port:
        yield Site(world, f"https://127.0.0.1:{port}", pages)


@pytest.mark.parametrize("wait", [True, False])
def test_a_changed_source_leaves_the_document_to_its_other_source(site, wait):
    shared = site.upload("alpha", OTTERS)
    assert site.upload("beta", OTTERS, wait=wait) == shared
    claim = site.graph.state("Otters", "use", "kelp", doc_id=shared, quote="otters wrap themselves in kelp")
    assert not site.check(shared)["changed"]

    site.put("alpha", TAXES)
    moved = site.check(shared)
    assert site.texts() == [("alpha", TAXES), ("beta", OTTERS)]
    assert (moved["changed"], moved["interval_hours"], moved["document"]["title"]) == (True, 5, "alpha")
    site.agent.patch_rag_config(config_patch={"hybrid_weight": 0})
    assert (cited(site.agent, "alpha"), cited(site.agent, "beta")) == ([moved["doc_id"]], [shared])
    assert site.graph.values(claim) == ["kelp"]

    site.put("alpha", BREAD)
    assert site.graph.check_source_watch(doc_id=shared)["doc_id"] == moved["doc_id"]
    site.put("beta", TAXES)
    assert site.check(shared)["doc_id"] == shared
    assert site.texts() == [("alpha", BREAD), ("beta", TAXES)]


def test_a_schedule_moves_with_its_source(site):
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    site.check(shared)
    site.put("alpha", TAXES)
    site.world.services.jobs.run(watch_ticket("default", shared).wake_up, early=True)
    site.world.run_jobs()
    assert site.texts() == [("alpha", TAXES), ("beta", OTTERS)]
    left = site.graph.get_source_watch(doc_id=shared)
    assert (left["enabled"], "next_check_at" in left) == (False, False)
    assert {"next_check_at", "last_changed_at"} <= site.graph.get_source_watch(doc_id=left["moved_to"]).keys()
    site.put("alpha", BREAD)
    site.world.services.jobs.run(watch_ticket("default", left["moved_to"]).wake_up, early=True)
    assert site.texts() == [("alpha", BREAD), ("beta", OTTERS)]


@pytest.mark.parametrize("is_sent_first", [True, False])
def test_a_copy_without_a_source_keeps_its_text(site, is_sent_first):
    if not is_sent_first:
        site.upload("alpha", OTTERS)
    shared = add(site.agent, OTTERS, filename="mine.md")
    site.upload("alpha", OTTERS)
    site.put("alpha", TAXES)
    site.check(shared)
    assert site.texts() == [("", OTTERS), ("alpha", TAXES)]
    assert listed(site.agent, "filename") == ["alpha", "mine.md"]


def test_a_document_whose_copies_were_not_recorded_keeps_its_text(site):
    shared = site.upload("alpha", OTTERS)

    def as_format_1_shared_it(batch):
        record = site.world.services.reader.get("default", [shared])[shared]
        details = {name: value for name, value in record.details.items() if name != "origin_claim"}
        batch.save(record, replace(record, details=details, claims=[details["content_claim"]]))

    site.world.services.writer.commit("default", as_format_1_shared_it)
    site.put("alpha", TAXES)
    site.check(shared)
    assert site.texts() == [("", OTTERS), ("alpha", TAXES)]


def test_more_copies_than_are_recorded_keep_their_text(site):
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    for number in range(10):
        site.upload("alpha", OTTERS, filename=f"name{number}")
    site.upload("gamma", OTTERS)
    site.upload("beta", BREAD)
    site.put("alpha", TAXES)
    site.check(shared)
    assert site.texts() == [("", OTTERS), ("alpha", TAXES), ("beta", BREAD)]


@pytest.mark.parametrize("wait", [True, False])
def test_a_watch_follows_its_source_to_the_document_that_an_upload_made(site, wait):
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    site.check(shared)
    own = site.upload("alpha", TAXES, wait=wait)
    assert site.texts() == [("alpha", TAXES), ("beta", OTTERS)]
    site.upload("beta", "Basalt is a rock.")
    site.put("alpha", BREAD)
    assert site.graph.check_source_watch(doc_id=shared)["doc_id"] == own
    assert site.texts() == [("alpha", BREAD), ("beta", "Basalt is a rock.")]


def test_a_watch_stays_when_another_source_leaves(site):
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    site.check(shared)
    site.upload("beta", TAXES)
    watch = site.graph.get_source_watch(doc_id=shared)
    assert (watch["enabled"], "moved_to" in watch) == (True, False)


def test_a_watch_stops_when_its_source_joins_a_document_that_shows_another(site):
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    site.check(shared)
    site.upload("gamma", TAXES)
    site.upload("alpha", TAXES)
    watch = site.graph.get_source_watch(doc_id=shared)
    assert (watch["enabled"], "next_check_at" in watch, "another source" in watch["last_error"]) == (False, False, True)


def test_a_source_with_credentials_leaves_by_an_upload_too(site):
    site.upload("alpha?token=1", OTTERS)
    site.upload("beta", OTTERS)
    site.upload("alpha?token=1", TAXES)
    assert site.texts() == [("alpha", TAXES), ("beta", OTTERS)]


def test_a_watch_takes_the_last_source_to_the_document_of_its_failed_upload(site):
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    failed = site.upload("beta", " ")
    site.upload("alpha", TAXES)
    site.put("beta", BREAD)
    assert site.check(shared)["doc_id"] == failed
    assert (cited(site.agent, "otters"), cited(site.agent, "sourdough")) == ([], [failed])


@pytest.mark.parametrize(("later", "is_replaced"), [(BREAD, True), (" ", False)])
def test_the_old_text_goes_only_once_the_other_source_has_a_new_one(site, later, is_replaced):
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    site.upload("beta", later)
    site.put("alpha", TAXES)
    assert (site.check(shared)["doc_id"] == shared) == is_replaced
    assert cited(site.agent, "otters") == ([] if is_replaced else [shared])


def test_a_check_that_is_overtaken_does_not_write_over_the_other_source(site, monkeypatch):
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    site.put("alpha", TAXES)
    parser, parse = site.world.ports.parser, site.world.ports.parser.parse

    def overtaken(*arguments):
        monkeypatch.setattr(parser, "parse", parse)
        site.world.services.jobs.run(watch_ticket("default", shared).wake_up, early=True)
        return parse(*arguments)

    monkeypatch.setattr(parser, "parse", overtaken)
    assert site.check(shared)["source_uri"].endswith("/alpha")
    assert site.texts() == [("alpha", TAXES), ("beta", OTTERS)]


@pytest.mark.parametrize("wait", [True, False])
def test_a_watch_reads_by_the_type_given_at_upload(site, wait):
    doc_id = site.upload("page", f"<p>{OTTERS}</p>", mime_type="text/html", wait=wait)
    assert not site.check(doc_id)["changed"]
    site.put("page", f"Note: <b>{TAXES}</b>")
    assert site.check(doc_id)["changed"]
    assert site.texts() == [("page", f"Note: {TAXES}")]


@pytest.mark.parametrize("wait", [True, False])
def test_each_source_of_a_document_keeps_its_own_type(site, wait):
    shared = site.upload("alpha", "£5 for tea ½", "cp850", mime_type=CP850)
    site.upload("beta", "£5 for tea ½", "cp850", mime_type="text/plain; charset=cp437", wait=wait)
    site.put("alpha", "Ø6 for tea", "cp850")
    site.check(shared)
    site.put("beta", "¥7 for tea", "cp437")
    site.check(shared)
    assert site.texts() == [("alpha", "Ø6 for tea"), ("beta", "¥7 for tea")]


def test_a_type_given_with_known_bytes_is_kept_until_a_new_version_gives_none(site):
    doc_id = site.upload("page", OTTERS)
    site.upload("page", OTTERS, mime_type="text/html")
    site.upload("page", OTTERS)
    site.put("page", "Tea is <b>hot</b>")
    site.check(doc_id)
    assert site.texts() == [("page", "Tea is hot")]
    site.upload("page", TAXES)
    site.put("page", "Ice is <b>cold</b>")
    site.check(doc_id)
    assert site.texts() == [("page", "Ice is <b>cold</b>")]


def test_the_type_assumed_for_a_text_is_not_forced_on_its_source(site):
    uri = site.put("page", f"<title>Tax</title><p>{TAXES}</p><script>track()</script>", content_type="text/html")
    site.check(add(site.agent, OTTERS, filename="page.pdf", source_uri=uri))
    assert site.texts() == [("page", TAXES)]


@pytest.mark.parametrize("others", [1, 9])
def test_the_name_of_a_source_that_has_left_is_erased_with_its_own_document(site, others):
    shared = site.upload("zebrafinch", OTTERS)
    for number in range(others):
        site.upload(f"other{number}", OTTERS)
    site.put("zebrafinch", TAXES)
    site.agent.delete_document(document_id=site.check(shared)["doc_id"])
    site.world.run_jobs()
    assert site.world.traces_of(b"zebrafinch") == []


def test_a_watch_does_not_move_to_an_upload_that_is_still_to_be_read(site):
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    site.check(shared)
    url = site.world.http_agent().create_upload_url(filename="alpha", source_uri=site.put("alpha", TAXES))["upload_url"]
    assert site.graph.refusal("check_source_watch", doc_id=shared)["code"] == "conflict"
    site.world.http().put(url, content=OTTERS)
    site.world.run_jobs()
    assert site.graph.check_source_watch(doc_id=shared)["changed"]
    assert site.texts() == [("alpha", TAXES), ("beta", OTTERS)]


@pytest.fixture
def parted(site):
    """The ids of a document, and of the one that its watch has moved to."""
    shared = site.upload("alpha", OTTERS)
    site.upload("beta", OTTERS)
    site.put("alpha", TAXES)
    return shared, site.check(shared)["doc_id"]


def test_a_watch_that_has_moved_is_turned_off_by_its_old_id(site, parted):
    old, new = parted
    assert site.graph.configure_source_watch(doc_id=old, enabled=False)["doc_id"] == new
    watch = site.graph.get_source_watch(doc_id=new)
    assert (watch["enabled"], "next_check_at" in watch) == (False, False)


def test_a_watch_ends_with_the_document_that_it_moved_to(site, parted):
    old, new = parted
    site.agent.delete_document(document_id=new)
    assert "configure_source_watch" in site.graph.refusal("check_source_watch", doc_id=old)["message"]
    assert site.graph.configure_source_watch(doc_id=old, enabled=False)["doc_id"] == old
    assert site.check(old)["source_uri"].endswith("/beta")
