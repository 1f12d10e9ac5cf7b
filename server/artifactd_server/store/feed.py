"""Following a set of folders for any number of watchers. It polls, since NFS notifies nobody."""

import asyncio
import time
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from ..call import Call, Work
from ..guard.notices import Notices
from ..guard.roots import Root
from .catalog import Catalog, Snapshot

POLL_SECONDS = 0.04
# If the kernel gives no notice that a file was edited, only a scan finds the edit. Scans take this share of
# the time at most, and are at least this many seconds apart.
SCAN_SHARE = 1 / 50
SCAN_SECONDS = 0.5


class Feed:
    """Keeps a snapshot of some folders up to date, until it is closed or their storage fails."""

    def __init__(
        self, catalog: Catalog, extra_dirs: tuple[str, ...], roots: Collection[Root], poller: Call
    ) -> None:
        self._catalog = catalog
        self._extra_dirs = extra_dirs
        self._roots = roots
        self._notices = Notices(catalog.reader, catalog.folders(extra_dirs))
        self._snapshot: Snapshot | None = None
        self._roots_seen: set[Root] = set()
        self._wanted_since = self._scanned_since = -1.0
        self._changed = asyncio.Event()
        self._polling = asyncio.create_task(self._poll(poller))
        self._polling.add_done_callback(lambda _: self._changed.set())

    @property
    def has_failed(self) -> bool:
        return self._polling.done()

    def close(self) -> None:
        self._polling.cancel()

    async def next(self, seen: Snapshot | None, since: float, seconds: float) -> Snapshot | None:
        """A snapshot other than `seen`, from scans that began after `since`. None if none comes in time."""
        self._wanted_since = max(self._wanted_since, since)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.has_failed or self._snapshot is seen or self._scanned_since < since:
                    if self.has_failed:
                        self._polling.result()
                    await self._changed.wait()
                return self._snapshot
        return None

    async def _poll(self, call: Call) -> None:
        # How long the last two scans took. The shorter one counts, since the first scan reads every file and
        # is far slower than the rest.
        durations = deque([0.0], maxlen=2)
        while True:
            began, since = time.monotonic(), self._scanned_since
            is_awaited = self._wanted_since > since
            if is_awaited or began > since + max(SCAN_SECONDS, min(durations) / SCAN_SHARE):
                since = began
            snapshot = await call.run(Work.WATCH, self._roots, partial(self._look, since, call))
            if since == began:
                durations.append(time.monotonic() - began)
            if snapshot is not self._snapshot or is_awaited:
                self._changed.set()
                self._changed.clear()
            self._snapshot, self._scanned_since = snapshot, since
            await asyncio.sleep(POLL_SECONDS)

    def _look(self, since: float, call: Call) -> Snapshot:
        if since > self._scanned_since:
            self._notices.subscribe()  # Again before each scan, since a folder may be new.
        snapshot = self._catalog.snapshot(self._extra_dirs, since, call, self._notices.take())
        if snapshot is not self._snapshot:
            # A listing treats a missing default root as an empty store. A watcher would take that for the
            # removal of every pack, so a root that vanishes fails the watch.
            earlier, self._roots_seen = self._roots_seen, set(filter(Root.exists, self._roots))
            for root in earlier - self._roots_seen:
                raise root.lost()
        return snapshot
