"""Puts the later of two facts that may conflict first. Both are always kept and shown."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import simsimd

from scrubjay.ports.embedder import Scale
from scrubjay.search.nearby import SEQUEL
from scrubjay.search.query import Query
from scrubjay.search.searcher import Found
from scrubjay.search.windows import vectors_of
from scrubjay.services.memory.wording import SELF, Wording, announces_change
from scrubjay.store.passage import Passage

SAME_SUBJECT = 0.55
# "I moved to Porto" is far from "I live in Lisbon". Such a pair needs words that tell of a change.
_RELATED = 0.3
_CLOSE, _SAME_SENTENCE = 0.7, 0.8
# A correction answers the query nearly as well as the fact it corrects, or less well if it only says what changed.
_ANSWERS_TOO, _ANSWERS_IN_PART = 0.6, 0.45
_LONGEST_PLAIN = 160
# The best hits are the likely answer, so they are compared more widely. The rest are bounded to keep recall cheap.
_WORDS_OF_TWO_FACTS = 11
_LEADING_HITS, _RIVALS_OF_LEADING, _RIVALS_OF_OTHERS = 2, 9, 2


class _Candidate(NamedTuple):
    old: int
    new: int
    similarity: float
    relevance: float
    """The newer fact's cosine to the query, as a share of the older one's."""
    is_plain: bool
    """Both are short statements. A long or chatty text holds words of change whatever it is about."""


def later_first(found: list[Found], query: Query) -> tuple[list[Found], dict[str, list[str]]]:
    """The new order, and for each memory the ids of those it may conflict with. Sequels that correct nothing go."""
    facts = [item for item in found if not item.passage.may_repeat and item.passage.loaded.model == query.embedder.name]
    ranked = [item for item in found if SEQUEL not in item.hit.signals]
    if len(facts) < 2:
        return ranked, {}
    pairs, corrections = dict[str, list[str]](), dict[str, list[str]]()
    question, answers = Wording(query.text), {item.passage.id for item in ranked}
    keeps_order = query.period or question.asks_about_the_past
    for older, newer in _conflicts(facts, question, query.embedder.scale(query=False)):
        if older not in answers or (keeps_order and newer not in answers):
            continue
        pairs.setdefault(older, []).append(newer)
        pairs.setdefault(newer, []).append(older)
        corrections.setdefault(older, []).append(newer)
    if not pairs or keeps_order:
        return ranked, pairs
    waiting = {item.passage.id: item for item in found}

    def after_its_corrections(memory_id: str) -> Iterator[Found]:
        if item := waiting.pop(memory_id, None):
            for newer in corrections.get(memory_id, ()):
                yield from after_its_corrections(newer)
            yield item

    order = [item for was in ranked for item in after_its_corrections(was.passage.id)]
    # Scores stay with the places, so that they still fall with rank.
    return [
        item if item is was else Found(item.passage, item.hit._replace(score=(was or ranked[-1]).hit.score))
        for item, was in zip_longest(order, ranked)
    ], pairs


def _conflicts(facts: list[Found], question: Wording, scale: Scale) -> Iterator[tuple[str, str]]:
    """The ids of an older and a newer fact, with the closest rival of each fact first."""
    wordings: dict[int, Wording] = {}
    for pair in _candidates(facts, scale):
        older, newer = facts[pair.old].passage, facts[pair.new].passage
        if _source(older) != _source(newer):
            continue
        for place in (pair.old, pair.new):
            if place not in wordings:
                wordings[place] = Wording(facts[place].excerpt)
        if _may_correct(question, wordings[pair.old], wordings[pair.new], pair):
            yield older.id, newer.id


def _source(fact: Passage) -> tuple[str | None, str | None]:
    """Whose fact it is. A text can open with "Correction:" just as with a speaker's name."""
    return None if announces_change(fact.speaker) else fact.speaker, fact.labels.get("user")


def _candidates(facts: list[Found], scale: Scale) -> Iterator[_Candidate]:
    vectors = np.array([vectors_of(item.passage.loaded)[item.hit.window] for item in facts])
    # Not a matrix product: at this size, waking BLAS's threads costs more than the arithmetic.
    similarities = scale.apply(1 - np.asarray(simsimd.cdist(vectors, vectors, "cosine"), np.float32))
    said = [(item.passage.stated_at, item.passage.id) for item in facts]
    cosines = [item.hit.signals["cosine"] for item in facts]
    plain = [len(text := item.excerpt) <= _LONGEST_PLAIN and "!" not in text and "?" not in text for item in facts]
    for old, row in enumerate(similarities.tolist()):
        floor, most = (_RELATED, _RIVALS_OF_LEADING) if old < _LEADING_HITS else (SAME_SUBJECT, _RIVALS_OF_OTHERS)
        rivals = [new for new, similarity in enumerate(row) if similarity >= floor and said[new] > said[old]]
        for new in sorted(rivals, key=row.__getitem__, reverse=True)[:most]:
            is_plain = plain[old] and plain[new]
            if is_plain or row[new] >= _CLOSE:
                standard = cosines[old] if row[new] >= SAME_SUBJECT else max(cosines)
                yield _Candidate(old, new, row[new], cosines[new] / standard if standard > 0 else 1, is_plain)


