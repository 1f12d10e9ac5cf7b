"""Giving calls memory and threads, so that no caller, file or mount can take what the others need."""

import asyncio
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import ThreadPoolExecutor
from itertools import filterfalse
from operator import attrgetter
from weakref import WeakValueDictionary

from ..call import Call, Result, Work
from ..errors import Failure, Unsettled, overloaded
from ..guard.roots import LinkMet, Root
from ..limits import MIB, REQUEST_BYTES, SMALL_BYTES, WRITER_PAUSE_SECONDS
from ..store.monitor import HUNG_SECONDS
from .quota import Claim, Quota

# A worker's memory budget, in three shares. Whoever has working memory waits for no caller and no
# origin, so the slowest client cannot stop the work.
REQUESTS_SHARE = 192 * MIB
WORKING_SHARE = 640 * MIB
NETWORK_SHARE = 384 * MIB  # Fetched bodies, and replies that are not yet sent.
ONE_CONNECTION = NETWORK_SHARE // 6
# One step can never claim all of the share, so that middling files pass the largest.
ONE_STEP = WORKING_SHARE * 4 // 5

# The bytes that it takes to handle one byte, at worst.
REQUEST_COST = 3
DOCUMENT_COST = 100
NETWORK_COST = 2

# A request that has not come by then no longer keeps its room from others.
PATIENCE_SECONDS = 1
LANE_THREADS = 16
# For a file that is being written.
RETRIES = 10
RETRY_SECONDS = WRITER_PAUSE_SECONDS / 4

_is_local = attrgetter("is_local")


class Admission:
    def __init__(self) -> None:
        # Newest first, so that a crowd of silent callers is not ahead of each one that comes later.
        self.requests = Quota(REQUESTS_SHARE, "requests waiting to be read", backlog=1024, newest_first=True)
        self.working = Quota(WORKING_SHARE, "calls waiting for memory")
        self.network = Quota(NETWORK_SHARE, "large replies waiting to be sent")
        self.threads = ThreadPoolExecutor(32 * LANE_THREADS, thread_name_prefix="step")
        self._in_use: WeakValueDictionary[Hashable, Quota] = WeakValueDictionary()

    def lane(self, kind: Work, roots: Collection[Root]) -> Quota:
        """The threads for one kind of work on one set of roots. A hung mount can fill only its own lanes."""
        return self._quota((kind, frozenset(roots)), LANE_THREADS, "calls waiting for this storage")

    def connection(self, peer: str) -> Quota:
        # The clients of a Unix socket cannot be told apart, so each call stands alone.
        key = peer if peer.startswith("ip") else object()
        return self._quota(key, ONE_CONNECTION, "large replies waiting for this connection")

    def _quota(self, key: Hashable, capacity: int, what: str) -> Quota:
        return self._in_use.get(key) or self._in_use.setdefault(key, Quota(capacity, what))


class _NeedsMemory(Exception):
    pass


