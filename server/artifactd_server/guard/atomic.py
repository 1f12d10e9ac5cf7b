"""Putting a file into an open folder so that a crash leaves the old one or the new one, whole."""

import errno
import fcntl
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..errors import Failure, Reason
from ..text import quoted
from .access import inherit
from .reading import READ, Status
from .roots import close
from .temporary import CREATE, temporary_file

_NO_HARD_LINKS = {errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS}


class Slot:
    """A *slot*: one file name in a folder that is held open. There may be no file of that name yet."""

    def __init__(self, folder: int, path: str) -> None:
        self._folder = folder
        self._name = path.rpartition("/")[2]
        self.path = path

    def status(self) -> Status | None:
        """The status of the regular file that is there, if any."""
        try:
            status = os.lstat(self._name, dir_fd=self._folder)
        except FileNotFoundError:
            return None
        if not stat.S_ISREG(status.st_mode):
            cause = f"{quoted(self.path)} is a link, a folder or a device."
            raise Failure(Reason.TARGET_NOT_A_FILE, cause, "Remove it, or choose another target_path.")
        return status

    def read(self, size: int) -> bytes | None:
        """The file's content, or None if it is gone, we may not read it, or it is longer than `size`."""
        try:
            descriptor = os.open(self._name, READ | os.O_NOFOLLOW, dir_fd=self._folder)
        except (PermissionError, FileNotFoundError):
            return None
        with open(descriptor, "rb") as file:
            content = file.read(size + 1) or b""
        return content if len(content) <= size else None

    def write(self, content: bytes, old: Status | None, last_look: Callable[[], bool]) -> bool:
        """Replace the `old` file or, if that is None, create one unless it exists. Return whether it did.

        `last_look` runs when the bytes are on disk but not yet visible, and can call the write off.
        """
        # Until it has the old file's permissions, a replacement is for our eyes only.
        with temporary_file(self._folder, 0o600 if old else 0o666) as (descriptor, temporary):
            rest = memoryview(content)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
            if old:
                inherit(descriptor, self._folder, self._name, old)
            sync(descriptor)
            if not last_look():
                return False
            if old:
                self._rename(temporary)
            elif not self._take_name(temporary):
                return False
        self.sync()
        return True

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._name, dir_fd=self._folder)

    def neighbours(self) -> Iterator["Slot"]:
        """Every `.md` name in the same folder."""
        folder = os.path.dirname(self.path)
        for name in os.listdir(self._folder):
            if name.endswith(".md"):
                yield Slot(self._folder, f"{folder}/{name}")

    def sync(self) -> None:
        sync(self._folder)

    def _rename(self, temporary: str) -> None:
        os.rename(temporary, self._name, src_dir_fd=self._folder, dst_dir_fd=self._folder)

    def _take_name(self, temporary: str) -> bool:
        folder = self._folder
        try:
            try:
                os.link(temporary, self._name, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
            except OSError as error:
                if error.errno not in _NO_HARD_LINKS:
                    raise
                self._claim_and_rename(temporary)
        except FileExistsError:
            return False
        return True

    def _claim_and_rename(self, temporary: str) -> None:
        close(os.open(self._name, CREATE, 0o666, dir_fd=self._folder))
        try:
            self._rename(temporary)
        except OSError:
            os.unlink(self._name, dir_fd=self._folder)
            raise


def sync(descriptor: int) -> None:
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # On macOS, fsync stops at the drive's cache.
        with suppress(OSError):
            fcntl.fcntl(descriptor, full_sync)
            return
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot sync a folder: their server commits each name itself.
        if error.errno != errno.EINVAL or not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise
