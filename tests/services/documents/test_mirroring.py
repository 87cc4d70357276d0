import json
from urllib.parse import quote_plus

import pytest

from scrubjay import times
from scrubjay.services.documents.mirroring import MIRROR
from scrubjay.store.jobs import due_tickets
from scrubjay.transport import sqs_worker
from tests.services.documents.helpers import BREAD, OTTERS, TAXES, add, cited, listed

KEY = "inbox/default/default/Q1 a+b/été 100%.txt"
LIBRARY = {"bucket": "library", "prefix": "manuals/", "space": "default", "corpus": "default"}


class Scene:
    def __init__(self, world):
        self.world = world.another(tools="all", attached_buckets=[LIBRARY])
        self.agent, self.s3, self.bucket = self.world.agent(), world.aws.client("s3"), world.settings.bucket
        self.s3.create_bucket(Bucket="library")

    def put(self, key, text, bucket=None):
        self.s3.put_object(Bucket=bucket or self.bucket, Key=key, Body=text.encode())

    def deliver(self, *messages, sweep=False):
        records = [{"messageId": str(n), "body": json.dumps(message)} for n, message in enumerate(messages)]
        reply = sqs_worker.handle(self.world.services, {"Records": records, "sweep": sweep}, lambda: 300)
        assert reply == {"batchItemFailures": []}
        self.world.run_jobs()

    def event(self, key, name="ObjectCreated:Put"):
        change = {"bucket": {"name": self.bucket}, "object": {"key": quote_plus(key, safe="/")}}
        return {"Records": [{"eventName": name, "s3": change}]}


@pytest.fixture
def scene(on_aws):
    return Scene(on_aws)


def test_the_corpus_follows_the_objects_latest_state_whatever_the_events_say(scene):
    created, removed = scene.event(KEY), scene.event(KEY, "ObjectRemoved:Delete")
    scene.put(KEY, OTTERS)
    scene.deliver({"Event": "s3:TestEvent"}, created, created)
    (first,) = scene.agent.search(query="otters")["citations"]
    assert (first["document_name"], first["source_uri"]) == ("Q1 a+b/été 100%.txt", f"s3://{scene.bucket}/{KEY}")
    scene.deliver(created)
    assert cited(scene.agent, "otters", "chunk_id") == [first["chunk_id"]]
    scene.put(KEY, TAXES)
    scene.deliver(removed)
    assert (cited(scene.agent, "otters"), cited(scene.agent, "tax returns")) == ([], [first["document_id"]])
    scene.s3.delete_object(Bucket=scene.bucket, Key=KEY)
    scene.deliver(removed, created)
    assert (listed(scene.agent), scene.world.traces_of(b"Quarterly")) == ([], [])


def test_an_object_that_becomes_unreadable_is_failed_and_no_longer_cited(scene):
    for text in (OTTERS, "%PDF-1.7 broken"):
        scene.put(KEY, text)
        scene.deliver(scene.event(KEY))
    assert (listed(scene.agent, "status"), cited(scene.agent, "otters")) == (["failed"], [])


def test_keys_that_name_no_corpus_are_passed_over(scene):
    keys = [
        "inbox/a.txt",
        "inbox/default/a.txt",
        "inbox/default//a.txt",
        "inbox/a|b/c/d.txt",
        "inbox/default/default/f/",
    ]
    for key in keys:
        scene.put(key, OTTERS)
    scene.deliver(*map(scene.event, keys))
    assert scene.agent.list_corpora()["items"] == []


