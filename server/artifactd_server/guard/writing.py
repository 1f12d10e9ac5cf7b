"""Deciding where an export may go, and reaching that folder."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..errors import ConfigError, Failure, Reason, invalid
from ..text import quoted
from . import paths
from .atomic import Content, sync, write_file
from .roots import Place, Root, Roots, close, storage_failure

FOLDER = os.O_RDONLY | os.O_DIRECTORY


class Target(NamedTuple):
    """A place that an export may go. It has no link in it, and `write` refuses one that appears."""

    path: str
    folder: Place

    def write(self, content: Content, overwrite: bool) -> bool:
        """Put `content` there, durably. Return whether it replaced a file."""
        try:
            with self._open_folder() as folder:
                return write_file(folder, self.path, content, overwrite)
        except NotADirectoryError as error:
            cause = f"A folder of {quoted(self.path)} is a file, or has just become a link."
            raise Failure(Reason.TARGET_NOT_A_FILE, cause, "Choose another target_path.") from error
        except OSError as error:
            raise storage_failure(error, "write", self.path) from error

    @contextmanager
    def _open_folder(self) -> Iterator[int]:
        descriptor = os.open(self.folder.root.path, FOLDER)
        try:
            for name in self.folder.names:
                descriptor, parent = _open_or_make(descriptor, name), descriptor
                close(parent)
            yield descriptor
        finally:
            close(descriptor)


class Writer:
    def __init__(self, export_roots: Sequence[Root], readable_roots: Sequence[Root]) -> None:
        self._readable = readable_roots
        self._roots = Roots(
            export_roots, "Use a target under an --export-root, or have the operator grant one for it."
        )

    def target(self, requested: str, allowed_roots: Sequence[str]) -> Target:
        path = paths.clean(requested, "target_path", ".md")
        allowed = paths.clean_all(allowed_roots, "allowed_roots")
        if not allowed:
            raise invalid("allowed_roots is empty.", "List the folders that this export may write under.")
        parent, name = os.path.split(path)
        self._roots.locate(parent)
        if not any(paths.within(parent, folder) for folder in allowed):
            raise _outside_allowed(path)
        try:
            folder = self._roots.resolve(parent)
            if not self._is_allowed(folder.path, parent, allowed):
                raise _outside_allowed(path)
            if root := _readable_root_over(paths.join(folder.path, name), self._readable):
                cause = f"{quoted(path)} is under the {root.flag}, which is never written to."
                raise Failure(Reason.PATH_NOT_ALLOWED, cause, "Use another folder under an --export-root.")
        except OSError as error:
            raise storage_failure(error, "write", path) from error
        return Target(path, folder)

    def _is_allowed(self, real: str, spelled: str, allowed: Sequence[str]) -> bool:
        if any(paths.within(real, folder) for folder in allowed):
            return True
        # The caller's roots may be links too. One that is no part of the granted path is resolved
        # within the grants, so that naming it tells nothing of what lies outside them.
        for folder in allowed:
            with suppress(Failure, OSError):
                on_the_way = paths.within(spelled, folder)
                if paths.within(
                    real, os.path.realpath(folder) if on_the_way else self._roots.resolve(folder).path
                ):
                    return True
        return False


def check_export_roots(export_roots: Sequence[Root], readable_roots: Sequence[Root]) -> None:
    for export in export_roots:
        if root := _readable_root_over(export.real().path, readable_roots):
            raise ConfigError(
                f"--export-root {export.path} lies inside the {root.flag} {root.path}, "
                "which is never written to. Choose a folder outside it."
            )


def _readable_root_over(real: str, roots: Sequence[Root]) -> Root | None:
    for root in roots:
        folder = root.real().path
        if paths.within(real, folder):
            return root
        # On macOS and SMB, another case or accent form can name the same folder.
        if paths.within(_folded(real), _folded(folder)):
            twin = "/".join(real.split("/")[: folder.count("/") + 1])
            with suppress(FileNotFoundError):
                if os.path.samefile(twin, folder):
                    return root
    return None


def _folded(path: str) -> str:
    return unicodedata.normalize("NFD", path).casefold()


def _open_or_make(parent: int, name: str) -> int:
    with suppress(FileNotFoundError):
        return os.open(name, FOLDER | os.O_NOFOLLOW, dir_fd=parent)
    with suppress(FileExistsError):
        os.mkdir(name, dir_fd=parent)
    sync(parent)
    return os.open(name, FOLDER | os.O_NOFOLLOW, dir_fd=parent)


def _outside_allowed(path: str) -> Failure:
    cause = f"{quoted(path)} is outside the request's allowed_roots, or a link leads it out of them."
    return Failure(
        Reason.PATH_NOT_ALLOWED, cause, "Add its folder to allowed_roots, or choose another target."
    )
