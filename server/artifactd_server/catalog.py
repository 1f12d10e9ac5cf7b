"""Summaries of all the packs in a set of folders, reading only the files that changed."""

import os
import struct
import time
from collections.abc import Sequence
from typing import NamedTuple

from cachetools import LRUCache

from . import limits
from .call import Call, Turn
from .errors import Failure, Reason
from .formats import packs
from .formats.document import Document
from .guard import paths
from .guard.reading import Folder
from .resolver import Resolver, ambiguous
from .text import quoted, well_formed

CACHE_BYTES = 256 * limits.MIB
_ENTRY_BYTES = 800
# Timestamps can be this coarse, so a file this young may change again and keep its stamp.
SETTLE_SECONDS = 2
UNDATED = 10**21  # After the year 1, which is the earliest that a pack can have.

_stamp = struct.Struct("QQqdd").pack
_FILE_ID = slice(16)  # The device and inode in a stamp.


class Entry(NamedTuple):
    """A listed pack. The first four fields are the order of a listing."""

    age: int
    pack: str
    slug: str
    path: str
    summary: packs.Summary
    stamp: bytes
    settled: bool


class _Scan(NamedTuple):
    by_name: dict[str, Entry]
    size: int


class Catalog:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._reader = resolver.reader
        self._pack_folders = list(resolver.pack_folders.values())
        self._scans: LRUCache[str, _Scan] = LRUCache(CACHE_BYTES, getsizeof=lambda scan: scan.size)
        # Scans at once would share one GIL and each read the same files.
        self._turn = Turn("listings")

    def entries(self, extra_dirs: Sequence[str], call: Call) -> list[Entry]:
        """Every pack as it is now, in order. What is wrong with the rest goes to the call's warnings."""
        entries: list[Entry] = []
        self._turn.take(call)
        try:
            for path in dict.fromkeys([*self._pack_folders, *extra_dirs]):
                try:
                    entries += self._scan(path, call)
                except Failure as failure:
                    if failure.reason is not Reason.PATH_NOT_ALLOWED or path in extra_dirs:
                        raise
                    call.warnings.append(failure.cause)
        finally:
            self._turn.give_back()
        entries = self._without_second_routes(entries, call)
        entries.sort()
        return entries

    def refresh(self, entry: Entry, call: Call) -> Entry | None:
        """An entry from an earlier scan as it is now, or None if it is no longer a pack."""
        if _is_current(entry, self._reader.status(entry.path)):
            return entry
        path, name = os.path.split(entry.path)
        try:
            with self._reader.folder(path) as folder:
                return _load(folder, name, call) if folder else None
        except Failure as failure:
            if failure.reason is not Reason.PATH_NOT_ALLOWED:
                raise
            call.warnings.append(failure.cause)
            return None

    def _scan(self, path: str, call: Call) -> list[Entry]:
        known = self._scans[path].by_name if path in self._scans else {}
        found: dict[str, Entry] = {}
        size = _ENTRY_BYTES
        with self._reader.folder(path) as folder:
            if folder is None:
                self._scans.pop(path, None)
                return []
            for count, name in enumerate(folder.json_names()):
                if count % 256 == 0:
                    call.check()
                entry = known.get(name)
                if entry is None or not _is_current(entry, folder.status(name)):
                    entry = _load(folder, name, call)
                if entry:
                    found[name] = entry
                    size += _ENTRY_BYTES + len(entry.summary.title)
        self._scans.pop(path, None)
        if size <= CACHE_BYTES:
            self._scans[path] = _Scan(found, size)
        return list(found.values())

    def _without_second_routes(self, entries: list[Entry], call: Call) -> list[Entry]:
        """Keep one entry for a file that was reached twice, and warn of different files with one identity."""
        if len({entry.slug for entry in entries}) == len(entries):
            return entries
        by_identity: dict[tuple[str, str], dict[bytes, Entry]] = {}
        for entry in entries:
            by_identity.setdefault((entry.pack, entry.slug), {}).setdefault(entry.stamp[_FILE_ID], entry)
        kept: list[Entry] = []
        warnings = []
        for by_file in by_identity.values():
            copies = list(by_file.values())
            if len(copies) > 1:
                distinct = self._resolver.distinct([copy.path for copy in copies])
                copies = [copy for copy in copies if copy.path in distinct]
                if len(distinct) > 1:
                    warnings.append(ambiguous(copies[0].summary.kind, distinct).cause)
            kept += copies
        # Each kind of trouble gets half the room, so that many of one cannot hide the other.
        half = limits.WARNINGS // 2
        call.warnings[:] = [*warnings[:half], *call.warnings, *warnings[half:]]
        return kept


def _stamp_of(status: os.stat_result) -> bytes:
    return _stamp(status.st_dev, status.st_ino, status.st_size, status.st_mtime, status.st_ctime)


def _is_current(entry: Entry, status: os.stat_result | None) -> bool:
    return entry.settled and status is not None and entry.stamp == _stamp_of(status)


def _load(folder: Folder, name: str, call: Call) -> Entry | None:
    path, slug, began = paths.join(folder.path, name), name.removesuffix(".json"), time.time()
    if slug in ("", ".", "..") or well_formed(name) != name:
        call.warnings.append(f"{quoted(path)} has a name that no request can spell. Rename it.")
        return None
    try:
        if (file := folder.read(name, call)) is None:
            if folder.has_link(name):
                call.warnings.append(f"{quoted(path)} is a link to nothing.")
            return None
        summary = packs.summarize(Document(file.content, path))
    except Failure as failure:
        if failure.reason is Reason.OVERLOADED:
            raise
        call.warnings.append(failure.cause)
        return None
    finally:
        call.release()
    age = UNDATED if summary.created_nanos is None else -summary.created_nanos
    settled = file.status.st_ctime < began - SETTLE_SECONDS
    return Entry(age, summary.kind.name, slug, path, summary, _stamp_of(file.status), settled)
