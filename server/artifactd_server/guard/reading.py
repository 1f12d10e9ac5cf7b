"""Reading files and listing folders under the readable roots."""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from .. import limits
from ..errors import Failure, Reason, too_large
from ..text import quoted
from . import paths
from .roots import FOLDER, PASS_THROUGH, Root, Roots, close, storage_failure

# Without O_NONBLOCK, opening a FIFO waits for a writer.
READ = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY

COARSEST_CLOCK_NANOS = 2 * 10**9  # That of FAT, and of some SMB servers.

Status = os.stat_result
# A callback that gets a file's size before the file is read. It may raise to call the read off.
OnSize = Callable[[int], None]

# Identifies a file, whichever path or link led to it.
file_id: Callable[[Status], tuple[int, int]] = attrgetter("st_dev", "st_ino")
# A file's *version* changes when it is written or replaced, unless that happens within the same tick of its
# file system's clock.
version: Callable[[Status], tuple[int, ...]] = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


class File(NamedTuple):
    """A file's bytes, and its status just before they were read."""

    content: bytes
    status: Status


def trusted_version(status: Status, before_reading_nanos: int) -> int | None:
    """A hash of the version, or None if the file is so new that another write might not change it."""
    return hash(version(status)) if status.st_ctime_ns < before_reading_nanos - COARSEST_CLOCK_NANOS else None


def is_fresh(status: Status) -> bool:
    """Whether a file was written so lately that its writer may be between two writes."""
    return abs(time.time() - status.st_mtime) < limits.WRITER_PAUSE_SECONDS


class Reader:
    """Reads files under the readable roots. Without `follow_links`, a link below a root raises `LinkMet`."""

    def __init__(
        self, artifact_roots: Sequence[Root], read_roots: Sequence[Root], follow_links: bool = True
    ) -> None:
        self.artifact_roots = artifact_roots
        hint = "Use a path under the artifact root, or have the operator grant its folder with --read-root."
        self._roots = Roots([*artifact_roots, *read_roots], hint, follow_links)

    def extra_dirs(self, requested: Sequence[str]) -> list[str]:
        folders = paths.clean_all(requested, "extra_artifact_dirs") if requested else []
        for folder in folders:
            self.root_of(folder)
        return folders

    def root_of(self, clean_path: str) -> Root:
        """The root that a path is under. It fails if there is none."""
        return self._roots.locate(clean_path).root

    def json_path(self, requested: str, extra_dirs: Sequence[str], *suffixes: str) -> str:
        path = paths.clean(requested, "json_path", *suffixes)
        spelled = (root.path for root in self.artifact_roots)
        for folder in chain(spelled, extra_dirs, map(Root.known_real_path, self.artifact_roots)):
            if paths.within(path, folder):
                return path
        raise Failure(
            Reason.PATH_NOT_ALLOWED,
            f"{quoted(path)} is under neither the artifact root nor an extra dir.",
            "Add its folder to extra_artifact_dirs, and have the operator grant it with --read-root.",
        )

    def read(self, path: str, on_size: OnSize) -> File | None:
        """The regular file at `path`, or None if nothing is there."""
        try:
            place, descriptor = self._roots.open(path, READ)
            if descriptor is None:
                return None
            file = _read_and_close(descriptor, path, on_size)
            place.require_volume()
            return file
        except OSError as error:
            is_socket = error.errno in (errno.ENXIO, errno.EOPNOTSUPP)
            raise _not_a_file(path) if is_socket else storage_failure(error, "read", path) from error

    def holds(self, folder: str, name: str) -> bool:
        """Whether `folder` has anything called `name`. For a missing file, this is quicker than a read."""
        try:
            _, descriptor = self._roots.open(folder, PASS_THROUGH)
            if descriptor is None:
                return False
            try:
                return bool(os.lstat(name, dir_fd=descriptor))
            finally:
                close(descriptor)
        except (FileNotFoundError, PermissionError, Failure):
            return False
        except OSError as error:
            raise storage_failure(error, "read", paths.join(folder, name)) from error

    def real_path(self, path: str) -> str:
        try:
            return self._roots.resolve(path).path
        except (OSError, Failure):
            return path

    def status(self, path: str, flags: int = READ) -> Status | None:
        """The status of what `path` leads to, or None if nothing is there."""
        try:
            _, descriptor = self._roots.open(path, flags)
            if descriptor is None:
                return None
            try:
                return os.fstat(descriptor)
            finally:
                close(descriptor)
        except OSError as error:
            raise storage_failure(error, "read", path) from error

    @contextmanager
    def folder(self, path: str) -> Iterator["Folder | None"]:
        """Hold a folder open, for many look-ups in it. None if it is not there."""
        descriptor = None
        try:
            place, descriptor = self._roots.open(path, FOLDER)
            place.require_volume()
            yield None if descriptor is None else Folder(self, path, descriptor, place.root.is_local)
        except OSError as error:
            raise storage_failure(error, "list", path) from error
        finally:
            if descriptor is not None:
                close(descriptor)


