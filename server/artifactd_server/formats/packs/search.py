"""Finding words in a pack's string values."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from artifactd.v1.pack_pb2 import Match

from ... import limits
from ...errors import invalid
from ...text import folded, well_formed
from ..documents.pointer import Where, object_at, pointer

MATCHES = 3
EXCERPT_LENGTH = 200


def words_of(query: str) -> list[str]:
    words = folded(query).split(maxsplit=limits.QUERY_WORDS)
    if len(words) > limits.QUERY_WORDS:
        raise invalid("content_query has too many words.", f"Send {limits.QUERY_WORDS} at most.")
    return words


def searchable(pack: Any) -> bytes:
    """Text that holds a word exactly if some value does. No word has a space, so repeats can go."""
    text = folded(well_formed(" ".join([text for _, text in _strings(pack)])))
    return " ".join(set(text.split())).encode()


def matches(pack: Any, words: Sequence[str]) -> list[Match]:
    return list(islice(_matches(pack, words), MATCHES))


def _matches(pack: Any, words: Sequence[str]) -> Iterator[Match]:
    for where, value in _strings(pack):
        haystack = folded(text := well_formed(value))
        if found := [(haystack.find(word), len(word)) for word in words if word in haystack]:
            offset, length = min(found)
            start = _unfolded_offset(text, offset) - max(EXCERPT_LENGTH - length, 0) // 2
            start = max(min(start, len(text) - EXCERPT_LENGTH), 0)
            yield Match(pointer=pointer(where), excerpt=text[start : start + EXCERPT_LENGTH])


def _strings(pack: Any) -> Iterator[tuple[Where, str]]:
    """In file order, less the paths that the producer recorded."""
    return _strings_in({key: value for key, value in object_at(pack).items() if key != "artifact"}, None)


def _strings_in(container: Any, where: Where) -> Iterator[tuple[Where, str]]:
    for key, value in container.items() if type(container) is dict else enumerate(container):
        if type(value) is str:
            yield (where, key), value
        elif type(value) in (dict, list):
            yield from _strings_in(value, (where, key))


def _unfolded_offset(text: str, offset: int) -> int:
    """Folding changes lengths, as from ß to ss. Halving finds the place in linear time."""
    low, high = (offset, offset) if text.isascii() else (0, len(text))
    while high - low > 1:
        middle = (low + high) // 2
        if (length := len(folded(text[low:middle]))) > offset:
            high = middle
        else:
            low, offset = middle, offset - length
    return low
