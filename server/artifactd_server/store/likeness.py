"""Ranking packs by how much they have in common with a query. The rarer a term is, the more it counts.

An index in memory says which packs hold a term. It may hold packs that are gone, or that are in another
caller's extra dirs, so every count is taken over the packs of the call's own snapshot.
"""

import json
import math
import sqlite3
import threading
from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from .. import limits
from ..formats.packs.terms import Terms, terms_of_pack
from .entries import Entry
from .texts import Reading, Search

CAPACITY = 64 * limits.MIB
_PACK_BYTES = 200  # What each pack takes outside SQLite.


class Ranking(NamedTuple):
    """The packs that have any term of a query, best first, and what each term counted for."""

    scores: dict[Entry, float]
    weights: dict[str, float]


class _Pack(NamedTuple):
    number: int
    divisor: float  # Lowers the score of a long pack, which has more in common with any query.


class _Index:
    """Which packs hold each term. Packs are only ever added, by digest."""

    def __init__(self) -> None:
        self.packs: dict[bytes, _Pack] = {}
        self.is_full = False
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.executescript(
            """PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY;
            CREATE VIRTUAL TABLE packs USING fts5(
                terms, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'")"""
        )

    def add(self, digest: bytes, terms: Terms) -> _Pack:
        text = " ".join(chain(*terms))
        with self._lock:
            if digest not in self.packs:
                pack = _Pack(len(self.packs), _divisor(terms))
                self._database.execute("INSERT INTO packs (rowid, terms) VALUES (?, ?)", (pack.number, text))
                self.packs[digest] = pack
                [pages] = self._database.execute("PRAGMA page_count").fetchone()
                self.is_full = 4096 * pages + _PACK_BYTES * len(self.packs) >= CAPACITY
            return self.packs[digest]

    def holders(self, term: str) -> list[int]:
        with self._lock:  # One row of JSON is several times quicker than a row for each pack.
            query = "SELECT json_group_array(rowid) FROM packs WHERE packs MATCH ?"
            [listed] = self._database.execute(query, (f'"{term}"',)).fetchone()
        numbers: list[int] = json.loads(listed)
        return numbers


class Likeness:
    """Ranks packs for one worker. Packs that do not fit its index are read again for each search."""

    def __init__(self) -> None:
        self._index = _Index()
        self._reading = Reading()

    def rank(self, query: Terms, entries: Sequence[Entry], search: Search) -> Ranking:
        wanted, by_digest = query.words | query.pairs, {entry.summary.digest: entry for entry in entries}
        # Start a new index if this one is full and most of its packs are not in this snapshot, as when they
        # have been deleted.
        if self._index.is_full and 2 * len(self._index.packs.keys() & by_digest) < len(self._index.packs):
            self._index = _Index()
        index = self._index
        unindexed_holders = defaultdict[str, "array[int]"](partial(array, "i"))
        packs: dict[bytes, _Pack] = {}

        def take_in(digest: bytes, pack: Any, is_as_scanned: bool) -> _Pack:
            terms = terms_of_pack(pack)
            if is_as_scanned and not index.is_full:
                return index.add(digest, terms)
            number = -1 - len(packs)
            for term in wanted.intersection(chain(*terms)):
                unindexed_holders[term].append(number)
            return _Pack(number, _divisor(terms))

        for digest, entry in by_digest.items() if wanted else ():
            if not (known := index.packs.get(digest)):
                with self._reading.alone(entry):
                    known = index.packs.get(digest) or search.read(entry, partial(take_in, digest))
            packs[digest] = known

        # In a long query, many ordinary lines would outweigh the one rare line. So the longer the query is,
        # the more rarity counts.
        power = min(max(len(wanted) / 20, 1), 5)
        sums, weights = {pack.number: 0.0 for pack in packs.values()}, {}
        for term in sorted(wanted):  # Sorted, so that every replica adds in one order and rounds alike.
            search.call.check()
            holders = [*filter(sums.__contains__, index.holders(term)), *unindexed_holders.get(term, ())]
            if holders:
                weights[term] = weight = math.log(1 + len(packs) / len(holders)) ** power
                for number in holders:
                    sums[number] += weight
        scores = {digest: sums[number] / divisor for digest, (number, divisor) in packs.items()}
        found = [(entry, score) for entry in entries if (score := scores.get(entry.summary.digest))]
        return Ranking(dict(sorted(found, key=itemgetter(1), reverse=True)), weights)


def _divisor(terms: Terms) -> float:
    return math.sqrt(1 + len(terms.words) / 100)
