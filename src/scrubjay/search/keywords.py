"""BM25 over a view."""

from typing import NamedTuple

import numpy as np

from scrubjay.search.query import Query
from scrubjay.search.relevance import Scores
from scrubjay.search.view import View


class Keywords(NamedTuple):
    scores: Scores
    coverage: Scores
    """The share of the query's weight that each row holds."""
    rarities: dict[int, float]


def keywords_of(view: View, query: Query) -> Keywords:
    weights, size = query.weights, len(view)
    terms = [*query.terms, *query.openings] if weights.keywords else []
    which, places, counts = view.holders(terms)
    holders = np.bincount(which, minlength=len(terms))
    rarities = np.log((size + 1) / (holders + 0.5))
    saturation = view.relative_lengths[places] * (weights.k1 * weights.b) + weights.k1 * (1 - weights.b) + counts
    own = counts / saturation * (rarities * (weights.k1 + 1))[which]
    scores = np.zeros(size, np.float32)
    if weights.of_memories and view.has_turns and len(places):
        # A reply takes over the words of the turn before it, where it has no better claim to them itself.
        replies, handed = view.after[0][places], weights.words_before * own
        held, offered = which * (size + 1) + places, which * (size + 1) + replies
        rivals = held[:-1].searchsorted(offered)
        handed = np.maximum(handed - own[rivals] * (held[rivals] == offered), 0)
        scores += np.bincount(replies, handed, size + 1)[:size]
    scores += np.bincount(places, own, size)
    # The added one keeps a term that every passage of a tiny store holds from counting for nothing.
    shares = np.log((size + 1) / (np.maximum(holders, 1) + 0.5)) + 1
    shares[len(query.terms) :] *= holders[len(query.terms) :] > 0
    coverage = np.bincount(places, (shares / (shares.sum() or 1))[which], size).astype(np.float32)
    return Keywords(scores, coverage, dict(zip(terms, rarities.tolist(), strict=True)))
