"""What the mount table says: which folders are on local disks, and which volumes have been unmounted.

Only Linux has this table. On macOS an unmounted volume leaves no folder behind, so it is plainly missing.
"""

import os
import re
import select
import threading
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from .paths import within

_LOCAL = {"bcachefs", "btrfs", "erofs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}


class Mounted(NamedTuple):
    """What is mounted at some point: a folder of some device's file system."""

    device: bytes
    folder: bytes
    type: str


# What is mounted at each mount point, from the bottom one to the visible one.
Stacks = dict[str, list[Mounted]]


class MountTable:
    """This process's mounts. The kernel says when they change, so checking them costs one system call."""

    def __init__(self) -> None:
        self.fullest: Stacks = {}  # The current mounts, plus any that were unmounted and have not come back.
        self._stacks: Stacks = {}
        self._lost: list[str] = []
        self._lock = threading.Lock()
        self._changes = select.poll()
        with suppress(OSError):
            self._file = open("/proc/self/mountinfo", "rb", buffering=0)  # noqa: SIM115
            self._changes.register(self._file, select.POLLPRI)
            self._read()

    def lost_points(self) -> list[str]:
        """The mount points whose volume has been unmounted, so that the folder under it shows instead."""
        with self._lock:
            if self._changes.poll(0):
                self._read()
            return self._lost

    def recall(self, fullest: Stacks) -> None:
        """Adopt the supervisor's `fullest`, to learn of volumes that were lost before this worker began."""
        with self._lock:
            self.fullest = fullest
            self._compare()

    def is_local(self, *folders: str) -> bool:
        """Whether these folders, and all that is mounted in them, are on disks that cannot hang."""
        self.lost_points()
        stacks = self._stacks
        for path in folders:
            holder = max((point for point in stacks if within(path, point)), key=len, default=None)
            inside = (point for point in stacks if within(point, path))
            if not holder or any(stacks[point][-1].type not in _LOCAL for point in (holder, *inside)):
                return False
        return True

    def _read(self) -> None:
        self._file.seek(0)
        stacks = defaultdict(list)
        for row in map(bytes.split, self._file.readall().splitlines()):  # proc_pid_mountinfo(5) has its form.
            stacks[_unescaped(row[4])].append(
                Mounted(row[2], row[3], os.fsdecode(row[row.index(b"-", 6) + 1]))
            )
        self._stacks = dict(stacks)
        self._compare()

    def _compare(self) -> None:
        lost = {
            point: stack for point, stack in self.fullest.items() if {*self._stacks.get(point, ())} < {*stack}
        }
        self.fullest, self._lost = self._stacks | lost, list(lost)


def _unescaped(point: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), point))


MOUNTS = MountTable()
