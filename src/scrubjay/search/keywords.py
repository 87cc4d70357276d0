"""BM25 over a view."""

import math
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
    holders = np.bincount(which, minlength=len(terms)).tolist()
    # A query has few terms, for which lists are faster than arrays.
    rarities = [math.log((size + 1) / (held + 0.5)) for held in holders]
    frequencies = counts.astype(np.float32)
    saturation = view.relative_lengths[places] * (weights.k1 * weights.b) + weights.k1 * (1 - weights.b) + frequencies
    own = frequencies / saturation * np.array([rarity * (weights.k1 + 1) for rarity in rarities])[which]
    scores = np.bincount(places, own, size)
    if weights.of_memories and view.has_turns and len(places):
        # A reply takes over the words of the turn before it, where it has no better claim to them itself.
        replies, handed, offsets = view.after[0][places], weights.words_before * own, which * (size + 1)
        held, offered = offsets + places, offsets + replies
        rivals = held[:-1].searchsorted(offered)
        handed = np.maximum(handed - np.where(held[rivals] == offered, own[rivals], 0.0), 0.0)
        scores += np.bincount(replies, handed, size + 1)[:size]
    # The added one keeps a term that every passage of a tiny store holds from counting for nothing.
    shares = [
        math.log((size + 1) / (max(held, 1) + 0.5)) + 1 if held or place < len(query.terms) else 0
        for place, held in enumerate(holders)
    ]
    coverage = np.bincount(places, np.divide(shares, sum(shares) or 1)[which], size)
    return Keywords(scores.astype(np.float32), coverage.astype(np.float32), dict(zip(terms, rarities, strict=True)))