class Folder:
    """An open folder. Its regular files are opened directly, and links go through the reader's checks."""

    def __init__(self, reader: Reader, path: str, descriptor: int, is_local: bool) -> None:
        self._reader = reader
        self.descriptor = descriptor
        self.path = path
        self.is_local = is_local
        self.own_status = os.fstat(descriptor)

    def has_moved(self) -> bool:
        """Whether its path no longer leads to it, as after a swap of the root."""
        now = self._reader.status(self.path, PASS_THROUGH)
        return now is None or file_id(now) != file_id(self.own_status)

    def inodes(self) -> dict[str, int]:
        """Each name in it, with the inode that the folder itself has on record."""
        with os.scandir(self.descriptor) as listed:
            return {entry.name: entry.inode() for entry in listed}

    def some_names(self) -> tuple[list[str], list[str]]:
        """Of its first thousand names, those of files and those of folders. A link is neither."""
        with os.scandir(self.descriptor) as listed:
            entries = list(islice(listed, 1000))
        files = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
        return files, [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]

    def status(self, name: str) -> Status | None:
        """The status of `name`, or None on any error. Reading the file will report that error."""
        try:
            status = os.lstat(name, dir_fd=self.descriptor)
            if stat.S_ISREG(status.st_mode):
                return status
            return self._reader.status(paths.join(self.path, name))
        except (OSError, Failure):
            return None

    def has_link(self, name: str) -> bool:
        try:
            return stat.S_ISLNK(os.lstat(name, dir_fd=self.descriptor).st_mode)
        except FileNotFoundError:
            return False

    def read(self, name: str, on_size: OnSize) -> File | None:
        path = paths.join(self.path, name)
        try:
            descriptor = os.open(name, READ | os.O_NOFOLLOW, dir_fd=self.descriptor)
            return _read_and_close(descriptor, path, on_size)
        except OSError:
            return self._reader.read(path, on_size)


def _read_and_close(descriptor: int, path: str, on_size: OnSize) -> File:
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise _not_a_file(path)
        if status.st_size > limits.FILE_BYTES:
            raise too_large(path)
        on_size(status.st_size)
        # Asking for one byte more shows, without a second call, that the end was reached.
        content = os.read(descriptor, status.st_size + 1)
        while len(content) != status.st_size and (more := os.read(descriptor, limits.MIB)):
            content += more
            if len(content) > limits.FILE_BYTES:
                raise too_large(path)
            on_size(len(more))
        return File(content, status)
    finally:
        close(descriptor)


def _not_a_file(path: str) -> Failure:
    cause = f"{quoted(path)} is not a regular file."
    return Failure(Reason.MALFORMED_ARTIFACT, cause, "Remove it, or put the artifact's file in its place.")
