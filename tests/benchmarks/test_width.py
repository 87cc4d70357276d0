import random

import numpy as np
import pytest

from benchmarks import million
from benchmarks.aws_prices import WAIT_SECONDS
from benchmarks.locomo import Turn
from benchmarks.width import run
from benchmarks.width.cases import CASES, ways_to
from benchmarks.width.dynamodb import TablesAsDynamoDb
from benchmarks.width.filling import Texts
from benchmarks.width.running import Effort, check, every_case, staged, timed
from benchmarks.width.stores import Stores
from benchmarks.width.vectors import ColumnIndex
from benchmarks.width.ways import IN_PROCESS, LAMBDA, REST
from localcloud.vectors.index import Index
from scrubjay.adapters.aws.dynamo_table import DynamoTable
from scrubjay.adapters.local.sqlite_table import SqliteTable
from scrubjay.ports.table import ABSENT, Check, Conflict, Delete, Key, Put
from scrubjay.tools.catalogue import TOOLS

ONCE = Effort(reads=0, writes=0, in_rounds=False)
THINGS = ["bicycle", "garden", "piano", "kitchen", "camera"]


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    said = [f"I {verb} my {thing} last week." for verb in ("mended", "sold", "cleaned", "painted") for thing in THINGS]
    turns = [Turn(id="", session="", speaker="Ana", occurred_at="", content=f"Ana: {text}") for text in said]
    return Stores(
        Texts(turns, [f"What did Ana do with the {thing}?" for thing in THINGS]), tmp_path_factory.mktemp("work")
    )


def test_every_tool_has_a_case():
    assert CASES.keys() == TOOLS.keys()


def test_every_case_does_its_work(stores):
    timed = {case for way in (REST, IN_PROCESS) for case in every_case(way, stores.mixed(150), stores.texts, ONCE)}
    assert timed >= TOOLS.keys()


def test_the_whole_run_gives_a_figure_for_each_way_to_each_tool(stores):
    results = run(stores, [150], 3, ONCE)
    assert [(tool, way) for tool in TOOLS for way in ways_to(tool) if not results.series(way, tool)] == []
    assert results.series("Lambda", "memory_remember")[0].counts.write_units > 0
    assert all(f"`{tool}`" in results.every_tool() for tool in TOOLS)
    assert "| `memory_recall` |" in results.modelled() and "Modelled" not in results.every_tool()
    assert "straight after a write" in results.summary()


def test_the_wiki_is_given_the_same_work_whatever_ran_before(stores):
    def counted(tool):
        counts = timed(way, scene, tool, CASES[tool], Effort(writes=1)).counts
        way.rest()
        return counts.table_trips, counts.write_units

    with staged(LAMBDA, stores.mixed(150), stores.texts) as (way, scene):
        alone = counted("create_wiki_from_graph")
        for tool in ("create_entity_simple", "merge_entities", "compile_wiki_article"):
            counted(tool)
        assert counted("create_wiki_from_graph") == alone
        page = scene.call("create_wiki_from_graph", **CASES["create_wiki_from_graph"](scene))
    assert [item["outcome"] for item in page["items"]] == ["compiled"] * 3


def test_planted_memories_are_found_through_the_remote_path(stores):
    found = million.run(stores, 300, Effort(reads=0, writes=0))
    assert found.places.count(1) > len(million.PLANTED) // 2
    assert found.samples["`memory_recall`"].counts.modelled_wait_ms > 1000 * WAIT_SECONDS["s3vectors"]


@pytest.mark.parametrize(
    "reply",
    [
        {"results": []},
        {"results": [{}], "degraded_stages": ["index_lag"]},
        {"ok": True, "data": {"entities": {"error": {"code": "unavailable"}}}},
        {"items": [{"status": "failed"}]},
    ],
)
def test_a_call_that_did_nothing_is_not_timed(reply):
    with pytest.raises(RuntimeError, match="did not do its work"):
        check([reply])


def test_a_store_is_kept_until_what_it_was_built_from_changes(stores):
    built = []
    for about in ("one", "one", "other"):
        stores.kept("empty", built.append, about=about)
    assert len(built) == 2


def test_the_index_in_columns_answers_as_the_stand_in_does():
    chance, numbers = random.Random(1), np.random.default_rng(1)
    configuration = {"nonFilterableMetadataKeys": ["terms"], "textSearchConfigurations": [{"metadataKey": "terms"}]}
    pair = Index({"distanceMetric": "cosine", "dimension": 16, "metadataConfiguration": configuration}), ColumnIndex()

    def vector():
        return {"float32": [127.0, *numbers.integers(-127, 128, 15).astype(float).tolist()]}

    def words():
        return " ".join(chance.choices([f"w{n}" for n in range(30)], k=chance.randrange(1, 9)))

    for first in (0, 150):
        about = [{"terms": words(), "time": n % 50} | ({"user": f"u{n % 4}"} if n % 3 else {}) for n in range(200)]
        vectors = [{"key": f"k{n}", "data": vector(), "metadata": one} for n, one in enumerate(about, first)]
        for index in pair:
            index.put({"vectors": vectors})
            index.delete({"keys": [f"k{n}" for n in range(0, 100, 7)]})
    either = {"$or": [{"time": {"$gt": 40}}, {"$and": [{"user": {"$in": ["u1", "u2"]}}, {"time": {"$lte": 9}}]}]}
    for where in ({"user": {"$nin": ["u1"]}}, {"user": {"$eq": "u2"}}, either):
        query = {"topK": 20, "filter": where, "queryVector": vector()}
        query["queryTexts"] = [{"metadataKey": "terms", "text": words()}]
        expected, found = (index.query(query)["vectors"] for index in pair)
        assert len(expected) == 20
        assert found == expected


def test_tables_as_dynamodb_answer_and_charge_as_the_stand_in_does(aws, tmp_path):
    def exercise():
        aws.calls.clear()
        table, keys = DynamoTable("data"), [Key("p", f"{n:02}") for n in range(12)]
        table.transact([Put(key, {"x": b"x" * 700 * n}, ABSENT, "v") for n, key in enumerate(keys[:10])])
        table.transact([Put(keys[9], {}, "v", "w")])
        table.transact([Delete(keys[8], "v"), Check(keys[7], "v")])
        for refused in ([Put(keys[0], {}, ABSENT)], [Delete(keys[1]), Check(keys[9], "v")]):
            with pytest.raises(Conflict):
                table.transact(refused)
        read = table.get_many(keys), table.query("p", after="01", limit=4), table.query("p", descending=True)
        return read, table.query("none"), [(call.read_units, call.write_units) for call in aws.calls]

    expected = exercise()
    aws.services["dynamodb"] = TablesAsDynamoDb({"data": SqliteTable(tmp_path / "data.db")}).answer
    assert exercise() == expected
