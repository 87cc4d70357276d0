"""Cross-validation by conversation: the ranker's weights are fitted from nothing on the others, and tried on each."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from itertools import chain
from statistics import mean

from benchmarks.documents import call
from benchmarks.locomo import TOP, Conversation, Question, recall_heading
from benchmarks.memories import Scrubjay
from benchmarks.timing import table
from scrubjay.assembly import running
from scrubjay.search.query import Query
from scrubjay.search.rank import rank
from scrubjay.search.view import View
from scrubjay.search.weights import WEIGHTS, Weights
from scrubjay.services.container import Services
from scrubjay.services.memory.model import KIND
from scrubjay.settings import Settings
from scrubjay.store.selection import Selection

_VALUES = (0, 0.25, 0.5, 1, 2, 4, 8, -1)
_ROUNDS = 2
_NOT_FITTED = ("k1", "b", "keywords", "feedback", "of_memories", "usually_early")
"""BM25's constants, the unit of the others, and what these questions cannot reach."""
_FITTED = [field.name for field in fields(Weights) if field.name not in _NOT_FITTED]
_UNFITTED = replace(WEIGHTS, **dict.fromkeys(_FITTED, 0))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class _Stored:
    view: View
    asked: list[tuple[Question, Query]]
    turn_ids: dict[str, str]


def measure(conversations: Sequence[Conversation]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, running(Settings(data_dir=folder, tools="all")) as services:
        stored = [_store(services, f"talk-{number}", one) for number, one in enumerate(conversations)]
    recalled = cache(_recalled)

    def fitted_without(left_out: _Stored) -> Weights:
        return fit(lambda weights: sum(sum(recalled(one, weights)) for one in stored if one is not left_out))

    rows = {
        "Keywords alone, where fitting starts": [recalled(one, _UNFITTED) for one in stored],
        "Weights fitted on the other conversations": [recalled(one, fitted_without(one)) for one in stored],
        "The product's weights": [recalled(one, WEIGHTS) for one in stored],
    }
    cells = ([name, *(f"{mean(one):.3f}" for one in (chain(*each), *each))] for name, each in rows.items())
    return {"held-out": table(recall_heading(conversations), cells)}


def fit(score: Callable[[Weights], float]) -> Weights:
    """One weight at a time takes its best value. Of equals, the first wins."""
    weights = _UNFITTED
    for name in _FITTED * _ROUNDS:
        weights = max((replace(weights, **{name: value}) for value in _VALUES), key=score)  # type: ignore[arg-type]
    return weights


def _store(services: Services, space: str, conversation: Conversation) -> _Stored:
    memory, searcher = Scrubjay(partial(call, services, tenant=space)), services.memory.recalling.searcher
    memory.load(conversation.turns)
    selection, state = Selection(kind=KIND, viewer=None), searcher.reader.state(space)
    queries = [Query(text=one.question, embedder=searcher.embedder) for one in conversation.questions]
    for query in queries:
        searcher.search(space, selection, query, TOP)  # Leaves the query with its speakers and its vector.
    with searcher.replicas.following(state, searcher.embedder.name) as replica:
        view = replica.index.view(selection, state.meta.tombstones, queries[0].when)
    return _Stored(view, [*zip(conversation.questions, queries, strict=True)], memory.turn_ids)


def _recalled(stored: _Stored, weights: Weights) -> list[float]:
    shares = []
    for question, query in stored.asked:
        query.weights = weights
        shares.append(question.recall_of([stored.turn_ids[hit.id] for hit in rank(stored.view, query, TOP)]))
    return shares
