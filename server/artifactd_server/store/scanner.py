"""Keeping track of the packs in one folder, reading only the files that changed."""

import hashlib
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import NamedTuple

from ..call import Call
from ..errors import Failure, Reason
from ..formats import packs
from ..formats.document import Document
from ..guard import paths
from ..guard.reading import Folder, Reader, file_id, is_fresh, version
from ..text import quoted

# Timestamps can be this coarse, so a file this young may change again and keep its version.
_SETTLE_NANOS = 2 * 10**9
# As a rule they are no coarser than this. That will do for a glance, since a scan follows.
_TICK_NANOS = 20 * 10**6
_UNDATED = 10**21  # After the year 1, which is the earliest that a pack can have.
_QUICK_SCAN_SECONDS = 0.005
_TRIES = 5
_RETRY_SECONDS = 0.005


class Position(NamedTuple):
    """A place in the order of a listing."""

    newest_first: int
    pack: str
    slug: str
    path: str


class Entry(NamedTuple):
    position: Position
    summary: packs.Summary
    file_id: tuple[int, int]

    @property
    def path(self) -> str:
        return self.position.path


class Contents(NamedTuple):
    """What a folder holds. It is replaced, never changed, and only when the folder has changed."""

    entries: list[Entry]  # In order.
    warnings: list[str]
    unreadable: frozenset[str]  # Paths that may be packs, once they are whole and open to us.


EMPTY = Contents([], [], frozenset())


class _Record(NamedTuple):
    """What a name in the folder turned out to be."""

    entry: Entry | None = None
    warning: str = ""
    is_unreadable: bool = False
    digest: bytes = b""
    version: int | None = None  # A hash, to keep it small. None until it can be trusted.


_NO_PACK = _Record()


class Scanner:
    def __init__(self, reader: Reader, path: str) -> None:
        self._reader = reader
        self.path = path
        self._scan_began = -1.0
        self._scan_times = deque([0.0], maxlen=2)
        self._records: dict[str, _Record] = {}
        self._contents = EMPTY
        self._is_changed = False
        self._listed: tuple[int, ...] | None = None
        self._listed_nanos = 0
        self._next_listing = 0.0
        self._lock = threading.Lock()

    @property
    def scan_seconds(self) -> float:
        """What a scan takes as a rule: the first, which reads every file, says little of the next."""
        return min(self._scan_times)

    def contents(self, since: float, call: Call) -> Contents:
        """What it holds: scanned in full at some time after `since`, and glanced at now.

        A scan checks every file. A glance finds new, replaced and deleted ones, and those that were
        unreadable, but not a whole pack that was edited in place.
        """
        with self._lock:
            for _ in range(_TRIES):
                with self._reader.folder(self.path) as folder:
                    if folder is None:
                        self._records, self._contents, self._listed = {}, EMPTY, None
                        return EMPTY
                    if self._scan_began < since:
                        self._scan(folder, call)
                    else:
                        self._glance(folder, call)
                    if not self._is_changed:
                        return self._contents
                    # An update that swaps the root deletes the old tree, which must not pass for removals.
                    if not folder.has_moved():
                        self._contents, self._is_changed = self._gathered(), False
                        return self._contents
                    self._scan_began = -1.0
        cause = f"{quoted(self.path)} was replaced again and again while it was listed."
        raise Failure(Reason.STORAGE_FAILED, cause, "Retry.")

    def recheck(self, names: Iterable[str], call: Call) -> None:
        """Check some of its files as a scan would. The next `contents` has what changed."""
        with self._lock, self._reader.folder(self.path) as folder:
            if folder:
                self._check(folder, names, call)

    def _scan(self, folder: Folder, call: Call) -> None:
        began = time.monotonic()
        # Only on a local disk are a folder's own times sure to change with its names.
        if folder.is_local and self._is_listed(folder, _SETTLE_NANOS):
            self._check(folder, list(self._records), call)
        else:
            with self._listing(folder) as inodes:
                self._check(folder, inodes, call)
        self._scan_began = began
        self._scan_times.append(time.monotonic() - began)

    def _glance(self, folder: Folder, call: Call) -> None:
        began = time.monotonic()
        if self._is_listed(folder, _TICK_NANOS) or began < self._next_listing:
            self._check(folder, [paths.split(path)[1] for path in self._contents.unreadable], call)
        elif self.scan_seconds < _QUICK_SCAN_SECONDS:
            self._scan(folder, call)  # That also finds a new file that was given a deleted one's inode.
        else:
            with self._listing(folder) as inodes:
                # However busy a large folder is, listing it takes a third of the time at most.
                self._next_listing = began + 3 * (time.monotonic() - began)
                self._check(folder, self._new_or_replaced(inodes), call)

    def _new_or_replaced(self, inodes: dict[str, int]) -> list[str]:
        known = {name: record.entry.file_id[1] for name, record in self._records.items() if record.entry}
        return [name for name, inode in inodes.items() if known.get(name) != inode]

    def _is_listed(self, folder: Folder, settle_nanos: int) -> bool:
        """Whether the folder is as it was last listed, and had been for `settle_nanos` by then."""
        return self._listed == version(folder.own_status) and (
            folder.own_status.st_ctime_ns < self._listed_nanos - settle_nanos
        )

    @contextmanager
    def _listing(self, folder: Folder) -> Iterator[dict[str, int]]:
        """The names that may be packs, with their inodes. It counts as listed once they have been checked."""
        self._listed, self._listed_nanos = None, time.time_ns()
        inodes = {
            name: inode
            for name, inode in folder.inodes().items()
            if name[-5:].lower() == ".json" and not name.startswith("._")  # macOS leaves those beside files.
        }
        for name in self._records.keys() - inodes.keys():
            del self._records[name]
            self._is_changed = True
        yield inodes
        self._listed = version(folder.own_status)

    def _check(self, folder: Folder, names: Iterable[str], call: Call) -> None:
        for name in names:
            old = self._records.get(name, _NO_PACK)
            if old.version and (status := folder.status(name)) and hash(version(status)) == old.version:
                continue
            self._records[name] = new = _read(folder, name, old, call)
            self._is_changed |= new.entry is not old.entry or new.warning != old.warning

    def _gathered(self) -> Contents:
        records = self._records
        new = {id(record.entry): record.entry for record in records.values() if record.entry}
        # Those that were there before are in order already, which makes the sort linear.
        entries = [entry for entry in self._contents.entries if new.pop(id(entry), None)]
        entries += new.values()
        entries.sort(key=attrgetter("position"))
        return Contents(
            entries,
            sorted(record.warning for record in records.values() if record.warning),
            frozenset(
                paths.join(self.path, name) for name, record in records.items() if record.is_unreadable
            ),
        )


