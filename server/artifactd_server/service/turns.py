"""Large documents take turns, since parsing two at once takes twice the memory and saves no time.

A step has its *turn* while it may hold large documents. One step, the leader, may hold any amount, and the
step of the oldest call leads next. Other steps go on while together they hold 1 MiB at most, and otherwise
wait.
"""

import threading
import time
from collections.abc import Callable, Hashable
from functools import partial
from operator import attrgetter

from ..limits import MIB

SHARED_BYTES = MIB  # At worst, a document takes 100 times its size to handle.
STUCK_SECONDS = 1
_TICK_SECONDS = 0.1


class Turn:
    """One step's entry in the queue. It must be made on the step's thread, whose CPU clock it reads."""

    def __init__(self, arrived: float, lane: Hashable) -> None:
        self.arrived = arrived
        self.lane = lane
        self.held = 0
        self.last_active = time.monotonic()
        self._cpu_time = _cpu_clock()
        self._last_cpu_time = 0.0

    def is_stuck(self) -> bool:
        """Whether its thread has stopped computing, as one does that waits for a hung mount."""
        if (cpu_time := self._cpu_time()) != self._last_cpu_time:
            self._last_cpu_time, self.last_active = cpu_time, time.monotonic()
        return time.monotonic() > self.last_active + STUCK_SECONDS


class Turns:
    """The queue of one worker. Its methods run on the steps' threads."""

    def __init__(self) -> None:
        self._queue: set[Turn] = set()
        self._leader: Turn | None = None
        self._changed = threading.Condition()

    def take(self, turn: Turn, size: int, check: Callable[[], None]) -> None:
        """Wait until `turn` may hold `size` bytes in all. `check` may raise to give up."""
        with self._changed:
            self._queue.add(turn)
            while True:
                check()
                turn.last_active = time.monotonic()
                moving = self._choose_leader()
                if turn is self._leader:
                    break
                if size + sum(one.held for one in moving - {turn, self._leader}) <= SHARED_BYTES:
                    break
                self._changed.wait(_TICK_SECONDS)
            turn.held = size

    def leave(self, turn: Turn) -> None:
        with self._changed:
            self._queue.discard(turn)
            self._choose_leader()
            self._changed.notify_all()

    def _choose_leader(self) -> set[Turn]:
        """Replace a leader that has left or is stuck. Return the turns that are not stuck."""
        stuck = set(filter(Turn.is_stuck, self._queue))
        moving = self._queue - stuck
        if self._leader not in moving:
            # The other steps in a stuck step's lane use the same storage. If they led, each would take memory
            # and then get stuck too.
            stuck_lanes = {one.lane for one in stuck}
            able = (one for one in moving if one.lane not in stuck_lanes)
            self._leader = min(able, key=attrgetter("arrived"), default=None)
        return moving


def _cpu_clock() -> Callable[[], float]:
    """This thread's CPU time. macOS does not show it to other threads, so there any long turn seems stuck."""
    if not hasattr(time, "pthread_getcpuclockid"):
        return lambda: 0.0
    return partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
