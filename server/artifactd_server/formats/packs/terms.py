"""What counts when packs are compared for likeness. A *term* is a word, or two that are neighbours on a line.

Numbers, IDs and common words are dropped first, so two logs of the same trouble have the same terms.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from heapq import nlargest
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from artifactd.v1.pack_pb2 import Match

from ...text import loosely_folded, well_formed
from ..documents.pointer import Where, object_at, pointer
from .search import MATCHES, excerpt, strings

# What the producer writes into every pack, whatever it is about.
_ROUTINE_KEYS = frozenset(
    {"pack", "generated_at", "hardware_profile", "slug", "steps", "artifact", "coverage_notes", "corpus"}
    | {"corpus_used", "id", "kind", "ref", "why_matched", "evidence_refs", "confidence"}
)
_COMMON = """
a about after all also an and any are as at be because been before being but by can could did do does for from
had has have he her his how i if in into is it its me more my of on or our she should so some such than that
the their them then there these they this those to us was we were what when where which while who why will
with would you your
jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun am pm utc gmt
"""
_COMMON_WORDS = frozenset(_COMMON.split())

# Chinese and Japanese have no spaces, so each of their characters is a word.
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]")
# A word. Anything that starts with a digit or has over 80 characters is taken for a number or an ID.
_WORD = re.compile(r"\b[^\W\d]\w{0,79}\b")
_UUID = re.compile(r"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}")  # Its parts would pass for codes.
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # It would stick to the next word.
_CODE = re.compile(r"[a-z]{1,5}\d{1,7}(?:[a-z]{1,2}\d?)?")  # Such as E11000, sha256, k8s or utf8mb4.
_SHORT_HEX = re.compile(r"(?!.\d+\Z)[0-9a-f]{4,}")  # An ID that would pass for a code.
_NUMBERED = re.compile(r"(\D*[g-z]\D*)\d+")  # Such as executor12.
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ied|ying|ing|ed|es|[ey]|(?<!s)s)\Z")
# A very long line is taken in parts, and only so many terms of a pack count. Both bound the memory.
_LINE = re.compile(r"[^\r\n]{1,100000}")
MOST_TERMS = 1_000_000


class Terms(NamedTuple):
    """The distinct terms of a text. A pair has `_` between its words."""

    words: set[str]
    pairs: set[str]


def terms_of(text: str) -> Terms:
    terms, text = Terms(set(), set()), _COLOUR.sub(" ", _UUID.sub(" ", loosely_folded(well_formed(text))))
    spaced = text if text.isascii() else _IDEOGRAPH.sub(r" \g<0> ", text)
    for line in _lines(spaced.replace("_", " ")):
        if len(terms.pairs) + len(terms.words) >= MOST_TERMS:
            break
        words = list(filter(None, map(_stem, _WORD.findall(line))))
        terms.words.update(words)
        terms.pairs.update(map("_".join, pairwise(words)))
    return terms


def terms_of_pack(pack: Any) -> Terms:
    return terms_of("\n".join([text for _, text in _notable(pack)]))


def best_matches(pack: Any, weights: Mapping[str, float]) -> list[Match]:
    """The strings of a pack that match the query best, each with an excerpt of its best line."""

    @lru_cache(4096)
    def weight_of(line: str) -> float:
        words, pairs = terms_of(line)
        return sum([weights.get(term, 0) for term in sorted(words | pairs)])

    best_lines = ((where, max(_lines(text), key=weight_of, default="")) for where, text in _notable(pack))
    scored = ((weight, where, line) for where, line in best_lines if (weight := weight_of(line)))
    found = []
    for _, where, line in nlargest(MATCHES, scored, key=itemgetter(0)):
        heaviest = max(sorted(terms_of(line).words), key=lambda word: weights.get(word, 0))
        found.append(Match(pointer=pointer(where), excerpt=excerpt(well_formed(line), [heaviest])))
    return found


def spans_in_common(text: str, terms: Terms) -> Iterator[tuple[int, int]]:
    """Where a text has words that are among these terms."""
    runs = re.finditer(rf"{_IDEOGRAPH.pattern}|(?:(?!{_IDEOGRAPH.pattern})[^\W_])+", text)
    return (run.span() for run in runs if terms_of(run[0]).words & terms.words)


def _lines(text: str) -> Iterator[str]:
    return map(itemgetter(0), _LINE.finditer(text))


def _notable(pack: Any) -> Iterator[tuple[Where, str]]:
    return strings(object_at(pack), _ROUTINE_KEYS)


@lru_cache(50_000)
def _stem(word: str) -> str:
    """The start of a word that its other forms share, or nothing if it does not count."""
    if not word.isalpha():
        if _CODE.fullmatch(word) and not _SHORT_HEX.fullmatch(word):
            return word
        word = numbered[1] if (numbered := _NUMBERED.fullmatch(word)) else ""
    return "" if word in _COMMON_WORDS or (len(word) == 1 and word.isascii()) else _ENDING.sub("", word)
