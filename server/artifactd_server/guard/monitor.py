"""Noticing a root that is lost or hung. Each is checked on its own thread, which a dead mount may hang."""

import threading
import time
from collections.abc import Sequence
from typing import NoReturn

from .roots import Root

CHECK_SECONDS = 0.5
HUNG_SECONDS = 10
_START_SECONDS = 2


class Monitor:
    """The result of the latest check of each root."""

    def __init__(self, roots: Sequence[Root]) -> None:
        """Start the checks. Wait briefly for the first of each, which finds the root's real path."""
        self._is_lost = dict.fromkeys(roots, False)
        self._answered = dict.fromkeys(roots, time.monotonic())
        first_looks = {root: threading.Event() for root in roots}
        for root, looked in first_looks.items():
            threading.Thread(target=self._follow, args=(root, looked), name="root", daemon=True).start()
        deadline = time.monotonic() + _START_SECONDS
        for looked in first_looks.values():
            looked.wait(deadline - time.monotonic())

    def lost(self) -> list[Root]:
        return [root for root, is_lost in self._is_lost.items() if is_lost]

    def hung(self) -> list[Root]:
        return [
            root for root, answered in self._answered.items() if time.monotonic() > answered + HUNG_SECONDS
        ]

    def _follow(self, root: Root, looked: threading.Event) -> NoReturn:
        while True:
            root.probe()
            self._is_lost[root], self._answered[root] = root.is_lost(), time.monotonic()
            looked.set()
            time.sleep(CHECK_SECONDS)
