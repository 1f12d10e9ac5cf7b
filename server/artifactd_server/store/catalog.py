"""All the packs in the store and some extra dirs, in order."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, filterfalse
from operator import attrgetter
from weakref import WeakValueDictionary

from cachetools import LRUCache

from .. import limits
from ..call import Call
from ..errors import Failure, Reason
from ..guard import paths
from .entries import Entry, Problem
from .resolver import Resolver, ambiguous
from .scanner import Contents, Scanner

CAPACITY = 128 * limits.MIB
_ENTRY_BYTES = 1000


@dataclass(eq=False)
class Snapshot:
    """A *snapshot*: the packs in some folders at one moment. It is the same object until they change."""

    scanners: list[Scanner]
    parts: list[Contents] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    second_routes: set[Entry] = field(default_factory=set)  # Links to files that are among the entries.
    warnings: list[str] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)


class Catalog:
    """Joins the folders' contents into snapshots, and keeps the recent ones."""

    def __init__(self, resolver: Resolver, on_unreadable: Callable[[str], None]) -> None:
        self._resolver = resolver
        self.reader = resolver.reader
        self._on_unreadable = on_unreadable
        # A snapshot is kept while it is recent or a watcher holds it. Each folder has one scanner, which is
        # kept while any snapshot uses it.
        self._recent: LRUCache[tuple[str, ...], Snapshot] = LRUCache(CAPACITY, _size)
        self._snapshots: WeakValueDictionary[tuple[str, ...], Snapshot] = WeakValueDictionary()
        self._scanners: WeakValueDictionary[str, Scanner] = WeakValueDictionary()
        self._lock = threading.Lock()

    def folders(self, extra_dirs: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self._resolver.pack_folders, *extra_dirs]))

    def snapshot(
        self, extra_dirs: Sequence[str], since: float, call: Call, suspects: Iterable[str] = ()
    ) -> Snapshot:
        """The packs, from scans that began after `since`. The paths in `suspects` are checked again."""
        folders = self.folders(extra_dirs)
        with self._lock:
            # Store the scanners before scanning, so that if a scan fails, the next call keeps its progress.
            if (last := self._recent.get(folders) or self._snapshots.get(folders)) is None:
                last = Snapshot(
                    [self._scanners.setdefault(one, Scanner(self.reader, one)) for one in folders]
                )
                self._snapshots[folders] = self._recent[folders] = last
        parts = _parts(last, extra_dirs, since, suspects, call)
        if parts == last.parts:
            return last
        # Check the links again: if a link's file has been deleted, the link must not be listed in its stead.
        if last.second_routes:
            parts = _parts(last, extra_dirs, since, (one.path for one in last.second_routes), call)
        snapshot = self._joined(last, parts, call)
        for path in snapshot.unreadable - last.unreadable:
            self._on_unreadable(path)
        with self._lock:
            self._snapshots[folders] = self._recent[folders] = snapshot
        return snapshot

    def _joined(self, last: Snapshot, parts: list[Contents], call: Call) -> Snapshot:
        second_routes, collisions = self._duplicates(parts, call)
        packs = set(filterfalse(second_routes.__contains__, chain(*(part.packs.values() for part in parts))))
        # The entries of the last snapshot are in order already, which makes the sort nearly linear.
        entries = list(filter(packs.__contains__, last.entries))
        packs.difference_update(entries)
        entries += packs
        entries.sort(key=attrgetter("position"))
        problems = {
            paths.join(scanner.path, name): problem
            for scanner, part in zip(last.scanners, parts, strict=True)
            for name, problem in sorted(part.problems.items())
        }
        # Only the first half of the warnings is reserved for collisions, so that neither they nor the
        # problems can crowd the other out.
        half = limits.WARNINGS // 2
        warnings = [*collisions[:half], *(one.warning for one in problems.values()), *collisions[half:]]
        unreadable = {path for path, problem in problems.items() if problem.is_unreadable}
        del warnings[limits.WARNINGS + 1 :]
        return Snapshot(last.scanners, parts, entries, second_routes, warnings, unreadable)

    def _duplicates(self, parts: list[Contents], call: Call) -> tuple[set[Entry], list[str]]:
        """The entries that are a second path to a file, and warnings of different files with one identity."""
        *smaller, largest = sorted((part.packs for part in parts), key=len)
        seen, repeated = set[str](), set[str]()
        for packs in smaller:
            repeated |= (packs.keys() & seen) | (packs.keys() & largest.keys())
            seen.update(packs)
        by_identity: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
        for part in parts:
            for name in part.packs.keys() & repeated:
                by_identity[name, part.packs[name].position.pack].append(part.packs[name])
        second_routes, warnings = set(), []
        for _, copies in sorted(by_identity.items()):
            distinct = self._resolver.distinct([(copy.path, copy.file_id) for copy in copies], call)
            second_routes |= {copy for copy in copies if copy.path not in distinct}
            if len(distinct) > 1:
                warnings.append(ambiguous(copies[0].summary.kind, distinct).cause)
        return second_routes, warnings


def _parts(
    last: Snapshot, extra_dirs: Sequence[str], since: float, suspects: Iterable[str], call: Call
) -> list[Contents]:
    parts, names = [], defaultdict(list)
    for folder, name in map(paths.split, suspects):
        names[folder].append(name)
    for scanner in last.scanners:
        try:
            parts.append(scanner.contents(since, names[scanner.path], call))
        except Failure as failure:
            if failure.reason != Reason.PATH_NOT_ALLOWED or scanner.path in extra_dirs:
                raise
            parts.append(_forbidden(failure.cause))
    return parts


@lru_cache(64)
def _forbidden(cause: str) -> Contents:
    """The contents of a pack folder that links out of the roots. Cached, so that it looks unchanged."""
    return Contents({}, {"": Problem(cause)})


def _size(snapshot: Snapshot) -> int:
    """The memory that a snapshot takes, capped so that even a huge one fits in the cache by itself."""
    items = len(snapshot.scanners) + sum(len(part.packs) + len(part.problems) for part in snapshot.parts)
    titles = sum(map(len, map(attrgetter("summary.title"), snapshot.entries)))
    return min(_ENTRY_BYTES * items + titles, CAPACITY)