class AdmittedCall(Call):
    def __init__(self, admission: Admission) -> None:
        super().__init__()
        self._admission = admission
        self._claims: dict[Quota, Claim] = {}  # Most calls are too small to make any.
        self._impatience: asyncio.TimerHandle | None = None
        self._connection: Quota | None = None
        self._roots: Collection[Root] = ()
        self._working: Claim | None = None
        self._held_bytes = 0
        self._is_abandoned = False

    @property
    def has_claims(self) -> bool:
        return bool(self._claims)

    def release(self) -> None:
        while self._claims:
            self._claims.popitem()[1].release()

    async def wait_to_receive(self) -> None:
        """Claim room for the largest request, before any of it is read."""
        claim = self._claim(self._admission.requests)
        try:
            await claim.grow(REQUEST_COST * REQUEST_BYTES)
        finally:
            self._impatience = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, claim.release)

    def received(self, size: int) -> None:
        if self._impatience:
            self._impatience.cancel()
        if size > SMALL_BYTES:
            claim = self._claim(self._admission.requests)
            claim.shrink(REQUEST_COST * size)
            if not claim.try_grow(REQUEST_COST * size):
                raise overloaded("large requests in progress")
        elif self._claims:
            self.release()

    def try_to_send(self, size: int, peer: str) -> bool:
        """Claim room for a reply until `release`, if there is room now."""
        if not all(claim.try_grow(NETWORK_COST * size) for claim in self._sending_claims(peer)):
            return False
        if request := self._claims.pop(self._admission.requests, None):
            request.release()
        return True

    async def wait_to_send(self, size: int, peer: str) -> None:
        connection, network = self._sending_claims(peer)
        network.release()
        # A large request keeps others from being read, so it cannot wait long for a slow reader.
        patience = PATIENCE_SECONDS if self._admission.requests in self._claims else None
        try:
            async with asyncio.timeout(patience):
                await connection.grow(NETWORK_COST * size)
                await network.grow(NETWORK_COST * size)
        except TimeoutError:
            raise overloaded("large replies waiting to be sent") from None

    async def run(self, kind: Work, roots: Collection[Root], step: Callable[[], Result]) -> Result:
        self._roots, retries = roots, 0
        while True:
            try:
                # A hop to a thread costs more than a small read, and a local disk does not hang.
                if kind is Work.READ and all(map(_is_local, roots)):
                    try:
                        return self._try(step, None)
                    except LinkMet:
                        kind = Work.LINKED_READ
                    except _NeedsMemory:
                        pass
                return await self._in_lane(self._admission.lane(kind, roots), step)
            except Unsettled:
                if (retries := retries + 1) > RETRIES:
                    raise
            await asyncio.sleep(RETRY_SECONDS)

    def hold(self, size: int) -> None:
        self._held_bytes += size
        if self._held_bytes <= SMALL_BYTES:
            return
        if self._working is None or not self._working.try_grow(self._needed):  # The event loop gets none.
            raise _NeedsMemory

    def drop_documents(self) -> None:
        self._held_bytes = 0

    def buffer(self, size: int) -> None:
        if size <= SMALL_BYTES:
            return
        if not (claim := self._claim(self._admission.network)).try_grow(NETWORK_COST * size):
            claim.release()  # At once, or the others that are growing would all fail too.
            raise overloaded("large fetches in progress")

    def check(self) -> None:
        if self._is_abandoned:
            raise asyncio.CancelledError

    @property
    def _needed(self) -> int:
        return min(DOCUMENT_COST * self._held_bytes, ONE_STEP)

    def _claim(self, quota: Quota) -> Claim:
        return self._claims.get(quota) or self._claims.setdefault(quota, Claim(quota))

    def _sending_claims(self, peer: str) -> tuple[Claim, Claim]:
        self._connection = self._connection or self._admission.connection(peer)
        return self._claim(self._connection), self._claim(self._admission.network)

    async def _in_lane(self, lane: Quota, step: Callable[[], Result]) -> Result:
        needed = 0
        while True:
            try:
                return await self._on_thread(lane, needed, step)
            except _NeedsMemory:
                needed = self._needed

    async def _on_thread(self, lane: Quota, needed: int, step: Callable[[], Result]) -> Result:
        loop, thread, memory = asyncio.get_running_loop(), Claim(lane), Claim(self._admission.working)

        def release(_: object = None) -> None:
            thread.release()
            memory.release()

        try:
            await memory.grow(needed)
            await thread.grow(1)
        except BaseException:
            release()
            raise
        running = loop.run_in_executor(self._admission.threads, self._try, step, memory)
        # Cancelling a call does not stop its thread, which keeps its claims until it ends.
        running.add_done_callback(release)
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            self._is_abandoned = True
            if not all(map(_is_local, self._roots)):
                loop.call_later(HUNG_SECONDS, memory.release)  # By then it is stuck, and will grow no more.
            raise
        finally:
            del running  # With a failure in it, it would make a cycle that holds the request.

    def _try(self, step: Callable[[], Result], memory: Claim | None) -> Result:
        self._working, self.is_on_loop = memory, memory is None
        self._held_bytes, self.warnings = 0, []  # Nothing of an earlier try counts.
        if memory and len(self._roots) > 1:
            for root in filterfalse(_is_local, self._roots):
                root.touch()  # If it is going to hang, let that be before any file has taken memory.
        try:
            return step()
        except (Failure, _NeedsMemory) as error:
            # The frames that it passed through hold documents, whose memory is about to be given to others.
            error.__context__ = error.__cause__ = error.__traceback__ = None
            raise
