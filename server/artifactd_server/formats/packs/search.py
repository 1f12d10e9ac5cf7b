"""Finding words and phrases in a pack's string values."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any

from artifactd.v1.pack_pb2 import Match

from ... import limits
from ...errors import invalid
from ...text import loosely_folded, squeezed, well_formed
from ..documents.pointer import Where, object_at, pointer

MATCHES = 3
EXCERPT_LENGTH = 200

_PHRASE_OR_WORD = re.compile(r'["“”]([^"“”]+)["“”](?!\S)|(\S+)')


def needles_of(query: str) -> list[str]:
    """A query's *needles*: its words and quoted phrases, folded. A phrase has one space between words."""
    words = query.split(maxsplit=limits.QUERY_WORDS)
    if len(words) > limits.QUERY_WORDS:
        hint = f"Send {limits.QUERY_WORDS} at most. For a pasted log, search for similar packs."
        raise invalid("content_query has too many words.", hint)
    found = _PHRASE_OR_WORD.findall(loosely_folded(" ".join(words)))
    return [needle for phrase, word in found if (needle := word or phrase.strip())]


def searchable(pack: Any) -> bytes:
    """The text to search: each distinct string of the pack on its own line, so that no needle spans two."""
    texts, rest = set[str](), [value for key, value in object_at(pack).items() if key != "artifact"]
    for value in rest:
        if type(value) is str:
            texts.add(value)
        elif type(value) is dict:
            rest += value.values()
        elif type(value) is list:
            rest += value
    return loosely_folded(well_formed("\n".join(map(squeezed, texts)))).encode()


def matches(pack: Any, needles: Sequence[str]) -> list[Match]:
    return list(islice(_matches(pack, needles), MATCHES))


def excerpt(text: str, needles: Sequence[str]) -> str:
    """The part of a text around the first of the needles in it, or else its start."""
    start, end = next(spans(text, needles), (0, 0))
    start = max(min(start - max(EXCERPT_LENGTH - (end - start), 0) // 2, len(text) - EXCERPT_LENGTH), 0)
    return text[start : start + EXCERPT_LENGTH]


def spans(text: str, needles: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where the needles are in a text, as offsets from before it was folded."""
    patterns = (r"\s+".join(map(re.escape, needle[:EXCERPT_LENGTH].split())) for needle in needles)
    for found in re.finditer("|".join(patterns), loosely_folded(text)) if needles else ():
        yield _unfolded_offset(text, found.start()), _unfolded_offset(text, found.end())


def strings(
    container: Any, skipped: Collection[str] = (), where: Where = None
) -> Iterator[tuple[Where, str]]:
    """The strings in a list or an object, in file order, less any that are under the `skipped` keys."""
    for key, value in container.items() if type(container) is dict else enumerate(container):
        if key in skipped:
            continue
        if type(value) is str:
            yield (where, key), value
        elif type(value) in (dict, list):
            yield from strings(value, skipped, (where, key))


def _matches(pack: Any, needles: Sequence[str]) -> Iterator[Match]:
    for where, value in strings({key: value for key, value in object_at(pack).items() if key != "artifact"}):
        haystack = loosely_folded(squeezed(text := well_formed(value)))
        if found := [needle for needle in needles if needle in haystack]:
            yield Match(pointer=pointer(where), excerpt=excerpt(text, found))


def _unfolded_offset(text: str, offset: int) -> int:
    """Map an offset in the folded text back to `text`, by bisection, which takes linear time.

    The offsets differ because folding changes lengths, as from ß to ss.
    """
    low, high = (offset, offset) if text.isascii() else (0, len(text) + 1)
    while high - low > 1:
        middle = (low + high) // 2
        # With the character before it, since an accent folds away only after its letter.
        before = text[max(low - 1, 0) : low]
        if (length := len(loosely_folded(before + text[low:middle])) - len(loosely_folded(before))) > offset:
            high = middle
        else:
            low, offset = middle, offset - length
    return low
