"""A *scan* checks every file in a folder, and reads those whose status has changed or is too new to trust.

Between scans, only some files are checked: those that were added, replaced or removed, those that are still
being written, and those that the caller names.
"""

import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass

from ..call import Call, Result
from ..errors import Failure, Reason
from ..guard.reading import Folder, Reader, trusted_version, version
from ..text import quoted
from .entries import Entry, Problem, examine

# However busy a large folder is, reading its names between scans takes this share of the time at most.
NAMES_SHARE = 1 / 5
_TRIES = 5


@dataclass(frozen=True, eq=False)
class Contents:
    """What a folder holds, by name. While nothing changes, its scanner returns the same one."""

    packs: dict[str, Entry]
    problems: dict[str, Problem]


EMPTY = Contents({}, {})


class Scanner:
    """Keeps track of one folder, for all calls."""

    def __init__(self, reader: Reader, path: str) -> None:
        self.path = path
        self._reader = reader
        self._lock = threading.Lock()
        self._found: dict[str, Entry | Problem] = {}
        self._contents, self._is_changed = EMPTY, False
        self._folder_version: int | None = None
        self._scan_began = self._names_are_due = -1.0

    def contents(self, since: float, names: Iterable[str], call: Call) -> Contents:
        """What the folder holds, as found by a scan that began after `since`. `names` are checked again."""
        with self._lock:
            for _ in range(_TRIES):
                with self._reader.folder(self.path) as folder:
                    if folder is None:
                        self._found, self._contents, self._folder_version = {}, EMPTY, None
                        return EMPTY
                    if self._scan_began < since:
                        self._scan(folder, call)
                    else:
                        self._check_some(folder, names, call)
                    # An update may swap the root and delete the old tree while we read it. Those files must
                    # not be reported as removed, so if the folder has moved, scan it again.
                    if self._is_changed and not folder.has_moved():
                        self._contents = Contents(self._all(Entry), self._all(Problem))
                        self._is_changed = False
                    if not self._is_changed:
                        return self._contents
                    self._scan_began = -1.0
        cause = f"{quoted(self.path)} was replaced again and again while it was listed."
        raise Failure(Reason.STORAGE_FAILED, cause, "Retry.")

    def _all(self, kind: type[Result]) -> dict[str, Result]:
        return {name: one for name, one in self._found.items() if isinstance(one, kind)}

    def _scan(self, folder: Folder, call: Call) -> None:
        began = time.monotonic()
        # Only on a local disk is a folder's mtime sure to change when a name is added or removed.
        if folder.is_local and self._has_same_names(folder):
            self._check(folder, [*self._found], call)
        else:
            self._check_with_changed_names(folder, self._found, call)
        self._scan_began = began

    def _check_some(self, folder: Folder, names: Iterable[str], call: Call) -> None:
        too_new = (name for name, one in self._contents.problems.items() if one.digest and not one.version)
        suspects = [*filter(_may_be_pack, names), *too_new]
        if self._has_same_names(folder) or time.monotonic() < self._names_are_due:
            self._check(folder, suspects, call)
        else:
            self._check_with_changed_names(folder, suspects, call)

    def _has_same_names(self, folder: Folder) -> bool:
        return self._folder_version == hash(version(folder.own_status))

    def _check_with_changed_names(self, folder: Folder, names: Iterable[str], call: Call) -> None:
        began, folder_version = time.monotonic(), trusted_version(folder.own_status, time.time_ns())
        inodes, known = folder.inodes(), self._contents.packs.get
        new = (name for name, inode in inodes.items() if not (old := known(name)) or old.file_id[1] != inode)
        changed = [*filter(_may_be_pack, new), *self._found.keys() - inodes.keys()]
        self._names_are_due = began + (time.monotonic() - began) / NAMES_SHARE
        self._check(folder, dict.fromkeys([*names, *changed]), call)
        self._folder_version = folder_version

    def _check(self, folder: Folder, names: Iterable[str], call: Call) -> None:
        for name in names:
            old = self._found.get(name)
            if old and old.version and (now := folder.status(name)) and hash(version(now)) == old.version:
                continue
            if new := examine(folder, name, old, call):
                self._found[name] = new
            elif old:
                del self._found[name]
            self._is_changed |= new != old


def _may_be_pack(name: str) -> bool:
    # macOS puts its metadata in `._` files.
    return name[-5:].lower() == ".json" and not name.startswith("._")
