"""Reading files and listing folders under the readable roots."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from .. import limits
from ..call import Call
from ..errors import Failure, Reason, too_large
from ..text import quoted
from . import paths
from .roots import PASS_THROUGH, Root, Roots, close, storage_failure

# Without O_NONBLOCK, opening a FIFO waits for a writer.
READ = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY


class File(NamedTuple):
    content: bytes
    status: os.stat_result


class Reader:
    def __init__(self, artifact_root: Root, read_roots: Sequence[Root]) -> None:
        self.artifact_root = artifact_root
        self._roots = Roots(
            [artifact_root, *read_roots],
            "Use a path under the artifact root, or have the operator grant its folder with --read-root.",
        )

    def extra_dirs(self, requested: Sequence[str]) -> list[str]:
        folders = paths.clean_all(requested, "extra_artifact_dirs") if requested else []
        for folder in folders:
            self._roots.locate(folder)
        return folders

    def json_path(self, requested: str, extra_dirs: Sequence[str]) -> str:
        path = paths.clean(requested, "json_path", ".json")
        if (
            paths.within(path, self.artifact_root.path)
            or any(paths.within(path, folder) for folder in extra_dirs)
            or paths.within(path, self.artifact_root.real().path)
        ):
            return path
        raise Failure(
            Reason.PATH_NOT_ALLOWED,
            f"{quoted(path)} is under neither the artifact root nor an extra dir.",
            "Add its folder to extra_artifact_dirs, and have the operator grant it with --read-root.",
        )

    def read(self, path: str, call: Call) -> File | None:
        """The regular file at `path`, or None if nothing is there."""
        try:
            _, descriptor = self._roots.open(path, READ)
            return None if descriptor is None else _read_and_close(descriptor, path, call)
        except OSError as error:
            raise _unreadable(error, path) from error

    def holds(self, folder: str, name: str) -> bool:
        """Whether `folder` is within the roots and has `name`. One system call when it has not."""
        return os.path.lexists(paths.join(folder, name)) and self.status(folder, PASS_THROUGH) is not None

    def real_path(self, path: str) -> str:
        """Tells two routes from two files, where a rewrite has changed the inode between two reads."""
        try:
            return self._roots.resolve(path).path
        except (OSError, Failure):
            return path

    def status(self, path: str, flags: int = READ) -> os.stat_result | None:
        """The status of what `path` leads to, or None if that is absent or out of reach."""
        try:
            _, descriptor = self._roots.open(path, flags)
            if descriptor is None:
                return None
            try:
                return os.fstat(descriptor)
            finally:
                close(descriptor)
        except (OSError, Failure):
            return None

    @contextmanager
    def folder(self, path: str) -> Iterator["Folder | None"]:
        """Hold a folder open, for many look-ups in it. None if it is not there."""
        descriptor = None
        try:
            _, descriptor = self._roots.open(path, os.O_RDONLY | os.O_DIRECTORY)
            yield None if descriptor is None else Folder(self, path, descriptor)
        except OSError as error:
            raise storage_failure(error, "list", path) from error
        finally:
            if descriptor is not None:
                close(descriptor)


class Folder:
    """Anything but a plain file in it takes the reader's full walk."""

    def __init__(self, reader: Reader, path: str, descriptor: int) -> None:
        self._reader = reader
        self._descriptor = descriptor
        self.path = path

    def json_names(self) -> list[str]:
        return [name for name in os.listdir(self._descriptor) if name.endswith(".json")]

    def status(self, name: str) -> os.stat_result | None:
        try:
            status = os.lstat(name, dir_fd=self._descriptor)
        except OSError:
            return None
        return status if stat.S_ISREG(status.st_mode) else self._reader.status(paths.join(self.path, name))

    def has_link(self, name: str) -> bool:
        try:
            return stat.S_ISLNK(os.lstat(name, dir_fd=self._descriptor).st_mode)
        except OSError:
            return False

    def read(self, name: str, call: Call) -> File | None:
        path = paths.join(self.path, name)
        try:
            return _read_and_close(os.open(name, READ | os.O_NOFOLLOW, dir_fd=self._descriptor), path, call)
        except OSError:
            return self._reader.read(path, call)


def _read_and_close(descriptor: int, path: str, call: Call) -> File:
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise _not_a_file(path)
        if status.st_size > limits.FILE_BYTES:
            raise too_large(path)
        call.make_room(status.st_size)
        # Asking for one byte more shows, without a second call, that the end was reached.
        content = os.read(descriptor, status.st_size + 1)
        if len(content) != status.st_size:
            with open(descriptor, "rb", closefd=False) as rest:
                content += rest.read(limits.FILE_BYTES + 1 - len(content))
            if len(content) > limits.FILE_BYTES:
                raise too_large(path)
        return File(content, status)
    finally:
        close(descriptor)


def _unreadable(error: OSError, path: str) -> Failure:
    is_socket = error.errno in (errno.ENXIO, errno.EOPNOTSUPP)
    return _not_a_file(path) if is_socket else storage_failure(error, "read", path)


def _not_a_file(path: str) -> Failure:
    cause = f"{quoted(path)} is not a regular file."
    return Failure(Reason.MALFORMED_ARTIFACT, cause, "Remove it, or put the artifact's file in its place.")
