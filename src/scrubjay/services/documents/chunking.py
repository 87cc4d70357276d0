"""Cuts parsed blocks into chunks. None crosses a heading, a page, a slide or a sheet."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from scrubjay.ports.parser import Block
from scrubjay.ports.table import Data
from scrubjay.search.windows import split
from scrubjay.store.passage import Body

WINDOW_TOKENS = 254
# Stands in for a tokenizer, which hosted models do not offer. Digits and signs cost far more than their bytes suggest.
_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]|[\p{L}\p{M}]{1,8}|\d{1,2}|\S")
_SENTENCE_END = regex.compile(r"(?<=[.!?।؟]\s)|(?<=[。！？])|(?<=\n)")
_LINE_END, _WORD_END = regex.compile(r"(?<=\n)"), regex.compile(r"(?<=[\s，、])(?=\S)")
_TABLE_HEAD = regex.compile(r"[^\n]*\n[|:\- ]+\n")
_LONG_SPACE = regex.compile(r"(\s{40})\s+")
# In a log, a colour code would be joined to the word after it.
_TERMINAL_CODE = regex.compile(r"\x1b\[[0-9;]*[A-Za-z]|\x00")
_IN_A_NAME = regex.compile(r"[^\p{L}\p{M}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})")
_NAME_TOKENS = 100
_PLACES = ("page", "slide", "sheet", "attachment")


class Chunk(NamedTuple):
    text: str
    details: Data
    """Its place, its `section`, and the length of the headings that `lead` its text only to give it context."""

    def named(self, names: Sequence[str]) -> "Chunk":
        """With each file name, and its words, after the `end` of its text."""
        lines = []
        for name in (_opening(name, _NAME_TOKENS) for name in names):
            lines += [name, " ".join(filter(None, _IN_A_NAME.split(name)))]
        return Chunk("\n".join([self.text, *dict.fromkeys(lines)]), {**self.details, "end": len(self.text)})

    def body(self) -> Body:
        """A name joins the last window. Alone it would have a vector close to that of any short query."""
        own = self.text[: self.details.get("end")]
        windows = [[0, len(own)]] if tokens_in(own) <= WINDOW_TOKENS else split(own)
        return Body(self.text, [*windows[:-1], [windows[-1][0], len(self.text)]])


def tokens_in(text: str) -> int:
    return len(_TOKEN.findall(text))


def printable(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def chunks_of(blocks: Sequence[Block], size: int) -> list[Chunk]:
    chunks = []
    for trail, run in _runs(blocks):
        section = _opening(" > ".join(trail), size // 4)
        # The first chunk has its own headings already.
        own = {block.text for block in run if block.type == "heading"}
        outer = _opening(" > ".join(heading for heading in trail if heading not in own), size // 4)
        details = {name: value for name in _PLACES if (value := getattr(run[0], name)) is not None}
        details |= {"section": section} if section else {}
        for number, text in enumerate(_packed(run, size - tokens_in(section))):
            lead = f"{above}\n\n" if (above := section if number else outer) else ""
            chunks.append(Chunk(lead + text, {**details, "lead": len(lead)}))
    return chunks


def _runs(blocks: Sequence[Block]) -> Iterator[tuple[list[str], list[Block]]]:
    """Blocks that share a place and a section, with the headings above them."""
    above: dict[int, str] = {}
    run: list[Block] = []
    margins: set[str] = set()
    for block in blocks:
        if not block.text.strip():
            continue
        if block.role in ("header", "footer"):
            if block.text in margins:
                continue
            margins.add(block.text)
        moved = [name for name in _PLACES if run and getattr(block, name) != getattr(run[0], name)]
        if moved or (run and block.type == "heading" and run[-1].type != "heading"):
            yield list(above.values()), run
            run, above = [], above if moved in ([], ["page"]) else {}
        if block.type == "heading":
            level = block.level or 1
            above = {**{outer: text for outer, text in above.items() if outer < level}, level: block.text}
        run.append(block)
    if run:
        yield list(above.values()), run


def _packed(run: list[Block], room: int) -> Iterator[str]:
    """A block is cut only if no chunk could hold it, and a table's head is repeated above each part."""
    text, used = "", 0
    for block in run:
        whole = _LONG_SPACE.sub(r"\1", printable(block.markdown()))
        head = found[0] if block.type == "table" and (found := _TABLE_HEAD.match(whole)) else ""
        if tokens_in(head) > room // 2 or head == whole:
            head = ""
        cuts = [_SENTENCE_END if block.type == "paragraph" else _LINE_END, _WORD_END]
        opener, head_size = f"\n\n{head}", tokens_in(head)
        for piece, size in _pieces(whole[len(head) :], room - head_size, cuts):
            if used and used + size + (head_size if opener else 0) > room:
                yield text.strip("\n").rstrip()
                text, used, opener = "", 0, head
            text, used, opener = text + opener + piece, used + size + (head_size if opener else 0), ""
    if used:
        yield text.strip("\n").rstrip()


def _pieces(text: str, room: int, cuts: Sequence["regex.Pattern[str]"]) -> Iterator[tuple[str, int]]:
    if (size := tokens_in(text)) <= room:
        yield text, size
    elif cuts:
        for part in cuts[0].split(text):
            yield from _pieces(part, room, cuts[1:])
    else:
        starts = [token.start() for token in _TOKEN.finditer(text)][room::room]
        yield from ((text[start:end], room) for start, end in zip([0, *starts], [*starts, len(text)], strict=True))


def _opening(text: str, tokens: int) -> str:
    return next(_pieces(" ".join(text.split()), tokens, []))[0]
