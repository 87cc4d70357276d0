"""Text to index terms, in any script. A term is a 64-bit hash, so that no index or snapshot holds text."""

import hashlib
import threading
import unicodedata
from functools import lru_cache

import regex
import Stemmer

# Scripts written without spaces, or with particles joined on, are indexed by characters and their pairs.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"[{_UNSPACED}]+"
    rf"|{_LETTER}++(?:(?:[-_./:@'’&]|__|::){_LETTER}++){{0,16}}+(?:(?:\+\+|[+#])(?!{_LETTER}))?"
    r"|\p{Extended_Pictographic}",
    regex.V1,
)
_IS_UNSPACED = regex.compile(f"[{_UNSPACED}]")
_PART = regex.compile(r"[\p{L}\p{N}\p{M}]+[+#]*")
_CAMEL_PART = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{N}+")
CLITIC = regex.compile(r"['’](?:s|d|m|re|ve|ll)$", regex.I)
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+|ـ")
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060\ufe0f]")
_SCRIPT = regex.compile(
    r"(?<english>\p{Latin})|(?<russian>\p{Cyrillic})|(?<arabic>\p{Arabic})|(?<hindi>\p{Devanagari})"
    r"|(?<greek>\p{Greek})|(?<tamil>\p{Tamil})|(?<armenian>\p{Armenian})"
)
_LONGEST_STEMMED = 40
_LONGEST_CACHED = 64
_LATIN_WORD = regex.compile(r"\p{Latin}{3,64}")
_ONLY_ENGLISH = frozenset({"the", "and", "that", "with", "this", "from", "which"})
_OPENING_LETTERS = 5

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could did do
    does doing during each for from had has have having he her here hers him his how i if in into is it its just me
    more most my of on or other our ours own same she should so some such than that the their theirs them then there
    these they this those through to too until very was we were what when where which while who whom whose why will
    with would you your yours""".split()  # noqa: SIM905 - a list literal would take a line for each word
)

# A question says "did she buy", and its answer "I bought". "Left" and "rose" are too often other words.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break
    brought:bring built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw
    drew:draw driven:drive drove:drive felt:feel flew:fly flown:fly forgot:forget forgotten:forget fought:fight
    found:find gave:give given:give gone:go went:go got:get gotten:get grew:grow grown:grow heard:hear held:hold
    kept:keep knew:know known:know learnt:learn lent:lend lost:lose made:make meant:mean men:man met:meet paid:pay
    ran:run ridden:ride rode:ride said:say sang:sing sung:sing saw:see seen:see sent:send shown:show slept:sleep
    sold:sell spent:spend spoke:speak spoken:speak stole:steal stolen:steal swam:swim taken:take took:take taught:teach
    thought:think threw:throw thrown:throw told:tell understood:understand woke:wake women:woman won:win wore:wear
    worn:wear written:write wrote:write""".split()  # noqa: SIM905
)

_stemmers = {language: Stemmer.Stemmer(language, 0) for language in _SCRIPT.groupindex}
_stemming = threading.Lock()


def hashed(text: str | None) -> int:
    """Zero stands for none."""
    return 0 if text is None else int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) | 1


def terms_of(text: str) -> list[int]:
    return [term for token in tokens_of(text) for term in terms_of_token(token)]


def openings_of(text: str) -> list[int]:
    """The first letters of each word, which stand in for the stemmer that a language in Latin script lacks."""
    return [_opening(word) for word in _LATIN_WORD.findall(unicodedata.normalize("NFKC", text))]


def chunk_terms_of(text: str) -> list[int]:
    """A chunk is long enough to tell that it is not English: it has accented words, and few of English's commonest."""
    words = [] if text.isascii() else _LATIN_WORD.findall(unicodedata.normalize("NFKC", text).lower())
    accented, english = sum(not word.isascii() for word in words), sum(word in _ONLY_ENGLISH for word in words)
    return terms_of(text) + (openings_of(text) if accented > 2 * english else [])


@lru_cache(maxsize=30_000)
def _opening(word: str) -> int:
    return hashed("~" + _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word.casefold()))[:_OPENING_LETTERS])


def tokens_of(text: str) -> list[str]:
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return _TOKEN.findall(text)


def terms_of_token(token: str) -> tuple[int, ...]:
    return _cached_terms(token) if len(token) <= _LONGEST_CACHED else _terms(token)


def _terms(token: str) -> tuple[int, ...]:
    if _IS_UNSPACED.match(token):
        return tuple(map(hashed, [*token, *map(str.__add__, token, token[1:])]))
    token = CLITIC.sub("", token).replace("’", "'")
    if token.lower().endswith("n't"):
        return (hashed("not"),)
    parts = _PART.findall(token)
    # An identifier matches whole, and also by its parts.
    words = [token] if len(parts) != 1 else []
    for part in parts:
        humps = _CAMEL_PART.findall(part) if part.isalnum() else []
        words += [part, *humps] if len(humps) > 1 else [part]
    return tuple(hashed(_stem(word)) for word in words if not _is_stop_word(word))


_cached_terms = lru_cache(maxsize=30_000)(_terms)


def _is_stop_word(word: str) -> bool:
    is_acronym = len(word) > 1 and word.isupper()
    return word.lower() in STOP_WORDS and not is_acronym


def _stem(word: str) -> str:
    word = word.casefold()
    if not word.isascii():
        word = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word)))
    script = _SCRIPT.match(word)
    if not script or len(word) > _LONGEST_STEMMED or not _PART.fullmatch(word):
        return word
    with _stemming:
        stem: str = _stemmers[str(script.lastgroup)].stemWord(_IRREGULAR.get(word, word))
    return stem
