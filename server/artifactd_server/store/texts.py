"""Caching what a search needs of each pack, such as its text. The first search fills the cache."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakValueDictionary

from .. import limits
from ..call import Call, Result
from ..errors import Failure
from ..formats.documents.document import Document
from ..guard.reading import Reader
from .entries import Entry

TEXT_CAPACITY = 112 * limits.MIB
CITATIONS_CAPACITY = 16 * limits.MIB
_OVERHEAD = 100


class Search:
    """One call's reading of the packs in a snapshot, and its warnings about them."""

    def __init__(self, reader: Reader, call: Call) -> None:
        self._reader = reader
        self.call = call
        self.warnings: list[str] = []

    def read(self, entry: Entry, use: Callable[[Any, bool], Result]) -> Result:
        """Read a pack, and return what `use` makes of it.

        `use` gets the parsed JSON (None if the file is gone or broken), and whether the file still has the
        bytes that the scan saw.
        """
        self.call.check()
        try:
            if file := self._reader.read(entry.path, self.call.hold):
                is_as_scanned = hashlib.sha256(file.content).digest() == entry.summary.digest
                return use(Document(file.content, entry.path).value, is_as_scanned)
        except Failure as failure:
            if failure.is_io_error:
                raise
            self.warnings.append(failure.cause)
        finally:
            self.call.let_go()
        return use(None, False)


class Reading:
    """A lock for each pack, so that two searches in different lanes do not both read it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Entry, threading.Lock] = WeakValueDictionary()

    def alone(self, entry: Entry) -> threading.Lock:
        return self._locks.setdefault(entry, threading.Lock())


class Texts:
    """What `extract` makes of each pack, by digest. Packs that do not fit are read again for each search."""

    def __init__(self, extract: Callable[[Any], bytes], capacity: int) -> None:
        self._extract = extract
        self._capacity = capacity
        # Not an LRU cache: a search visits every pack in order, so if the store did not fit, each pack would
        # be evicted before it was needed again.
        self._by_digest: dict[bytes, bytes] = {}
        self._reading = Reading()
        self._size = 0

    def make_room(self, entries: Sequence[Entry]) -> None:
        """If the cache is full, drop the text of every pack that is not among `entries`."""
        if self._size >= self._capacity:
            known, digests = self._by_digest, (entry.summary.digest for entry in entries)
            kept = {digest: known[digest] for digest in digests if digest in known}
            self._by_digest, self._size = kept, sum(map(len, kept.values())) + _OVERHEAD * len(kept)

    def of(self, entry: Entry, search: Search) -> bytes:
        text = self._by_digest.get(entry.summary.digest)
        return self._read(entry, search) if text is None else text

    def _read(self, entry: Entry, search: Search) -> bytes:
        def remembered(pack: Any, is_as_scanned: bool) -> bytes:
            text = self._extract(pack)
            if is_as_scanned and self._size < self._capacity:
                self._by_digest[entry.summary.digest] = text
                self._size += len(text) + _OVERHEAD
            return text

        with self._reading.alone(entry):
            text = self._by_digest.get(entry.summary.digest)
            return search.read(entry, remembered) if text is None else text
