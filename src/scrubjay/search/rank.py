"""The one ranker: keywords and meaning as z-scores, then conversation, speaker, date and recency."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scrubjay import times
from scrubjay.search import cues, speakers, words
from scrubjay.search.context import context_of, support_of_facts
from scrubjay.search.dates import Period
from scrubjay.search.keywords import Keywords, keywords_of
from scrubjay.search.query import Query
from scrubjay.search.relevance import Evidence, Scores
from scrubjay.search.terms import terms_of
from scrubjay.search.view import Places, View
from scrubjay.search.weights import Weights
from scrubjay.search.windows import quantise
from scrubjay.together import both

_FEEDBACK_ROWS = 3
# Among few rows the best three are not all about the query.
_FEWEST_FOR_FEEDBACK = 50
_RECENCY_HALF_LIFE = 30 * times.DAY
_RECENCY_SCALE = 4.0
# Among a handful of passages a z-score would blow a trivial difference up to a full deviation.
_LEAST_SPREAD = {"keywords": 0.3, "meaning": 0.06, "match": 1.0, "words": 0.05}
# The best match in a store of some hundreds. In a small one it is lower, and must still outweigh a turn's form.
_USUAL_BEST_MATCH = 4.0
_MATCHED_BY_WORDS = 60
_WHOLE = 0.999
# The vectors of this many rows take a millisecond to compare, during which the interpreter is free.
_WORTH_A_THREAD = 25_000

StoredWords = Callable[[list[str]], Mapping[str, bytes]]
"""The packed word vectors of those of the memories that have them."""


class Hit(NamedTuple):
    id: str
    window: int
    score: float
    signals: dict[str, float]


def rank(view: View, query: Query, limit: int, stored_words: StoredWords | None = None) -> list[Hit]:
    """The best window of each of the best passages."""
    if not len(view):
        return []
    vector, readable = query.meaning() if query.weights.meaning else (None, 0.0)

    def by_text() -> tuple[Keywords, Scores | None, dict[str, Scores]]:
        dated = _dated(view, query.period) if query.period else None
        return keywords_of(view, query), dated, _circumstances(view, query, dated) if query.weights.of_memories else {}

    by_vector = partial(_cosines, view, query, vector)
    found = both(by_text, by_vector) if len(view) >= _WORTH_A_THREAD else (by_text(), by_vector())
    (keywords, dated, circumstances), cosines = found
    match = _match(view, query, keywords.scores, vector, cosines, readable)
    readability = np.float32(readable) * view.embedded
    evidence, only_when = Evidence(cosines, keywords.coverage, readability, dated), query.asks_only_when
    if not evidence.is_on_topic(names_a_speaker=bool(query.names), asks_only_when=only_when):
        return []
    signals, plausible = {"match": match}, evidence.plausible(asks_only_when=only_when)
    if query.weights.of_memories:
        signals |= _from_context(view, match, query.weights) | circumstances
        if view.has_turns and not cues.is_question(query.text):
            # Words that are looked up want the turn that has them, and not its answer.
            signals["every_word"] = np.float32(query.weights.every_word) * (keywords.coverage > _WHOLE)
        plausible = context_of(view, query.weights).with_neighbours(plausible) if view.has_turns else plausible
    eligible = plausible.nonzero()[0]
    if stored_words:
        leading = _best_of_each_passage(view, eligible, _total(signals), max(limit, _MATCHED_BY_WORDS))
        signals["match"] = match = _by_words(view, query, keywords, match, leading, stored_words)
        signals |= _from_context(view, match, query.weights)
    total = _total(signals)
    best = _best_of_each_passage(view, eligible, total, limit)
    shown = {**signals, "keywords": keywords.scores, "cosine": cosines}
    details = zip(*(values[best].tolist() for values in shown.values()), strict=True)
    ids, windows = (view.at(name, best).tolist() for name in ("id", "window"))
    return [
        Hit(passage_id.decode(), window, score, dict(zip(shown, values, strict=True)))
        for passage_id, window, score, values in zip(ids, windows, evidence.scores(best, total), details, strict=True)
    ]


def _total(signals: dict[str, Scores]) -> Scores:
    first, *others = signals.values()
    return sum(others, first)


def _cosines(view: View, query: Query, vector: NDArray[np.int8] | None) -> Scores:
    return np.zeros(len(view), np.float32) if vector is None else query.scale.apply(view.cosines(vector))


def _match(
    view: View, query: Query, keywords: Scores, vector: NDArray[np.int8] | None, cosines: Scores, readable: float
) -> Scores:
    """Keywords and meaning together."""
    weights = query.weights
    by_keywords = _z(keywords, "keywords", weights.keywords)
    if vector is None:
        return _z(by_keywords, "match")

    def with_meaning(meaning: Scores) -> Scores:
        if not view.is_embedded and view.embedded.any():
            meaning = np.where(view.embedded, meaning, meaning[view.embedded].mean())
        return _z(by_keywords + _z(meaning, "meaning", weights.meaning * readable), "match")

    match = with_meaning(cosines)
    if weights.feedback and len(view) >= _FEWEST_FOR_FEEDBACK and view.is_embedded:
        best = np.argpartition(match, -_FEEDBACK_ROWS)[-_FEEDBACK_ROWS:]
        match = with_meaning(_cosines(view, query, _toward(view, vector, best, weights)))
    return match


def _by_words(
    view: View, query: Query, keywords: Keywords, match: Scores, leading: Places, read: StoredWords
) -> Scores:
    """The match again, for the leading rows and the turns before them, on the scale that they had."""
    if not (asked := query.words()):
        return match
    places = np.union1d(leading, view.before[0][leading])
    places = places[places < len(view)]
    ids = [passage_id.decode() for passage_id in view.at("id", places).tolist()]
    stored = read(ids)
    usable = [words.is_usable(stored.get(passage_id, b""), asked.vectors.shape[1]) for passage_id in ids]
    if not len(places := places[usable]):
        return match
    among = np.full(len(view) + 1, len(places))
    among[places] = np.arange(len(places))
    packed = [stored[passage_id] for passage_id, is_usable in zip(ids, usable, strict=True) if is_usable]
    before = among[view.before[0][places]]
    likeness = words.likeness(asked, query.subject, keywords.rarities, packed, before, query.weights)
    refined = match.copy()
    refined[places] = _z(likeness, "words", float(match[places].std())) + match[places].mean()
    return refined


def _from_context(view: View, match: Scores, weights: Weights) -> dict[str, Scores]:
    if not view.has_turns:
        return {"context": support_of_facts(match, weights)}
    context, firmness = context_of(view, weights), min(max(float(match.max()), 0) / _USUAL_BEST_MATCH, 1)
    return {"context": context.support(match), "telling": firmness**2 * context.telling}


def _circumstances(view: View, query: Query, dated: Scores | None) -> dict[str, Scores]:
    signals, names, weights = {}, query.names, query.weights
    if names:
        weight = weights.speaker if len({name.speaker for name in names}) == 1 else weights.first_of_speakers
        signals["speaker"] = weight * _from_or_about(view, names[0], query.text)
    if dated is not None:
        signals["date"] = weights.date * dated
    elif view.has_turns and cues.asks_when(query.text):
        signals["date"] = np.float32(weights.tells_when) * view["tells_a_time"]
    age = np.maximum(query.now - view["stated_at"], 0).astype(np.float32)
    signals["recency"] = query.recency_weight * _RECENCY_SCALE * np.exp2(np.maximum(age / -_RECENCY_HALF_LIFE, -30))
    return signals


def _toward(view: View, vector: NDArray[np.int8], best: Places, weights: Weights) -> NDArray[np.int8]:
    centre = (view.at("vector", best) * view.inverse_norms[best, np.newaxis]).mean(axis=0)
    moved = vector / np.linalg.norm(vector.astype(np.float32)) + weights.feedback * centre
    row: NDArray[np.int8] = quantise(moved[np.newaxis])[0]
    return row


def _z(values: Scores, signal: str, weight: float = 1) -> Scores:
    centred: Scores = values - values.sum() / len(values)
    centred *= weight / max(math.sqrt(np.square(centred).sum() / len(values)), _LEAST_SPREAD[signal])
    return centred


def _from_or_about(view: View, name: speakers.Mention, query: str) -> Scores:
    theirs = view.spoken_by(name.speaker)
    if not view.is_all_spoken:
        holders = view.holders(terms_of(query[name.start : name.end])[:1])[1]
        theirs[holders[view.at("speaker", holders) == 0]] = True
    return theirs.astype(np.float32)


def _dated(view: View, period: Period) -> Scores:
    """One for a passage from the period or about it. People tell of things afterwards, so it fades slowly after."""
    occurred, start, end = (view[name] for name in ("occurred_at", "about_from", "about_until"))
    distance = np.maximum((period.start - occurred) / times.DAY, (occurred - period.end) / (7 * times.DAY))
    about = (np.minimum(end, period.end) - np.maximum(start, period.start)) / np.maximum(end - start, 1)
    closeness: Scores = np.clip(np.maximum(1 - distance, about), 0, 1).astype(np.float32)
    return closeness


def _best_of_each_passage(view: View, eligible: Places, total: Scores, limit: int) -> Places:
    """Best first. Of equals the later comes first, so the order is the same in every process."""
    scores, wanted = total[eligible], limit
    while True:
        cut = np.partition(scores, -wanted)[-wanted] if wanted < len(scores) else -np.inf
        places = eligible[scores >= cut]
        places = places[np.lexsort((view.at("id", places), view.at("stated_at", places), total[places]))[::-1]]
        firsts = view.first_of_each_passage(places)
        if len(firsts) >= limit or wanted >= len(scores):
            return firsts[:limit]
        wanted *= 4