def _may_correct(question: Wording, old: Wording, new: Wording, pair: _Candidate) -> bool:
    """Vectors cannot tell a correction from a second fact on the same subject, so the wording decides."""
    missing = (question.terms & old.terms) - new.senses
    if _names_another(question, old, new, missing) or (question.asks_what_happened and missing - {SELF}):
        return False
    changes = new.changes_since(old)
    # "Do I use dark mode?" names the very value that "I switched to light mode" replaces.
    if not (question.asks_yes_or_no and "replacing" in changes) and _swaps_a_word(old, new, missing):
        return False
    missing.discard(SELF)
    if changes == {"adding"}:
        return False
    if not missing and pair.similarity >= _SAME_SENTENCE:
        return True
    if not pair.is_plain:
        return not missing and pair.relevance >= _ANSWERS_TOO and "replacing" in changes
    return _gives_another_answer(question, old, new, pair, changes, bool(missing))


def _gives_another_answer(
    question: Wording, old: Wording, new: Wording, pair: _Candidate, changes: set[str], lacks_words: bool
) -> bool:
    is_close, is_announced = pair.similarity >= SAME_SUBJECT, not changes.isdisjoint(("replacing", "ending"))
    shared = (old.terms & new.terms) - {SELF}
    old_values = {term: kind for term, kind in old.values.items() if term not in question.terms}
    new_kinds = {kind for term, kind in new.values.items() if term not in question.terms and term not in old.terms}
    # "Felix took over from Ngozi" and "I cycle instead of taking the train" name the answer that they replace.
    if changes and shared.intersection(old_values) and (new_kinds or "ending" in changes):
        return True
    if is_close and shared - question.terms - set(old_values) and "replacing" in changes:
        return True
    # A name in common says little: much is known of one person.
    is_about_it = is_announced and (shared & question.terms) - set(question.values)
    if pair.relevance < (_ANSWERS_IN_PART if is_about_it else _ANSWERS_TOO):
        return False
    if not (shared or old.subject == new.subject or (is_close and is_announced)):
        return False
    rival_kinds = new_kinds.intersection(old_values.values())
    if not changes and lacks_words:
        # Two names are as likely to answer two questions; two figures in a close rewording are not.
        return is_close and bool(rival_kinds - {"name"})
    # Two facts that differ in many words are about two things, whatever word or kind of value they share.
    differing = {word.head for word in old.words} ^ {word.head for word in new.words}
    if len(differing) >= _WORDS_OF_TWO_FACTS and "replacing" not in changes and pair.similarity < _CLOSE:
        return False
    if rival_kinds or ("ending" in changes and shared - {old.subject}):
        return True
    if is_close and changes and question.asks_where and new.names_a_place:
        return True
    if old_values and not question.asks_yes_or_no:  # The question wants a value, and the newer fact offers none.
        return False
    if changes == {"ending"}:  # Something else of the subject's may be what has ended.
        return pair.similarity >= _CLOSE
    answers_more = bool((question.terms & new.terms) - old.terms)
    return is_close or bool(changes and (answers_more or (shared and (not lacks_words or is_announced))))


def _names_another(question: Wording, old: Wording, new: Wording, missing: set[int]) -> bool:
    """The question picks the older fact by a number or a name, as with two invoices or two people."""
    named = {term for term in missing if term in question.values and term in old.values}
    if not named:
        return False
    if any(question.values[term] == "number" for term in named):
        return True
    if question.asks_yes_or_no and old.subject not in named:  # The name may be the outdated value.
        return False
    # "Kestrel" is enough for "Project Kestrel".
    return not any(
        term in named and word.kind == "name" and not between and word.head in new.terms
        for (term, between, _), word in old.neighbours.items()
    )


def _swaps_a_word(old: Wording, new: Wording, missing: set[int]) -> bool:
    """The newer fact has another word in the place of one that was asked for: the north gate, the south gate."""
    for place, word in old.neighbours.items() if missing else ():
        other = new.neighbours.get(place) if word.head in missing and place[0] != SELF else None
        if not other or other.cue or other.head == SELF or other.head in old.terms or other.head in new.after_cues:
            continue
        # A value where a plain word stood is the new answer, unless it is someone else standing for "I".
        if word.kind or not other.kind or word.head == SELF:
            return True
    return False
