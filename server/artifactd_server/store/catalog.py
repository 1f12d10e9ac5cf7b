"""All the packs in the store and some extra dirs, in order."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from weakref import WeakValueDictionary

from cachetools import LRUCache

from .. import limits
from ..call import Call
from ..errors import Failure, Reason
from ..guard import paths
from .resolver import Resolver, ambiguous
from .scanner import Contents, Entry, Scanner

CAPACITY = 128 * limits.MIB
_ENTRY_BYTES = 1000


@dataclass(eq=False)
class Snapshot:
    """The packs at one moment. While nothing changes, the catalog returns the same one."""

    scanners: list[Scanner]
    parts: list[Contents] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    second_routes: list[Entry] = field(default_factory=list)

    @property
    def unreadable(self) -> frozenset[str]:
        return frozenset().union(*(part.unreadable for part in self.parts))

    def recheck(self, entries: Sequence[Entry], call: Call) -> None:
        """Check these files as a scan would. The catalog's next snapshot has what changed."""
        places = [paths.split(entry.path) for entry in entries]
        for scanner in self.scanners:
            if names := [name for folder, name in places if folder == scanner.path]:
                scanner.recheck(names, call)


class Catalog:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        # A snapshot lasts while it is recent or a watcher has it, and a folder's one scanner while any does.
        self._recent: LRUCache[tuple[str, ...], Snapshot] = LRUCache(CAPACITY, _size)
        self._snapshots: WeakValueDictionary[tuple[str, ...], Snapshot] = WeakValueDictionary()
        self._scanners: WeakValueDictionary[str, Scanner] = WeakValueDictionary()
        self._lock = threading.Lock()

    def snapshot(self, extra_dirs: Sequence[str], since: float, call: Call) -> Snapshot:
        """The packs, with every file checked at some time after `since` on the monotonic clock."""
        folders = tuple(dict.fromkeys([*self._resolver.pack_folders.values(), *extra_dirs]))
        with self._lock:
            # Kept before the scan, so that one which fails or starts again goes on from where it was.
            if (last := self._recent.get(folders) or self._snapshots.get(folders)) is None:
                last = Snapshot(list(map(self._scanner, folders)))
                self._snapshots[folders] = self._recent[folders] = last
        parts = _parts(last, extra_dirs, since, call)
        if parts == last.parts:
            return last
        if last.second_routes:  # A glance would miss that a link's file has gone, and the link would surface.
            last.recheck(last.second_routes, call)
            parts = _parts(last, extra_dirs, since, call)
        entries = [*chain(*(part.entries for part in parts))]
        second_routes, collisions = self._duplicates(entries, call)
        if hidden := {entry.path for entry in second_routes}:
            entries = [entry for entry in entries if entry.path not in hidden]
        entries.sort(key=attrgetter("position"))
        # Each kind of trouble gets half the room, so that many of one cannot hide the other.
        half = limits.WARNINGS // 2
        warnings = [*collisions[:half], *chain(*(part.warnings for part in parts)), *collisions[half:]]
        snapshot = Snapshot(last.scanners, parts, entries, warnings[: limits.WARNINGS + 1], second_routes)
        with self._lock:
            self._snapshots[folders] = self._recent[folders] = snapshot
        return snapshot

    def _scanner(self, folder: str) -> Scanner:
        return self._scanners.setdefault(folder, Scanner(self._resolver.reader, folder))

    def _duplicates(self, entries: list[Entry], call: Call) -> tuple[list[Entry], list[str]]:
        """The entries that reach a file a second time, and warnings of different files with one identity."""
        if len({entry.position.slug for entry in entries}) == len(entries):
            return [], []
        by_identity: dict[tuple[str, str], list[Entry]] = {}
        for entry in entries:
            by_identity.setdefault((entry.position.pack, entry.position.slug), []).append(entry)
        second_routes, warnings = [], []
        for copies in by_identity.values():
            if len(copies) > 1:
                distinct = self._resolver.distinct([(copy.path, copy.file_id) for copy in copies], call)
                second_routes += [copy for copy in copies if copy.path not in distinct]
                if len(distinct) > 1:
                    warnings.append(ambiguous(copies[0].summary.kind, distinct).cause)
        return second_routes, warnings


def _parts(last: Snapshot, extra_dirs: Sequence[str], since: float, call: Call) -> list[Contents]:
    parts = []
    for scanner in last.scanners:
        try:
            parts.append(scanner.contents(since, call))
        except Failure as failure:
            if failure.reason != Reason.PATH_NOT_ALLOWED or scanner.path in extra_dirs:
                raise
            parts.append(Contents([], [failure.cause], frozenset()))
    return parts


def _size(snapshot: Snapshot) -> int:
    """A store that is larger than the cache is still kept, alone."""
    warnings = sum(len(part.warnings) for part in snapshot.parts)
    items = len(snapshot.scanners) + len(snapshot.entries) + warnings
    titles = sum(len(entry.summary.title) for entry in snapshot.entries)
    return min(_ENTRY_BYTES * items + titles, CAPACITY)
