"""One call in progress, as the layers below gRPC see it."""

import threading
from typing import Protocol

from . import limits
from .errors import Abandoned, Reason, overloaded

# Parsing holds the GIL and takes several times a document's size. One large document at a time
# is no slower than many, and keeps both the memory and the pauses to those of one.
_large_turn = threading.Lock()
_large_queue = threading.BoundedSemaphore(limits.LARGE_CALLS)


class Caller(Protocol):
    def is_active(self) -> bool: ...


class Call:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._has_large_turn = False
        self.warnings: list[str] = []
        # For the log and the metrics: the file that the call was about, and what went wrong.
        self.path = ""
        self.reason: Reason | None = None

    def check(self) -> None:
        """Stop if nobody is waiting for the answer."""
        if not self._caller.is_active():
            raise Abandoned

    def wait_for(self, lock: threading.Lock) -> None:
        while not lock.acquire(timeout=0.1):
            self.check()

    def make_room(self, size: int) -> None:
        """Before handling `size` bytes: if that is large, wait for the turn and keep it until `release`."""
        if size < limits.LARGE_BYTES or self._has_large_turn:
            return
        if not _large_queue.acquire(blocking=False):
            raise overloaded("calls for large files")
        try:
            self.wait_for(_large_turn)
        finally:
            _large_queue.release()
        self._has_large_turn = True
        self.check()

    def release(self) -> None:
        if self._has_large_turn:
            self._has_large_turn = False
            _large_turn.release()
