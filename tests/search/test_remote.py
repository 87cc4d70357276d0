"""Recall with the in-memory index turned off."""

import pytest

from scrubjay.search import remote
from scrubjay.store.jobs import FOLLOW, standing_ticket


@pytest.fixture
def large(on_aws):
    return on_aws.another(index_budget_mb=0)


def vector_calls(world, operation):
    return [call for call in world.aws.calls if call.operation == operation]


def test_a_write_is_found_before_and_after_the_index_is_fed(large):
    agent = large.agent()
    agent.memory_import(
        items=[{"content": "I keep bees"}, {"content": "ERR_4012 is the proxy"}, {"content": "我下周去东京"}]
    )
    for _ in range(2):
        assert [agent.recall(query)[0] for query in ("honey insects", "ERR_4012", "东京")] == agent.listed()[::-1]
        large.run_jobs()
    assert len(vector_calls(large, "PutVectors")) == 1
    assert not large.services.searcher.replicas.holds("default")


def test_a_delete_or_an_update_holds_while_the_index_lags(large):
    agent = large.agent()
    erased, edited = agent.remember("heron erased"), agent.remember("heron edited")
    agent.remember("heron in bulk", user="al")
    large.run_jobs()
    agent.memory_forget(memory_id=erased, hard_delete=True)
    agent.memory_forget(user="al")
    agent.memory_update(memory_id=edited, content="heron as it is now")
    assert agent.recall("heron") == ["heron as it is now"]


def test_one_user_is_found_among_many_with_the_same_words(large):
    agent = large.agent()
    agent.memory_import(items=[{"content": f"My locker is number {n}", "user": f"u{n}"} for n in range(130)])
    agent.remember("My locker is elsewhere", user="u7", tenant="other")
    large.run_jobs()
    assert all(agent.recall("locker", user=f"u{n}") == [f"My locker is number {n}"] for n in (0, 7, 129))


def test_neighbouring_turns_are_fetched_beside_the_hits(large, monkeypatch):
    monkeypatch.setattr(remote, "_CANDIDATES", 1)
    agent = large.agent()
    turns = ["Al: Hello", "Bo: Morning", "Al: What did you name your puppy?", "Bo: Biscotti.", "Al: Bye"]
    agent.memory_import(items=[{"content": turn} for turn in turns], session="s")
    large.run_jobs()
    assert "Bo: Biscotti." in agent.recall("puppy name", k=2)


@pytest.mark.parametrize("opening", ["", "{}: "])
def test_the_index_proposes_the_turn_of_the_speaker_who_is_asked_about(large, monkeypatch, opening):
    monkeypatch.setattr(remote, "_CANDIDATES", 2)
    agent, names = large.agent(), ["Caroline", "Melanie", "Tobias", "Gina"]
    ids = [agent.remember(f"{opening.format(name)}I adopted a puppy", session=name, speaker=name) for name in names]
    large.run_jobs()
    found = [agent.memory_recall(query=f"Which pet has {name} adopted?")["results"] for name in names]
    assert [results[0]["id"] for results in found] == ids


def test_an_outage_of_the_index_loses_no_write_and_it_catches_up(large, quick_retries):
    agent = large.agent()
    agent.remember("heron before")
    large.run_jobs()
    outage = large.aws.faults.inject("outage", "s3vectors", times=None)
    agent.remember("heron during")
    large.services.jobs.run(standing_ticket("default", FOLLOW).wake_up, early=True)
    reply = agent.memory_recall(query="heron")
    assert (reply["count"], reply["degraded_stages"]) == (2, ["remote_index"])
    outage.end()
    large.run_jobs()
    state = large.services.reader.state("default")
    assert state.followers.settled_at == state.positions
    reply = agent.memory_recall(query="heron")
    assert (reply["count"], "degraded_stages" in reply) == (2, False)


def test_past_the_bound_on_the_tail_a_reply_says_that_the_index_lags(large, monkeypatch):
    monkeypatch.setattr(remote, "MAX_TAIL", 2)
    agent = large.agent()
    for n in range(5):
        agent.remember(f"heron {n}")
    reply = agent.memory_recall(query="heron 4")
    assert (reply["results"][0]["content"], reply["degraded_stages"]) == ("heron 4", ["index_lag"])


def test_an_index_that_is_added_later_is_filled_from_the_table(on_aws):
    without = on_aws.another(ports={"remote": None})
    without.agent().remember("I keep bees")
    without.run_jobs()
    large = on_aws.another(index_budget_mb=0)
    assert large.agent().memory_recall(query="bees")["degraded_stages"] == ["index_lag"]
    large.run_jobs()
    assert large.agent().recall("bees") == ["I keep bees"]


def test_one_long_memory_does_not_crowd_out_the_others(large):
    agent = large.agent()
    agent.memory_import(items=[{"content": "The garden floods"}, {"content": "Gardens and rivers are lovely. " * 1700}])
    large.run_jobs()
    assert "The garden floods" in agent.recall("gardens and rivers")


def test_memories_deleted_in_bulk_do_not_crowd_out_the_others(large):
    agent = large.agent()
    agent.memory_import(items=[{"content": f"green tea order {n}"} for n in range(70)], session="old")
    agent.remember("I drink oolong tea")
    large.run_jobs()
    agent.memory_forget(session="old")
    assert agent.memory_recall(query="green tea order")["degraded_stages"] == ["index_lag"]
    large.run_jobs()
    assert agent.recall("green tea order") == ["I drink oolong tea"]


def test_long_cjk_text_with_many_tags_fits_the_index(large):
    agent = large.agent()
    text = "".join(chr(0x4E00 + n) for n in range(2996)) + "东京开会"
    memory_id = agent.remember(text, tags=[f"标签{n}" for n in range(50)], user="用" * 256)
    large.run_jobs()
    assert agent.memory_recall(query="东京开会")["results"][0]["id"] == memory_id
