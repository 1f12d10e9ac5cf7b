"""The kernel's notices that files were written. Only Linux gives them, and only for writes made on this host.

They are hints that make a watch quick. Whatever they miss, the next scan finds.
"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..errors import Failure
from . import paths
from .reading import Reader


class Notices:
    """The inotify notices for some folders. The descriptor is closed when this object is dropped."""

    def __init__(self, reader: Reader, folders: Sequence[str]) -> None:
        self._reader = reader
        self._folders = folders
        self._inotify: Any = None
        self._folders_by_watch: dict[int, str] = {}

    def subscribe(self) -> None:
        """Ask for notices from the folders that their paths now lead to."""
        if sys.platform != "linux":
            return
        from inotify_simple import INotify, flags

        events = flags.MODIFY | flags.ATTRIB | flags.MOVED_TO | flags.MOVED_FROM | flags.DELETE
        self._folders_by_watch = {}
        for path in self._folders:
            # Errors are ignored: a user may have only so many subscriptions, and the next scan reports a bad
            # folder.
            with suppress(OSError, Failure), self._reader.folder(path) as folder:
                self._inotify = self._inotify or INotify()
                if folder:  # By its descriptor, so that the kernel follows no link for us.
                    watch = self._inotify.add_watch(f"/proc/self/fd/{folder.descriptor}", events)
                    self._folders_by_watch.setdefault(watch, path)

    def take(self) -> set[str]:
        """The paths that have had a notice since the last call."""
        notices = self._inotify.read(timeout=0) if self._inotify else ()
        folders = self._folders_by_watch
        return {paths.join(folders[one.wd], one.name) for one in notices if one.wd in folders}
