import threading
from concurrent.futures import ThreadPoolExecutor

from scrubjay import times
from scrubjay.search import rank

NOTES = [
    "Pet: a beagle called Rex",
    "Car: a blue Volvo",
    "Snack: peanuts",
    "Shell: fish",
    "Team: Arsenal",
    "Town: Cork",
]


def test_facts_written_as_key_and_value_are_not_a_conversation(agent):
    agent.memory_import(items=[{"content": note} for note in NOTES])
    assert agent.recall("Volvo") == ["Car: a blue Volvo"]


def test_a_transcript_with_no_session_is_one(agent):
    turns = ["Al: Hello", "Bo: Morning", "Al: What did you name your puppy?", "Bo: Biscotti.", "Al: Bye", "Bo: Later"]
    agent.memory_import(items=[{"content": turn} for turn in turns])
    assert "Bo: Biscotti." in agent.recall("What is the puppy called?", k=2)


def test_a_date_finds_its_time_but_does_not_make_any_query_on_topic(agent):
    yesterday = times.to_iso(times.now() - times.DAY)
    agent.remember("I repotted the basil", occurred_at=yesterday)
    agent.remember("I sold my bicycle", occurred_at="2020-05-05")
    assert agent.recall("What did we talk about yesterday?") == ["I repotted the basil"]
    assert agent.recall("What happened on 5 May 2020?") == ["I sold my bicycle"]
    assert agent.recall("volcanic eruptions in Iceland in 2020") == []


def test_recalls_in_one_space_wait_for_the_embedder_together(local, agent):
    agent.remember("I keep bees")
    both_waiting = threading.Barrier(2, timeout=20)

    class Slow:
        def __getattr__(self, name):
            if name == "embed":
                both_waiting.wait()
            return getattr(local.embedder, name)

    slow = local.another(ports={"embedder": Slow()}).agent()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(slow.recall, ["bees", "keep bees"])) == [["I keep bees"]] * 2


def talk(agent, *turns, session="s"):
    items = [{"content": f"{'Bo' if n % 2 else 'Al'}: {turn}", "session": session} for n, turn in enumerate(turns)]
    agent.memory_import(items=items)


def test_a_question_in_the_present_finds_an_irregular_past(agent):
    agent.memory_import(items=[{"content": "I bought a kettle"}, {"content": "I cleaned a kettle"}])
    hits = agent.memory_recall(query="buy", explain=True)["results"]
    assert [hit["content"] for hit in hits if hit["explain"]["keywords"]] == ["I bought a kettle"]


def test_a_reply_takes_the_words_of_the_turn_before_it_and_no_other(agent):
    talk(agent, "Hello", "The zither arrived", "Splendid", "Bye")
    talk(agent, "Good morning", session="other")
    hits = agent.memory_recall(query="zither", explain=True)["results"]
    assert {hit["content"] for hit in hits if hit["explain"]["keywords"]} == {"Bo: The zither arrived", "Al: Splendid"}
    assert hits[0]["content"] == "Bo: The zither arrived"


def test_asking_when_prefers_the_turn_that_tells_a_time(agent):
    talk(agent, "Hello", "I love kayaking", "Nice", "I went kayaking with my cousin from the coast two weeks ago")
    assert "two weeks ago" in agent.recall("When did Bo do kayaking?")[0]


def test_a_repeated_recall_sees_each_write_and_each_change_of_labels(agent):
    agent.remember("I keep bees", user="al")
    assert agent.recall("bees", user="al") == ["I keep bees"]
    later = agent.remember("My bees swarmed", user="al")
    assert len(agent.recall("bees", user="al")) == 2
    assert agent.recall("bees", user="bo") == []
    agent.memory_forget(memory_id=later)
    assert agent.recall("bees", user="al") == ["I keep bees"]
    agent.memory_forget(user="al")
    assert agent.recall("bees", user="al") == []


def test_a_word_that_is_looked_up_finds_its_own_turn_before_the_reply(agent):
    talk(agent, "Shall we meet in 東京?", "ok", "On the ninth, then.", "ok")
    assert agent.recall("東京")[0] == "Al: Shall we meet in 東京?"


def test_a_space_large_enough_for_a_second_thread_is_ranked_alike(agent, monkeypatch):
    talk(agent, "Hello", "I love kayaking", "Where did you go?", "To the coast, last week")
    agent.remember("Bo owns a red canoe")
    asked = {"query": "Where did Bo go paddling last week?", "explain": True}
    alone = agent.memory_recall(**asked)["results"]
    monkeypatch.setattr(rank, "_WORTH_A_THREAD", 1)
    assert len(alone) > 1
    assert agent.memory_recall(**asked)["results"] == alone