def _read(folder: Folder, name: str, old: _Record, call: Call, tries: int = _TRIES) -> _Record:
    path, began = paths.join(folder.path, name), time.time_ns()
    if not name.endswith(".json"):
        return _Record(warning=f"{quoted(path)} is not listed. Rename it to end in .json.")
    if not paths.is_slug(name.removesuffix(".json")):
        return _Record(warning=f"{quoted(path)} has a name that no request can spell. Rename it.")
    call.drop_documents()
    try:
        file = folder.read(name, call.hold)
    except Failure as failure:
        if failure.is_io_error:
            raise
        is_unreadable = failure.reason in (Reason.STORAGE_FAILED, Reason.TOO_LARGE)
        return _Record(warning=failure.cause, is_unreadable=is_unreadable)
    if file is None:
        return _Record(warning=f"{quoted(path)} is a link to nothing.") if folder.has_link(name) else _NO_PACK

    trusted = hash(version(file.status)) if file.status.st_ctime_ns < began - _SETTLE_NANOS else None
    is_same_file = not old.entry or old.entry.file_id == file_id(file.status)
    if old.digest and is_same_file and old.digest == hashlib.sha256(file.content).digest():
        return old._replace(version=trusted)
    try:
        summary = packs.summarize(Document(file.content, path))
    except Failure as failure:
        if tries > 1 and failure.details.get("retryable") and is_fresh(file.status):
            time.sleep(_RETRY_SECONDS)  # Someone is saving it, and is about to finish.
            return _read(folder, name, old, call, tries - 1)
        is_unreadable = failure.reason != Reason.UNRECOGNIZED_ARTIFACT
        return _Record(None, failure.cause, is_unreadable, hashlib.sha256(file.content).digest(), trusted)
    newest_first = _UNDATED if summary.created_nanos is None else -summary.created_nanos
    position = Position(newest_first, summary.kind.name, name.removesuffix(".json"), path)
    return _Record(Entry(position, summary, file_id(file.status)), digest=summary.digest, version=trusted)
