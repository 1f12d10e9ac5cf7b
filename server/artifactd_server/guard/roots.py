"""Walking down from a granted root without letting the kernel follow a link."""

import errno
import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

from ..errors import Failure, Reason, invalid
from ..text import quoted
from .paths import join, within

MAX_STEPS = 80

# Where there is O_PATH, passing through a folder needs no right to list it.
PASS_THROUGH = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY


class Root(NamedTuple):
    path: str
    flag: str
    # The default artifact root does not exist until the producer has written a pack.
    optional: bool = False

    def is_lost(self) -> bool:
        return not self.optional and not os.path.isdir(self.path)

    def require(self) -> None:
        if self.is_lost():
            cause = f"The {self.flag} {quoted(self.path)} is missing."
            raise Failure(Reason.STORAGE_FAILED, cause, "Restore the folder or its mount, then retry.")

    def real(self) -> "Root":
        """The root as it resolves now. It may be a link that is swapped while we run."""
        return self._replace(path=os.path.realpath(self.path))


class Place(NamedTuple):
    root: Root
    names: tuple[str, ...]

    @property
    def path(self) -> str:
        return os.path.join(self.root.path, *self.names)


class _Link(Exception):
    def __init__(self, depth: int) -> None:
        self.depth = depth


class Roots:
    """Folders that the operator granted for one purpose. Every path given to it is clean."""

    def __init__(self, roots: Iterable[Root], hint: str) -> None:
        self._roots = list(roots)
        self._hint = hint
        self._spelled_under = lru_cache(1024)(partial(_place, roots=self._roots))

    def locate(self, path: str) -> Place:
        """Find the root that `path` is spelled under, without looking at `path` itself."""
        place = self._spelled_under(path) or _place(path, [root.real() for root in self._roots])
        if place is None:
            raise self.denied(path, "is outside the granted roots")
        return place

    def open(self, path: str, flags: int) -> tuple[Place, int | None]:
        """Where `path` leads once links are resolved, and its descriptor unless nothing is there."""
        place, missing = self.locate(path), None
        for _ in range(MAX_STEPS):
            try:
                return place, _descend(place, flags)
            except _Link as link:
                place = self._follow(place, link.depth, path)
            except (FileNotFoundError, NotADirectoryError):
                if place == missing:
                    place.root.require()
                    return place, None
                # An update swaps a link and deletes the tree that we were in, so absence takes two walks.
                place, missing = self.locate(path), place
        raise self.denied(path, "has a loop of links")

    def resolve(self, path: str) -> Place:
        """Where `path` is or would be, with no link left in the way."""
        place, descriptor = self.open(path, PASS_THROUGH)
        if descriptor is not None:
            close(descriptor)
        return Place(place.root.real(), place.names)

    def denied(self, path: str, why: str) -> Failure:
        return Failure(Reason.PATH_NOT_ALLOWED, f"{quoted(path)} {why}.", self._hint)

    def _follow(self, place: Place, depth: int, asked: str) -> Place:
        # Only the link is resolved, not the names after it: those are the caller's, and must never
        # be looked up outside the roots. The answer is no more than a new place to walk down to.
        root = place.root.real()
        try:
            target = os.path.realpath(Place(root, place.names[:depth]).path)
        except (OSError, RecursionError):  # It changed as we looked, or the chain is absurd.
            return place
        reached = _place(target, [root, *(other.real() for other in self._roots if other != place.root)])
        if reached is None:
            raise self.denied(asked, "has a link that leaves the granted roots")
        return Place(reached.root, reached.names + place.names[depth:])


def close(descriptor: int) -> None:
    # The descriptor is gone whatever close reports, and any write through it has been synced.
    try:  # noqa: SIM105 (`suppress` costs more than the call)
        os.close(descriptor)
    except OSError:
        pass


def storage_failure(error: OSError, action: str, path: str) -> Failure:
    cause = f"Could not {action} {quoted(path)}: {error.strerror}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Failure(Reason.STORAGE_FULL, cause, "Free some space or quota on the server, then retry.")
    if error.errno in (errno.ENAMETOOLONG, errno.EILSEQ):
        return invalid(cause, "Use a name that the server's file system can hold.")
    return Failure(
        Reason.STORAGE_FAILED, cause, "Check the volume and the server's rights to it, then retry."
    )


def _place(path: str, roots: Sequence[Root]) -> Place | None:
    deepest = None
    for root in roots:
        if within(path, root.path) and (deepest is None or len(root.path) > len(deepest.path)):
            deepest = root
    if deepest is None:
        return None
    rest = path[len(deepest.path) :].lstrip("/")
    return Place(deepest, tuple(rest.split("/")) if rest else ())


def _descend(place: Place, flags: int) -> int:
    root, names = place
    if not names:
        return os.open(root.path, flags)
    # O_NOFOLLOW binds only a path's last name, so the trusted root and the first name take one call.
    descriptor = _step(None, join(root.path, names[0]), PASS_THROUGH if names[1:] else flags, 1)
    for depth, name in enumerate(names[1:], 2):
        parent = descriptor
        try:
            descriptor = _step(parent, name, PASS_THROUGH if depth < len(names) else flags, depth)
        finally:
            close(parent)
    return descriptor


def _step(parent: int | None, name: str, flags: int, depth: int) -> int:
    try:
        return os.open(name, flags | os.O_NOFOLLOW, dir_fd=parent)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise _Link(depth) from None
        if error.errno == errno.ENOTDIR:  # What O_DIRECTORY says of a link, and of a file too.
            with suppress(OSError):
                if stat.S_ISLNK(os.lstat(name, dir_fd=parent).st_mode):
                    raise _Link(depth) from None
        raise
