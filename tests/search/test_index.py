from io import BytesIO

from hypothesis import given
from hypothesis import strategies as st

from scrubjay.search import index as index_module
from scrubjay.search import postings, snapshot
from scrubjay.search.index import Index, When
from scrubjay.search.query import Query
from scrubjay.search.rank import rank
from scrubjay.search.threads import Threads
from scrubjay.search.windows import WINDOW_BYTES, plain_body, split
from scrubjay.store.passage import Passage
from scrubjay.store.selection import Selection
from tests.faults import AwayEmbedder

WORDS = ["heron", "weir", "stork", "nest?", "reed"]
STEPS = st.lists(
    st.tuples(
        st.integers(0, 11),
        st.none() | st.lists(st.sampled_from(WORDS), min_size=1, max_size=3),
        st.sampled_from(["", "snapshot", "rank"]),
    ),
    max_size=40,
)


def passage(number, words):
    moments = dict.fromkeys(["occurred_at", "created_at", "updated_at", "valid_from", "stated_at"], number * 7 % 5)
    body, labels = plain_body(" ".join(words)), {"session": str(number % 2)}
    return Passage(
        id=f"{number:026x}",
        kind="memory",
        size=1,
        window_count=1,
        body=body,
        labels=labels,
        is_turn=number % 4 > 0,
        **moments,
    )


def test_an_index_kept_up_step_by_step_ranks_as_one_built_at_once(embedder, monkeypatch):
    monkeypatch.setattr(postings, "_SHORT_TAIL", 4)
    monkeypatch.setattr(index_module, "_SHORTEST_COMPACTED", 2)

    def scores(index):
        view = index.view(Selection(kind="memory", viewer="me"), [], When())
        hits = rank(view, Query(text="heron nest", embedder=AwayEmbedder(embedder)), 20)
        return {hit.id: round(hit.score, 3) for hit in hits}

    @given(STEPS)
    def check(steps):
        index, live = Index("model"), {}
        for number, words, then in steps:
            live[number] = [passage(number, words)] if words else []
            index.replace([f"{number:026x}"], live[number])
            if then == "snapshot":
                index, _ = snapshot.load(BytesIO(b"".join(snapshot.parts(index, "one", []))), "one", "model")
            elif then:
                scores(index)
        whole = Index("model")
        whole.replace([], [item for items in live.values() for item in items])
        assert scores(index) == scores(whole)

    check()


def test_a_snapshot_is_refused_for_another_incarnation_or_model_or_one_flipped_bit():
    index = Index("model")
    index.replace([], [passage(1, WORDS)])
    content = b"".join(snapshot.parts(index, "one", [3]))
    assert snapshot.load(BytesIO(content), "one", "model")[1] == [3]
    flipped = [content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :] for at in range(0, len(content), 7)]
    cut = [content[:size] for size in (0, 3, 8, 100, len(content) - 1)]
    damaged = [(one, "one", "model") for one in (*flipped, *cut, bytes(len(content)))]
    for stored, *identity in [(content, "two", "model"), (content, "one", "other"), *damaged]:
        assert snapshot.load(BytesIO(stored), *identity) is None


@given(
    st.lists(
        st.sampled_from(["word ", "Stop. ", "\n\n", "东京" * 90, "x" * 900, "🚀" * 50]), min_size=1, max_size=30
    ).map("".join)
)
def test_windows_cover_the_text_and_fit_the_model(text):
    windows = split(text)
    assert {place for start, end in windows for place in range(start, end)} == set(range(len(text)))
    assert all(len(text[start:end].encode()) <= WINDOW_BYTES for start, end in windows)


def test_conversations_changed_several_turns_at_a_time_are_linked_as_if_afresh():
    @given(st.lists(st.dictionaries(st.integers(0, 15), st.booleans(), max_size=6), max_size=8))
    def check(batches):
        index = Index("model")
        for kept in batches:
            _ = index.threads.links
            index.replace([f"{n:026x}" for n in kept], [passage(n, WORDS) for n, stays in kept.items() if stays])
            assert as_lists(index.threads.links) == as_lists(Threads(index.columns).links)

    def as_lists(links):
        return {name: array.tolist() for name, array in links.arrays().items()}

    check()
