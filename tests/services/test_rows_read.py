"""What a call reads follows its answer, and not the size of the space."""

import pytest

from scrubjay.ports.table import Table
from tests.services.graph.graph_client import GraphClient


class CountingTable(Table):
    def __init__(self, table):
        self._table, self.keys, self.records = table, 0, 0

    def get_many(self, keys):
        self.records += len(keys)
        return self._table.get_many(keys)

    def query(self, partition, **bounds):
        rows = self._table.query(partition, **bounds)
        self.keys += len(rows)
        return rows

    def _commit(self, actions):
        self._table.transact(actions)

    def scrub(self):
        self._table.scrub()


class Counted:
    def __init__(self, local):
        self.table = CountingTable(local.ports.data)
        self.world = local.another(ports={"data": self.table})
        self.agent, self.worker = self.world.agent(), self.world.agent("pipeline")
        self.graph = GraphClient(self.agent)

    def read_by(self, tool, **arguments):
        """Keys of listings, and records."""
        self.table.keys = self.table.records = 0
        (self.worker if tool == "list_work_items" else self.agent).call(tool, **arguments)
        return self.table.keys, self.table.records


@pytest.fixture
def counted(local):
    return Counted(local)


def test_counting_memories_reads_only_the_callers_personal_ones(counted):
    counted.agent.remember("I keep a diary.", scope="personal")
    before = counted.read_by("memory_stats"), counted.read_by("tenant_stats")
    ids = counted.agent.memory_import(items=[{"content": f"Crate {n} holds apples."} for n in range(30)])["ids"]
    counted.agent.memory_pin(memory_id=ids[0])
    counted.agent.memory_forget(memory_id=ids[1])
    counted.agent.memory_forget(memory_id=ids[2], hard_delete=True)
    counted.agent.memory_update(memory_id=ids[3], content="Crate 3 holds pears.")
    counted.agent.remember("Crate 4 holds plums.", supersedes=ids[4])
    assert (counted.read_by("memory_stats"), counted.read_by("tenant_stats")) == before
    expected = {"total": 29, "shared": 28, "personal": 1, "pinned": 1, "forgotten": 1, "replaced": 1}
    assert counted.agent.memory_stats() == expected


def test_counts_are_right_before_and_after_a_bulk_deletes_job(counted):
    counted.agent.memory_import(items=[{"content": f"Crate {n} is full.", "user": f"u{n % 2}"} for n in range(6)])
    counted.agent.memory_forget(user="u0")
    for _ in range(2):
        counts = counted.agent.memory_stats()
        assert (counts["total"], counts["forgotten"]) == (3, 3)
        counted.world.run_jobs()


def test_more_documents_add_no_reads_to_a_page(counted):
    def add(numbers):
        claims = [counted.graph.state(f"Team {n}", "uses", "Postgres") for n in numbers]
        counted.world.run_jobs()
        return claims[0]

    def reads():
        whole = [counted.read_by(tool, **arguments) for tool, arguments in pages.items()]
        # These count keys, so only their records are held still.
        return whole, [counted.read_by(tool, **arguments)[1] for tool, arguments in surveys.items()]

    counted.graph.create_entity_simple(name="Acme")
    counted.graph.create_entity_simple(name="Acme Inc.")
    counted.agent.upload_document(content="AAECAwD/", filename="unreadable.bin")
    first = add(range(9))
    counted.graph.create_wiki_from_graph(limit=2)
    pages = {"list_identity_candidates": {}, "create_wiki_from_graph": {"limit": 2}, "list_work_items": {}}
    surveys = {"get_gc_status": {}, "list_truth_slots": {"entity_id": first["subject_id"]}}
    before = reads()
    add(range(9, 20))
    assert reads() == before
    # The vocabulary, and one document for each of two predicates, which may be the same one.
    assert counted.read_by("list_predicates")[1] <= 3
    assert len(counted.graph.list_identity_candidates()["items"]) == 1
    assert counted.agent.get_gc_status()["documents"] == 21


def test_a_bundle_and_a_chain_read_nothing_of_the_rest_of_the_graph(counted):
    def reads():
        bundle = counted.read_by("get_entity_context_bundle", id=claim["subject_id"])
        return bundle, counted.read_by("get_provenance", id=claim["id"])

    counted.graph.register_predicate(predicate_id="led_by", policy="supersede_by_recency")
    claim = counted.graph.state("Heron", "led_by", "Ana")
    before = reads()
    facts = [{"subject": f"Crane {n}", "predicate": "led_by", "object": "Bo", "quote": "Bo leads"} for n in range(30)]
    counted.graph.assert_facts(doc_id=counted.graph.ingest("Bo leads the cranes."), facts=facts)
    assert reads() == before


def fund(graph, numbers, **more):
    doc_id = graph.ingest(f"The office funds projects, from number {numbers[0]}.")
    facts = [
        {"subject": "Office", "predicate": "funds", "object": f"Project {n}", "quote": "office funds"} for n in numbers
    ]
    for start in range(0, len(facts), 50):
        stated = graph.assert_facts(doc_id=doc_id, facts=[fact | more for fact in facts[start : start + 50]])
    return {"entity_id": stated["items"][0]["subject_id"]}


def test_a_crowded_slot_is_read_only_until_its_reply_is_full(counted):
    office = fund(counted.graph, range(200))
    [slot] = counted.graph.list_truth_slots(**office)["items"]
    assert (slot["current_count"], "counted_in_part" in slot) == (200, False)
    fund(counted.graph, range(200, 210))
    _, records = counted.read_by("list_truth_slots", **office)
    fund(counted.graph, range(210, 260))
    assert counted.read_by("list_truth_slots", **office)[1] <= records + 2  # The third document and its mention.
    [slot] = counted.graph.list_truth_slots(**office)["items"]
    assert (len(slot["current"]), slot["current_count"], slot["counted_in_part"]) == (10, 200, True)


def test_a_current_value_is_found_behind_many_that_have_ended(counted):
    fund(counted.graph, [0])
    office = fund(counted.graph, range(1, 211), valid_to="2001")
    [slot] = counted.graph.list_truth_slots(**office)["items"]
    assert [fact["object"] for fact in slot["current"]] == ["Project 0"]
    assert (slot["assertion_count"], "counted_in_part" in slot) == (211, False)


def test_listing_slots_skips_the_keys_of_a_crowded_one_and_misses_none(counted):
    office = fund(counted.graph, range(410))
    names = [f"rents_{letter}" for letter in "abcdefgh"]
    for name in names:
        fund(counted.graph, [name, f"{name} annex"], predicate=name)
    slots = counted.graph.list_truth_slots(**office)["items"]
    counts = [(slot["predicate"], slot["assertion_count"]) for slot in slots]
    assert counts == [("funds", 200), *((name, 2) for name in names)]
    keys, _ = counted.read_by("list_truth_slots", **office)
    fund(counted.graph, range(410, 460))
    assert counted.read_by("list_truth_slots", **office)[0] <= keys + 1  # The new document's mention.


@pytest.mark.parametrize("tool", ["list_corpora", "get_system_status", "get_gc_status"])
def test_counting_documents_reads_no_key_for_each(counted, tool):
    def add(numbers):
        return [counted.agent.upload_document(text=f"Crate {n} is full.")["document_id"] for n in numbers]

    counted.agent.archive_document(document_id=add(range(3))[0])
    before = counted.read_by(tool)
    add(range(3, 8))
    assert counted.read_by(tool) == before
