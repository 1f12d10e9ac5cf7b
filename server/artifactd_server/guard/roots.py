"""Walking down from a granted root without letting the kernel follow a link."""

import errno
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from ..errors import AccessDenied, Failure, Reason, invalid
from ..text import quoted
from .mounts import MOUNTS
from .paths import join, within

MAX_WALKS = 80

FOLDER = os.O_RDONLY | os.O_DIRECTORY
# Where there is O_PATH, passing through a folder needs no right to list it.
PASS_THROUGH = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY


@dataclass(eq=False)
class Root:
    """A *root*: a folder that the operator granted with `flag`."""

    path: str
    flag: str
    # The default artifact root does not exist until the producer has written a pack.
    optional: bool = False

    def __post_init__(self) -> None:
        self.is_local = False
        self._last_real_path = self.path

    def exists(self) -> bool:
        return os.path.isdir(self.path)

    def is_lost(self) -> bool:
        return not (self.optional or self.exists()) or self.is_unmounted()

    def is_unmounted(self, names: tuple[str, ...] = ()) -> bool:
        """Whether the root, or the path `names` under it, was on a volume that has been unmounted."""
        if not (points := MOUNTS.lost_points()):
            return False
        paths = [os.path.join(top, *names) for top in (self.path, self.known_real_path())]
        return any(within(path, point) for path in paths for point in points)

    def lost(self) -> Failure:
        cause = f"The {self.flag} {quoted(self.path)} is missing or unmounted, or does not answer."
        return Failure(Reason.STORAGE_FAILED, cause, "Restore the folder or its mount, then retry.")

    def real_path(self) -> str:
        """Where it leads now. It may be a link that is swapped while we run."""
        return os.path.realpath(self.path)

    def known_real_path(self) -> str:
        """Like `real_path`, but it never hangs: off a local disk, it gives what the last `probe` found."""
        return self.real_path() if self.is_local else self._last_real_path

    def probe(self) -> None:
        """Record the root's real path and whether it is on a local disk. On a dead mount, this hangs."""
        # Update this first, since the calls below may hang.
        self.is_local &= MOUNTS.is_local(self.path, self._last_real_path)
        with suppress(OSError):
            self._last_real_path = self.real_path()
            self.is_local = MOUNTS.is_local(self.path, self._last_real_path)
            close(os.open(self.path, FOLDER))


class Place(NamedTuple):
    """A *place*: a path, given as a root and the names that lead down from it."""

    root: Root
    top: str  # The root's path, as granted or as resolved.
    names: tuple[str, ...]

    @property
    def path(self) -> str:
        return os.path.join(self.top, *self.names)

    def require_volume(self) -> None:
        """Fail if the volume is unmounted. Call it after an open, so that no unmount slips in between."""
        if self.root.is_unmounted(self.names):
            raise self.root.lost()


class LinkMet(Exception):
    """A name on the way down, `depth` names below the root, is a link."""

    def __init__(self, depth: int) -> None:
        self.depth = depth


