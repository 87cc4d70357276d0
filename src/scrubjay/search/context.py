"""What a turn takes from its conversation. An answer seldom repeats its question."""

import numpy as np

from scrubjay.search.columns import Mask
from scrubjay.search.relevance import Scores
from scrubjay.search.view import View, padded
from scrubjay.search.weights import Weights


class Context:
    def __init__(self, view: View, weights: Weights) -> None:
        self.weights = weights
        self._facts, self._before, self._after = (~view.is_turn).nonzero()[0], view.before, view.after
        self._conversation = view.link("first").astype(np.intp)
        self._conversations = int(self._conversation.max()) + 1
        self._answering = np.float32(weights.question_before) * padded(view["asks"])[self._before[0]]
        self.telling = _telling(view, weights)

    def support(self, match: Scores) -> Scores:
        weights, strength = self.weights, padded(np.maximum(match, 0))
        best = np.full(self._conversations, -np.inf, np.float32)
        np.maximum.at(best, self._conversation, match)
        borrowed: Scores = (
            self._answering * strength.take(self._before[0])
            + weights.turn_after * strength.take(self._after[0])
            + weights.two_turns_away * (strength.take(self._before[1]) + strength.take(self._after[1]))
            + weights.conversation * best.take(self._conversation)
        )
        borrowed[self._facts] = support_of_facts(match[self._facts], weights)
        return borrowed

    def with_neighbours(self, chosen: Mask) -> Mask:
        flags = padded(chosen)
        for places in (*self._before, *self._after):
            chosen = chosen | flags.take(places)
        return chosen


def context_of(view: View, weights: Weights) -> Context:
    context: Context | None = view.memo.get("context")
    if not context or context.weights is not weights:
        context = view.memo["context"] = Context(view, weights)
    return context


def support_of_facts(match: Scores, weights: Weights) -> Scores:
    """A fact stands alone. It is its own context, so that turns do not outrank it for having neighbours."""
    return weights.as_fact * np.maximum(match, 0) + weights.conversation * match


def _telling(view: View, weights: Weights) -> Scores:
    """Whether a turn tells something, whatever is asked. News comes early in a talk, with a time and with names."""
    place = view.link("place").astype(np.float32)
    early = np.divide(1, np.sqrt(place), out=np.full(len(view), weights.usually_early, np.float32), where=place > 0)
    telling = (
        weights.early * early
        + weights.names * np.log1p(view["names"], dtype=np.float32)
        + np.float32(weights.tells_a_time) * view["tells_a_time"]
        + np.float32(weights.asks) * view["asks"]
    )
    # A fact counts as an average turn.
    centred: Scores = (telling - telling[view.is_turn].mean()) * view.is_turn
    return centred