def test_an_attached_folder_is_read_in_and_followed_without_events(scene):
    for key, text in {"manuals/a/one.txt": OTTERS, "manuals/two.txt": TAXES, "payroll/three.txt": BREAD}.items():
        scene.put(key, text, "library")
    scene.deliver(sweep=True)
    assert sorted(listed(scene.agent, "filename")) == ["a/one.txt", "two.txt"]
    scene.agent.delete_document(document_id=cited(scene.agent, "tax returns")[0])
    scene.s3.delete_object(Bucket="library", Key="manuals/a/one.txt")
    scene.deliver(sweep=True)
    assert listed(scene.agent) == []
    scene.put("manuals/two.txt", BREAD, "library")
    keys = ("manuals/two.txt", "payroll/three.txt")
    scene.deliver(*({"detail": {"bucket": {"name": "library"}, "object": {"key": key}}} for key in keys))
    assert cited(scene.agent, "sourdough", "source_uri") == ["s3://library/manuals/two.txt"]


def test_comparing_an_unchanged_folder_asks_after_no_single_object(scene, monkeypatch):
    scene.put("manuals/one.txt", OTTERS, "library")
    scene.deliver(sweep=True)
    asked = []
    monkeypatch.setattr(scene.world.ports.objects, "describe", lambda *where: asked.append(where) or True)
    scene.deliver(sweep=True)
    assert asked == []


def test_a_uri_is_one_document_however_often_it_is_sent(scene):
    agent = scene.world.another(fetch_buckets={"default": ["s3://library"]}).agent()
    ids = set()
    for text in (OTTERS, TAXES):
        scene.put("notes.txt", text, "library")
        ids.add(agent.upload_document(uri="s3://library/notes.txt")["document_id"])
    scene.s3.delete_object(Bucket="library", Key="notes.txt")
    assert agent.upload_document(uri="s3://library/notes.txt")["status"] == "failed"
    assert (cited(agent, "otters"), cited(agent, "tax returns")) == ([], list(ids))
    assert agent.error("upload_document", uri=f"s3://{scene.bucket}/{KEY}")["code"] == "forbidden"


@pytest.mark.parametrize("wait", [True, False])
def test_the_same_bytes_inline_and_by_uri_are_one_document_that_can_be_watched(scene, wait):
    agent = (world := scene.world.another(fetch_buckets={"default": ["s3://library"]})).agent()
    scene.put("otters.txt", OTTERS, "library")
    scene.put("taxes.txt", TAXES, "library")
    inline = add(agent, OTTERS)
    for name in ("otters", "taxes"):
        agent.upload_document(uri=f"s3://library/{name}.txt", wait=wait)
    world.run_jobs()
    assert agent.upload_document(text=TAXES)["duplicate"]
    assert listed(agent, "source_uri") == ["s3://library/taxes.txt", "s3://library/otters.txt"]
    agent.configure_source_watch(doc_id=inline)
    scene.put("otters.txt", BREAD, "library")
    checked = agent.check_source_watch(doc_id=inline)["data"]
    assert agent.upload_document(uri="s3://library/otters.txt")["document_id"] == checked["doc_id"]
    assert (checked["changed"], cited(agent, "sourdough")) == (True, [checked["doc_id"]])
    assert cited(agent, "kelp") == [inline]


@pytest.mark.parametrize("tool", ["clear_session", "bulk_delete_session"])
def test_a_repeated_event_does_not_undo_the_deletion_of_a_corpus(scene, tool):
    other = "inbox/default/default/taxes.txt"
    events = scene.event(KEY), scene.event(other)
    scene.put(KEY, OTTERS)
    scene.put(other, TAXES)
    scene.deliver(*events)
    scene.agent.delete_document(document_id=cited(scene.agent, "tax returns")[0])
    scene.agent.call(tool, confirm=True)
    scene.world.services.documents.mirroring.noticed(scene.bucket, KEY)
    for ticket in due_tickets(scene.world.ports.data, times.now()):
        if ticket.kind == MIRROR:  # Before the erasure's job.
            scene.world.services.jobs.run(ticket.wake_up)
    for _ in range(2):
        assert listed(scene.agent) == []
        scene.deliver(*events)
    assert listed(scene.agent) == []
    scene.put(KEY, BREAD)
    scene.s3.delete_object(Bucket=scene.bucket, Key=other)
    scene.deliver(*events)
    assert cited(scene.agent, "sourdough") == listed(scene.agent) != []
