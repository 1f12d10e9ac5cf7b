"""A bounded amount of something, such as memory or threads. Calls on the event loop queue for parts of it."""

import asyncio

from .. import limits
from ..errors import overloaded


class Quota:
    """A capacity, and the queue of claims that wait for part of it.

    The oldest claim is served first. With `from_both_ends`, the oldest and the newest alternate.
    """

    def __init__(
        self, capacity: int, what: str, backlog: int = limits.BACKLOG, from_both_ends: bool = False
    ) -> None:
        self.capacity = self._free = capacity
        self._what = what
        self._backlog = backlog
        self._from_both_ends = from_both_ends
        self._is_newest_next = False
        self._waiting: dict[Claim, tuple[int, asyncio.Future[None]]] = {}

    def _resize(self, claim: "Claim", size: int) -> None:
        self._free -= size - claim.size
        claim.size = size

    async def _wait(self, claim: "Claim", size: int) -> None:
        if len(self._waiting) >= self._backlog:
            raise overloaded(self._what)
        granted = asyncio.get_running_loop().create_future()
        self._waiting[claim] = size, granted
        try:
            await granted
        except asyncio.CancelledError:
            self._waiting.pop(claim, None)
            claim.release()  # It may have been granted just before.
            raise

    def _serve(self) -> None:
        while self._waiting:
            claim = next(reversed(self._waiting) if self._is_newest_next else iter(self._waiting))
            size, granted = self._waiting[claim]
            if not granted.cancelled():
                if size > self._free:
                    return
                self._resize(claim, size)
                granted.set_result(None)
                self._is_newest_next ^= self._from_both_ends
            del self._waiting[claim]


class Claim:
    """One call's part of a quota. A claim for more than the capacity gets the whole capacity."""

    def __init__(self, quota: Quota) -> None:
        self._quota = quota
        self.size = 0

    def try_grow(self, size: int) -> bool:
        quota, size = self._quota, min(size, self._quota.capacity)
        if 0 < size - self.size <= quota._free and not quota._waiting:
            quota._resize(self, size)
        return size <= self.size

    async def grow(self, size: int) -> None:
        if not self.try_grow(size):
            self.release()  # Two claims that each held a part could wait for each other for ever.
            if not self.try_grow(size):
                await self._quota._wait(self, min(size, self._quota.capacity))

    def shrink(self, size: int) -> None:
        self._quota._resize(self, min(size, self.size))
        self._quota._serve()

    def release(self) -> None:
        self.shrink(0)
