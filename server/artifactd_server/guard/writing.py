"""Deciding where an export may go, and reaching that folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..errors import ConfigError, Failure, Reason, invalid
from ..text import folded, quoted
from . import paths
from .atomic import Slot, sync
from .roots import FOLDER, Place, Root, Roots, close, storage_failure

_HINT = "Use a target under an --export-root, or have the operator grant one for it."


class Destination(NamedTuple):
    """Where a request asks to write. Its path has been checked as text, and nothing has been opened."""

    path: str
    allowed: list[str]
    root: Root


class Target(NamedTuple):
    """An approved path for an export. Its `folder` has no link in it, and `open` refuses one that appears."""

    path: str
    folder: Place

    @contextmanager
    def open(self) -> Iterator[Slot]:
        """Make any folders that are missing, and hold the last one open."""
        try:
            descriptor = os.open(self.folder.top, FOLDER)
            try:
                self.folder.require_volume()
                for name in self.folder.names:
                    descriptor, parent = _open_or_make(descriptor, name), descriptor
                    close(parent)
                yield Slot(descriptor, self.path)
            finally:
                close(descriptor)
        except NotADirectoryError as error:
            cause = f"A folder of {quoted(self.path)} is a file, or has just become a link."
            raise Failure(Reason.TARGET_NOT_A_FILE, cause, "Choose another target_path.") from error
        except OSError as error:
            raise storage_failure(error, "write", self.path) from error


class Writer:
    """Approves the target of an export: under an export root, and outside every readable root and .git."""

    def __init__(
        self, export_roots: Sequence[Root], readable_roots: Sequence[Root], hint: str = _HINT
    ) -> None:
        self._readable = readable_roots
        self._roots = Roots(export_roots, hint)

    def destination(self, requested: str, allowed_roots: Sequence[str]) -> Destination:
        path = paths.clean(requested, "target_path", ".md")
        allowed = paths.clean_all(allowed_roots, "allowed_roots")
        if not allowed:
            raise invalid("allowed_roots is empty.", "List the folders that this export may write under.")
        parent = paths.split(path)[0]
        root = self._roots.locate(parent).root
        if not any(paths.within(parent, folder) for folder in allowed):
            raise _outside_allowed(path)
        return Destination(path, allowed, root)

    def target(self, destination: Destination) -> Target:
        path, allowed, _ = destination
        parent, name = paths.split(path)
        try:
            folder = self._roots.resolve(parent)
            real = folder.path
            if not self._is_allowed(real, parent, allowed):
                raise _outside_allowed(path)
            if root := _readable_root_over(paths.join(real, name), self._readable):
                raise never_written(path, f"under the {root.flag}")
        except OSError as error:
            raise storage_failure(error, "write", path) from error
        # A stray file there can break a repository, or stand in for a ref.
        if ".git" in folded(f"{parent}/{real}").split("/"):
            raise never_written(path, "in a .git folder")
        return Target(path, folder)

    def _is_allowed(self, real: str, spelled: str, allowed: Sequence[str]) -> bool:
        if any(paths.within(real, folder) for folder in allowed):
            return True
        # The caller's allowed_roots may be links too. One that the target is not spelled under is resolved
        # only within the export roots, so that a caller cannot use it to learn what lies outside them.
        for folder in allowed:
            with suppress(Failure, OSError):
                is_on_the_way = paths.within(spelled, folder)
                resolved = os.path.realpath(folder) if is_on_the_way else self._roots.resolve(folder).path
                if paths.within(real, resolved):
                    return True
        return False


def check_export_roots(export_roots: Sequence[Root], readable_roots: Sequence[Root]) -> None:
    for export in export_roots:
        if root := _readable_root_over(export.known_real_path(), readable_roots):
            raise ConfigError(
                f"--export-root {export.path} lies inside the {root.flag} {root.path}, "
                "which is never written to. Choose a folder outside it."
            )


def _readable_root_over(real: str, roots: Sequence[Root]) -> Root | None:
    for root in roots:
        folder = root.known_real_path()
        if paths.within(real, folder):
            return root
        # On macOS and SMB, another case or accent form can name the same folder.
        if paths.within(folded(real), folded(folder)):
            twin = "/".join(real.split("/")[: folder.count("/") + 1])
            with suppress(FileNotFoundError):
                if os.path.samefile(twin, folder):
                    return root
    return None


def _open_or_make(parent: int, name: str) -> int:
    with suppress(FileNotFoundError):
        return os.open(name, FOLDER | os.O_NOFOLLOW, dir_fd=parent)
    with suppress(FileExistsError):
        os.mkdir(name, dir_fd=parent)
    sync(parent)
    return os.open(name, FOLDER | os.O_NOFOLLOW, dir_fd=parent)


def never_written(path: str, where: str) -> Failure:
    cause = f"{quoted(path)} is {where}, which is never written to."
    return Failure(Reason.PATH_NOT_ALLOWED, cause, "Use a target in another folder.")


def _outside_allowed(path: str) -> Failure:
    cause = f"{quoted(path)} is outside the request's allowed_roots, or a link leads it out of them."
    return Failure(
        Reason.PATH_NOT_ALLOWED, cause, "Add its folder to allowed_roots, or choose another target."
    )