class Roots:
    """Folders that the operator granted for one purpose. Every path given to it is clean."""

    def __init__(self, roots: Iterable[Root], hint: str, follow_links: bool = True) -> None:
        self._roots = list(roots)
        self._hint = hint
        self._follow_links = follow_links
        self._spelled_under = lru_cache(1024)(partial(_place, tops={root.path: root for root in self._roots}))

    def locate(self, path: str) -> Place:
        """Find the root that `path` is spelled under, without looking at `path` itself."""
        if place := self._spelled_under(path) or self._resolved_under(path):
            return place
        raise self.denied(path, "is outside the granted roots")

    def open(self, path: str, flags: int) -> tuple[Place, int | None]:
        """Where `path` leads once links are resolved, and its descriptor unless nothing is there."""
        place, missing = self.locate(path), None
        for _ in range(MAX_WALKS):
            try:
                return place, _descend(place, flags)
            except LinkMet as link:
                if not self._follow_links:
                    raise
                place = self._follow(place, link.depth, path)
            except (FileNotFoundError, NotADirectoryError):
                if place == missing:
                    if not (place.root.optional or place.root.exists()):
                        raise place.root.lost() from None
                    place.require_volume()
                    return place, None
                # The path may only seem missing, because an update swapped a link and deleted the tree that
                # we were in. So it counts as missing only if a second walk agrees.
                place, missing = self.locate(path), place
        raise self.denied(path, "has a loop of links")

    def resolve(self, path: str) -> Place:
        """Where `path` is or would be, with no link left in the way."""
        place, descriptor = self.open(path, PASS_THROUGH)
        if descriptor is not None:
            close(descriptor)
        return Place(place.root, place.root.real_path(), place.names)

    def denied(self, path: str, why: str) -> Failure:
        return Failure(Reason.PATH_NOT_ALLOWED, f"{quoted(path)} {why}.", self._hint)

    def _resolved_under(self, path: str) -> Place | None:
        return _place(path, {root.known_real_path(): root for root in self._roots})

    def _follow(self, place: Place, depth: int, asked: str) -> Place:
        # Only the link is resolved, not the names after it: those are the caller's, and must never
        # be looked up outside the roots. The answer is no more than a new place to walk down to.
        top = os.path.realpath(place.top)
        try:
            target = os.path.realpath(os.path.join(top, *place.names[:depth]))
        except RecursionError:  # A very long chain of links. `open` retries, and then reports a loop.
            return place
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EINVAL):  # It changed as we looked.
                return place
            raise
        reached = _place(target, {top: place.root}) or self._resolved_under(target)
        if reached is None:
            raise self.denied(asked, "has a link that leaves the granted roots")
        return reached._replace(names=reached.names + place.names[depth:])


def close(descriptor: int) -> None:
    # The descriptor is gone whatever close reports, and any write through it has been synced.
    try:  # noqa: SIM105 (`suppress` costs more than the call)
        os.close(descriptor)
    except OSError:
        pass


def storage_failure(error: OSError, action: str, path: str) -> Failure:
    cause = f"Could not {action} {quoted(path)}: {error.strerror}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Failure(Reason.STORAGE_FULL, cause, "Free some space or quota, then retry.")
    if error.errno in (errno.ENAMETOOLONG, errno.EILSEQ):
        return invalid(cause, "Use a name that the file system can hold.")
    kind = AccessDenied if isinstance(error, PermissionError) else Failure
    return kind(Reason.STORAGE_FAILED, cause, "Check the volume and its permissions, then retry.")


def _place(path: str, tops: Mapping[str, Root]) -> Place | None:
    top = max((top for top in tops if within(path, top)), key=len, default=None)
    if top is None:
        return None
    rest = path[len(top) :].lstrip("/")
    return Place(tops[top], top, tuple(rest.split("/")) if rest else ())


def _descend(place: Place, flags: int) -> int:
    _, top, names = place
    if not names:
        return os.open(top, flags)
    # O_NOFOLLOW applies only to a path's last name, so one call can open the trusted root and the first name
    # under it.
    descriptor = _open_name(None, join(top, names[0]), PASS_THROUGH if names[1:] else flags, 1)
    for depth, name in enumerate(names[1:], 2):
        parent = descriptor
        try:
            descriptor = _open_name(parent, name, PASS_THROUGH if depth < len(names) else flags, depth)
        finally:
            close(parent)
    return descriptor


def _open_name(parent: int | None, name: str, flags: int, depth: int) -> int:
    try:
        return os.open(name, flags | os.O_NOFOLLOW, dir_fd=parent)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise LinkMet(depth) from None
        if error.errno == errno.ENOTDIR:  # With O_DIRECTORY, both a link and a file give this error.
            with suppress(OSError):
                if stat.S_ISLNK(os.lstat(name, dir_fd=parent).st_mode):
                    raise LinkMet(depth) from None
        raise
