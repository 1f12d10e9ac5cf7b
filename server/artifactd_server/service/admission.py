"""Deciding where each step runs: on the event loop, or on a thread.

A small read from a local disk runs on the event loop, since handing it to a thread would cost more.

Any other step waits for a thread in its *lane*. A lane is the threads for one kind of work on one set of
roots, so a hung mount can block only the lanes that use it.
"""

import asyncio
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from weakref import WeakValueDictionary

from ..call import Call, Result, Work
from ..errors import Failure
from ..guard.roots import LinkMet, Root
from ..limits import SMALL_BYTES
from .quota import Claim, Quota
from .turns import Turn, Turns

LANE_THREADS = 16

_is_local = attrgetter("is_local")


class Admission:
    """The threads of one worker, and the queue in which they wait to hold large documents."""

    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(32 * LANE_THREADS, thread_name_prefix="step")
        self.turns = Turns()
        self._lanes: WeakValueDictionary[Hashable, Quota] = WeakValueDictionary()

    def lane(self, work: Work, roots: Collection[Root]) -> Quota:
        # Searches run one at a time, so that each can use the text that earlier ones have cached. So do
        # batches from a local disk: they never wait for the disk, so more threads would be no faster.
        is_serial = work is Work.SEARCH or (work is Work.BATCH and all(map(_is_local, roots)))
        threads = 1 if is_serial else LANE_THREADS
        key = work, frozenset(roots)
        return self._lanes.setdefault(key, Quota(threads, "calls waiting for this storage"))


class _NotSmall(Exception):
    pass


class AdmittedCall(Call):
    """A call that runs its steps one at a time, on the event loop or in their lanes."""

    def __init__(self, admission: Admission) -> None:
        super().__init__()
        self._admission = admission
        self._lane: Quota | None = None  # None on the event loop.
        self._turn: Turn | None = None
        self._held = 0
        self._is_abandoned = False

    async def run(self, work: Work, roots: Collection[Root], step: Callable[[], Result]) -> Result:
        self.follows_links, self._lane, self._held = work not in (Work.READ, Work.BATCH), None, 0
        try:
            if work is Work.READ and all(map(_is_local, roots)):
                try:
                    return step()
                except _NotSmall:
                    self._held = 0
            self._lane = self._admission.lane(work, roots)
            return await self._on_thread(Claim(self._lane), step)
        except LinkMet:
            pass
        except asyncio.CancelledError:
            self._is_abandoned = work is not Work.SCAN
            raise
        return await self.run(Work.LINKED_READ, roots, step)

    def hold(self, size: int) -> None:
        self._held += size
        if self._held <= SMALL_BYTES:
            return
        if self._lane is None:
            raise _NotSmall
        self._turn = self._turn or Turn(self.arrived, self._lane)
        self._admission.turns.take(self._turn, self._held, self.check)

    def let_go(self) -> None:
        turn, self._turn, self._held = self._turn, None, 0
        if turn:
            self._admission.turns.leave(turn)

    def check(self) -> None:
        if self._is_abandoned:
            raise asyncio.CancelledError

    async def _on_thread(self, thread: Claim, step: Callable[[], Result]) -> Result:
        def ended(running: asyncio.Future[Result]) -> None:
            thread.release()
            running.exception()  # Or asyncio would log the failure of a step whose caller has left.

        await thread.grow(1)
        running = asyncio.get_running_loop().run_in_executor(self._admission.threads, self._run_here, step)
        running.add_done_callback(ended)
        try:
            await asyncio.wait([running])  # A thread cannot be cancelled, and this does not try to.
            return running.result()
        finally:
            running = None  # type: ignore[assignment]  # With a failure in it, it would make a cycle.

    def _run_here(self, step: Callable[[], Result]) -> Result:
        try:
            return step()
        except Failure as failure:
            raise failure.without_frames() from None
        finally:
            self.let_go()
