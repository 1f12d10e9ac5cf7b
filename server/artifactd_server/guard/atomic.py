"""Putting a file into an open folder so that a crash leaves the old one or the new one, whole."""

import errno
import fcntl
import os
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..errors import Failure, Reason
from ..text import quoted
from .reading import READ
from .roots import close
from .temporary import CREATE, temporary_file

_NO_HARD_LINKS = {errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS}


class Content(NamedTuple):
    parts: Sequence[bytes]
    # Whether an existing file of the same size already says the same.
    matches: Callable[[bytes], bool]
    # Runs when the bytes are on disk but not yet visible. It may raise to call the write off.
    last_check: Callable[[], None]

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))


def write_file(folder: int, path: str, content: Content, overwrite: bool) -> bool:
    """Write the last name of `path` in `folder`. Return whether it replaced a file."""
    name = os.path.basename(path)
    while True:
        old = _existing_file(folder, name, path)
        if old and not overwrite:
            raise Failure(
                Reason.TARGET_EXISTS,
                f"{quoted(path)} already exists.",
                "Set overwrite to replace it, or choose another target_path.",
                same_content=old.st_size == content.size and _holds(folder, name, content),
            )
        # Until it has the old file's permissions, a replacement is for our eyes only.
        with temporary_file(folder, 0o600 if old else 0o666) as (descriptor, temporary):
            _write_all(descriptor, content.parts)
            if old:
                _inherit(descriptor, old)
            sync(descriptor)
            content.last_check()
            if old:
                os.rename(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
            elif not _publish_new(folder, temporary, name):
                continue  # Another export won the name. Look at what it wrote.
        sync(folder)
        return old is not None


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


def _existing_file(folder: int, name: str, path: str) -> os.stat_result | None:
    try:
        status = os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        cause = f"{quoted(path)} is a link, a folder or a device."
        raise Failure(Reason.TARGET_NOT_A_FILE, cause, "Remove it, or choose another target_path.")
    return status


def _holds(folder: int, name: str, content: Content) -> bool:
    try:
        descriptor = os.open(name, READ | os.O_NOFOLLOW, dir_fd=folder)
    except (PermissionError, FileNotFoundError):
        return False
    with open(descriptor, "rb") as file:
        if not content.matches(file.read(content.size + 1) or b""):
            return False
    # The caller will take this for success, and the write that it repeats may have died before this step.
    sync(folder)
    return True


def _write_all(descriptor: int, parts: Sequence[bytes]) -> None:
    rest = memoryview(b"".join(parts))
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _inherit(descriptor: int, old: os.stat_result) -> None:
    new = os.fstat(descriptor)
    # Ownership is kept as far as our rights go: a member may set the group, only root the owner.
    with suppress(OSError):
        if new.st_gid != old.st_gid:
            os.fchown(descriptor, -1, old.st_gid)
        if new.st_uid != old.st_uid:
            os.fchown(descriptor, old.st_uid, -1)
    if (new.st_mode ^ old.st_mode) & 0o777:
        os.fchmod(descriptor, old.st_mode & 0o777)


def _publish_new(folder: int, temporary: str, name: str) -> bool:
    """Give the file its name, unless the name is taken."""
    try:
        try:
            os.link(temporary, name, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            _claim_and_rename(folder, temporary, name)
    except FileExistsError:
        return False
    return True


def _claim_and_rename(folder: int, temporary: str, name: str) -> None:
    close(os.open(name, CREATE, 0o666, dir_fd=folder))
    try:
        os.rename(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
    except OSError:
        os.unlink(name, dir_fd=folder)
        raise
