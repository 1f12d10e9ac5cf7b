"""Temporary files for exports, and clearing away those that a killed process left.

A writer holds a lock on its file, and the kernel drops the lock when the writer dies. A *sweep* deletes the
files that are not locked. Where locks do not reach other hosts, it may delete one that is in use. Names are
never reused, so at worst that export fails.
"""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .reading import READ, file_id
from .roots import close

CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_NAME = re.compile(r"\.artifactd-[0-9a-f]{24}\.tmp")

# A sweep lists the whole folder, so it runs once a minute at most, and not for every export.
_SWEEP_SECONDS = 60
_REMEMBERED_FOLDERS = 4096
_next_sweeps: dict[tuple[int, int], float] = {}


@contextmanager
def temporary_file(folder: int, mode: int) -> Iterator[tuple[int, str]]:
    """A new, empty file in `folder`: its descriptor, and a name that is gone afterwards."""
    if _sweep_is_due(folder):
        _sweep(folder)
    while True:
        name = f".artifactd-{os.urandom(12).hex()}.tmp"
        descriptor = os.open(name, CREATE, mode, dir_fd=folder)
        try:
            with suppress(OSError):  # If the file system has no locks, a sweep cannot lock and delete it.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if os.fstat(descriptor).st_nlink:  # If it has no name, a sweep deleted it before we locked it.
                yield descriptor, name
                return
        finally:
            with suppress(OSError):
                os.unlink(name, dir_fd=folder)
            close(descriptor)


def _sweep_is_due(folder: int) -> bool:
    key, now = file_id(os.fstat(folder)), time.monotonic()
    if now < _next_sweeps.get(key, now):
        return False
    if len(_next_sweeps) >= _REMEMBERED_FOLDERS:
        _next_sweeps.clear()
    _next_sweeps[key] = now + _SWEEP_SECONDS
    return True


def _sweep(folder: int) -> None:
    for name in filter(_NAME.fullmatch, os.listdir(folder)):
        with suppress(OSError):
            descriptor = os.open(name, READ | os.O_NOFOLLOW, dir_fd=folder)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
                os.unlink(name, dir_fd=folder)
            finally:
                close(descriptor)
