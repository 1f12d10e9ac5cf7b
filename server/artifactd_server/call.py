"""One call in progress, as the layers below gRPC see it."""

import threading
from typing import Protocol

from . import limits
from .errors import Abandoned, Reason, overloaded


class Caller(Protocol):
    def is_active(self) -> bool: ...


class Turn:
    """A lock with a bounded queue, which a call leaves if its caller does."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._lock = threading.Lock()
        self._queue = threading.BoundedSemaphore(limits.WAITERS)

    def take(self, call: "Call") -> None:
        if not self._queue.acquire(blocking=False):
            raise overloaded(self._what)
        try:
            while not self._lock.acquire(timeout=0.1):
                call.check()
        finally:
            self._queue.release()

    def give_back(self) -> None:
        self._lock.release()


# Parsing holds the GIL and takes several times a document's size. One large document at a time
# is no slower than many, and keeps both the memory and the pauses to those of one.
_large = Turn("calls for large files")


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

    def make_room(self, size: int) -> None:
        """Before handling `size` bytes: if that is large, wait for the turn and keep it until `release`."""
        if size >= limits.LARGE_BYTES and not self._has_large_turn:
            _large.take(self)
            self._has_large_turn = True
            self.check()

    def release(self) -> None:
        if self._has_large_turn:
            self._has_large_turn = False
            _large.give_back()
