"""Whether this process should go on, and whether it is fit to."""

import signal
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NoReturn

from ..settings import Settings
from ..telemetry import log

CHECK_SECONDS = 0.25
HUNG_SECONDS = 10


class Lifecycle:
    def __init__(self, settings: Settings) -> None:
        self.stopping = False
        self._wakeups: SimpleQueue[None] = SimpleQueue()  # Unlike an Event, safe in a signal handler.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stop())
        self._roots = (*settings.readable_roots, *settings.export_roots)
        self._lost: list[str] = []
        self._check_roots()
        # On a thread of its own, because a dead network mount hangs whoever looks at it.
        threading.Thread(target=self._watch_roots, name="roots", daemon=True).start()

    @property
    def is_ready(self) -> bool:
        return not self.stopping and not self._lost and time.monotonic() < self._checked + HUNG_SECONDS

    def stop(self) -> None:
        self.stopping = True
        self._wakeups.put(None)

    def keep_going(self) -> bool:
        """Wait a moment, then say whether to go on."""
        if not self.stopping:
            with suppress(Empty):
                self._wakeups.get(timeout=CHECK_SECONDS)
        return not self.stopping

    def _watch_roots(self) -> NoReturn:
        while True:
            time.sleep(CHECK_SECONDS)
            self._check_roots()

    def _check_roots(self) -> None:
        lost = [f"{root.flag} {root.path}" for root in self._roots if root.is_lost()]
        if lost != self._lost:
            log.event("error" if lost else "info", "roots", missing=lost)
        self._lost, self._checked = lost, time.monotonic()
