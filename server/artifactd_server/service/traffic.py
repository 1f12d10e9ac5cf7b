"""Memory for large requests, fetched bodies and unsent replies. The other end decides how long it is held.

It is kept apart from the memory for parsing, so that a slow client cannot stop anyone else's work.
"""

import asyncio
from weakref import WeakValueDictionary

from ..errors import overloaded
from ..limits import MIB, REQUEST_BYTES, SMALL_BYTES
from .quota import Claim, Quota

REQUESTS_SHARE = 192 * MIB
NETWORK_SHARE = 384 * MIB  # Fetched bodies, and replies that are not yet sent.
ONE_CONNECTION = NETWORK_SHARE // 6

# How many bytes of memory one byte of traffic takes, at worst.
REQUEST_COST = 3
NETWORK_COST = 2

# If a request has not arrived in this time, the room that was reserved for it goes to others.
PATIENCE_SECONDS = 1


class Shares:
    """One worker's quotas of that memory: for requests, for the network, and for each connection."""

    def __init__(self) -> None:
        # Serve the oldest and the newest alternately, so that a crowd of callers who send nothing cannot keep
        # every later caller waiting.
        self.requests = Quota(REQUESTS_SHARE, "requests waiting to be read", 1024, from_both_ends=True)
        self.network = Quota(NETWORK_SHARE, "large replies waiting to be sent")
        self._connections: WeakValueDictionary[str, Quota] = WeakValueDictionary()

    def connection(self, peer: str) -> Quota:
        quota = Quota(ONE_CONNECTION, "large replies waiting for this connection")
        # The clients of a Unix socket cannot be told apart, so each of their calls gets its own quota.
        return self._connections.setdefault(peer, quota) if peer.startswith("ip") else quota


class Traffic:
    """One call's claims on the shares. They last until `release`."""

    def __init__(self, shares: Shares) -> None:
        self._shares = shares
        self._request = Claim(shares.requests)
        self._network = Claim(shares.network)
        self._connection: Claim | None = None
        self._impatience: asyncio.TimerHandle | None = None

    @property
    def has_claims(self) -> bool:
        return bool(self._request.size or self._network.size or self._connection)

    def release(self) -> None:
        for claim in filter(None, (self._request, self._network, self._connection)):
            claim.release()

    async def wait_to_receive(self) -> None:
        """Claim room for the largest request, before any of it is read."""
        await self._request.grow(REQUEST_COST * REQUEST_BYTES)
        self._impatience = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._request.release)

    def received(self, size: int) -> None:
        needed = REQUEST_COST * size if size > SMALL_BYTES else 0
        if self._impatience:
            self._impatience.cancel()
            self._request.shrink(needed)
        if needed and not self._request.try_grow(needed):
            raise overloaded("large requests in progress")

    def buffer(self, size: int) -> None:
        if size > SMALL_BYTES and not self._network.try_grow(NETWORK_COST * size):
            # Release at once, or the other fetches that are growing would all fail too.
            self._network.release()
            raise overloaded("large fetches in progress")

    def try_to_send(self, size: int, peer: str) -> bool:
        """Claim room for a reply, if there is room now."""
        if has_room := all(claim.try_grow(NETWORK_COST * size) for claim in self._sending(peer)):
            self._request.release()
        return has_room

    async def wait_to_send(self, size: int, peer: str) -> None:
        self._network.release()
        try:
            # A call with a large request holds memory that other requests need, so it may wait only briefly
            # for room to reply.
            async with asyncio.timeout(PATIENCE_SECONDS if self._request.size else None):
                for claim in self._sending(peer):
                    await claim.grow(NETWORK_COST * size)
        except TimeoutError:
            raise overloaded("large replies waiting to be sent") from None

    def _sending(self, peer: str) -> tuple[Claim, Claim]:
        self._connection = self._connection or Claim(self._shares.connection(peer))
        return self._connection, self._network
