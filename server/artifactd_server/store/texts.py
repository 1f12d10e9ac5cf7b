"""Searching the catalog's packs. There is no index: each pack's text is kept from the first search on."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakValueDictionary

from .. import limits
from ..call import Call, Result
from ..errors import Failure
from ..formats.documents.document import Document
from ..formats.packs import search
from ..guard.reading import Reader
from .entries import Entry

CAPACITY = 128 * limits.MIB
_OVERHEAD = 100


class Texts:
    """The searchable text of packs, by digest."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        # Not an LRU cache: a search visits every pack in turn, so a store that did not fit would never hit.
        self._by_digest: dict[bytes, bytes] = {}
        self._being_read: WeakValueDictionary[Entry, threading.Lock] = WeakValueDictionary()
        self._size = 0

    def make_room(self, entries: Sequence[Entry]) -> None:
        """If it is full, keep only the text of these."""
        if self._size >= CAPACITY:
            known, digests = self._by_digest, (entry.summary.digest for entry in entries)
            kept = {digest: known[digest] for digest in digests if digest in known}
            self._by_digest, self._size = kept, sum(map(len, kept.values())) + _OVERHEAD * len(kept)

    def test(self, words: Sequence[str], call: Call, warnings: list[str]) -> Callable[[Entry], bool]:
        """A test of whether a pack has all the words."""
        needles = [word.encode() for word in words]

        def has_words(entry: Entry) -> bool:
            if not (text := self._by_digest.get(digest := entry.summary.digest)):
                # A search with other extra dirs is in another lane, and may be reading this very pack.
                with self._being_read.setdefault(entry, threading.Lock()):
                    text = self._by_digest.get(digest) or self.read(entry, self._remembered, call, warnings)
            return all(map(text.__contains__, needles))

        return has_words

    def read(
        self, entry: Entry, use: Callable[[bytes, Any], Result], call: Call, warnings: list[str]
    ) -> Result:
        """`use` gets the file's bytes and value, or nothing if it has gone or broken since it was scanned."""
        call.check()
        try:
            if file := self._reader.read(entry.path, call.hold):
                return use(file.content, Document(file.content, entry.path).value)
        except Failure as failure:
            if failure.is_io_error:
                raise
            warnings.append(failure.cause)
        finally:
            call.let_go()
        return use(b"", None)

    def _remembered(self, content: bytes, pack: Any) -> bytes:
        text = search.searchable(pack)
        if self._size < CAPACITY:
            self._by_digest[hashlib.sha256(content).digest()] = text
            self._size += len(text) + _OVERHEAD
        return text
