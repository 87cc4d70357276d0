import pytest

from scrubjay.errors import ScrubjayError
from scrubjay.search.gist import gist_of
from scrubjay.search.windows import quantise

TURN = "Al: Wow, it's really a lovely beagle!"
SAID = {"session": "s", "speaker": "Al"}


@pytest.mark.parametrize(
    ("text", "gist"),
    [
        ("Hey! I've just moved to the coast - it's so quiet.", "I moved coast quiet"),
        ("I am not allergic, and she isn't either", "I am not allergic she isn't either"),
        ("I take vitamin A at 6 am.", "I take vitamin A at 6 am"),
        ("IT set api.example.com to 2.5 (see v1.2-rc).", "IT set api.example.com 2.5 see v1.2-rc"),
        ("我养了一只猫。", "我养了一只猫。"),
        ("Oh, wow!", ""),
    ],
)
def test_a_gist_keeps_what_names_the_subject(text, gist):
    assert gist_of(text) == gist


def stored_vector(world, memory_id):
    space = world.settings.fallback_space
    return world.services.memory.recalling.searcher.reader.get(space, [memory_id])[memory_id].loaded.vectors


@pytest.mark.parametrize(
    ("content", "given", "read"),
    [
        ("Wow, a lovely beagle!", SAID, "lovely beagle"),
        (TURN, SAID | {"speaker": "Bo"}, "Al lovely beagle"),
        ("Rent: 1450 is due on the first", {"session": "s", "role": "user"}, "Rent 1450 due on first"),
        ("Oh, wow!", SAID, "Oh, wow!"),
        ("Al: Oh, wow!", SAID, "Al"),
        (TURN, {"session": "s"}, TURN),
        (TURN, {"speaker": "Al"}, TURN),
        (TURN, SAID | {"fact_type": "semantic"}, TURN),
    ],
)
def test_only_a_turn_is_embedded_from_its_gist_and_it_is_stored_whole(local, agent, content, given, read):
    memory_id = agent.remember(content, **given)
    assert stored_vector(local, memory_id) == quantise(local.embedder.embed([read])).tobytes()
    assert agent.listed() == [content]


@pytest.mark.parametrize("given", [{}, {"role": "user"}, {"speaker": "Al"}])
def test_a_note_in_a_session_is_found_by_the_meaning_of_its_heading(agent, given):
    for note in ("Rent: 1450 due on the first", "Toyota Corolla: bought in 2019", "I keep bees"):
        agent.remember(note, session="s", **given)
    assert agent.recall("how much do I pay my landlord?", k=1) == ["Rent: 1450 due on the first"]


def test_a_turn_stored_while_the_model_was_away_gets_the_same_vector(local, agent):
    class Away:
        def __getattr__(self, name):
            return getattr(local.embedder, name)

        def embed(self, texts, query=False):
            raise ScrubjayError("unavailable", "The model is away.")

    late = local.another(ports={"embedder": Away()}).agent().remember(TURN, **SAID)
    assert not stored_vector(local, late)
    local.run_jobs()
    assert stored_vector(local, late) == stored_vector(local, agent.remember(TURN, session="two", speaker="Al"))


def test_another_model_reads_the_whole_turn(local, model):
    embedder = model.embedder()
    hosted = local.another(ports={"embedder": embedder})
    memory_id = hosted.agent().remember(TURN, **SAID)
    assert stored_vector(hosted, memory_id) == quantise(embedder.embed([TURN])).tobytes()


def test_a_fact_is_shown_the_turn_that_it_resembles(agent):
    said = agent.remember("My dentist is Dr. Alvarez.", session="s", role="user")
    reply = agent.memory_remember(content="I changed dentists and see Dr. Whitcombe now.")
    assert [similar["id"] for similar in reply["similar"]] == [said]


def test_a_leading_name_is_read_apart_and_added_to_each_of_its_turns(local, agent):
    said = [("Al", "beagle"), ("Bo", "beagle"), ("Al", "violin")]
    items = [{"content": f"{name}: Wow, a {thing}!", "speaker": name} for name, thing in said]
    for memory_id, (name, thing) in zip(agent.memory_import(items=items, session="s")["ids"], said, strict=True):
        expected = local.embedder.embed([thing]) + 0.75 * local.embedder.embed([name])
        assert stored_vector(local, memory_id) == quantise(expected).tobytes()


@pytest.mark.parametrize(
    ("turn", "fact"),
    [("I live in Boston", "Caroline lives in Denver"), ("I drive a Honda", "Caroline drives a Tesla")],
)
def test_a_fact_about_a_speaker_is_shown_her_turn_on_that_subject(agent, turn, fact):
    said, _ = (agent.remember(f"Caroline: {text}", session="s", speaker="Caroline") for text in (turn, "See you!"))
    assert [similar["id"] for similar in agent.memory_remember(content=fact)["similar"]] == [said]


@pytest.mark.parametrize(("speaker", "query"), [("Dr. Alvarez", "What did the doctor say?"), ("Will", "Will")])
def test_a_turn_is_found_by_a_speaker_whom_keywords_miss(agent, speaker, query):
    agent.remember(turn := f"{speaker}: Take two tablets daily", session="s", speaker=speaker)
    agent.remember("I keep bees")
    assert agent.recall(query, k=1) == [turn]
