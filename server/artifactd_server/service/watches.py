"""The open watches: how many there may be, and ending them."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass

from .. import limits
from ..errors import Failure, Reason, overloaded
from ..guard.roots import Root
from ..telemetry.recorder import Recorder
from .identity import Identities
from .served_call import ServedCall


@dataclass
class _Watch:
    lifetime: asyncio.Timeout
    ending: Failure | None = None

    def end(self, failure: Failure) -> None:
        """End the watch with `failure`, even if it is waiting for its client to read."""
        if not self.lifetime.expired():
            self.ending = failure
            self.lifetime.reschedule(0)


class Watches:
    """The open watches of one worker."""

    def __init__(self, identities: Identities, recorder: Recorder) -> None:
        self._identities = identities
        self._recorder = recorder
        self._open: dict[ServedCall, _Watch] = {}
        self._is_stopping = False

    @asynccontextmanager
    async def opened(self, call: ServedCall, seconds: float | None) -> AsyncIterator[None]:
        self._identities.bearer(call.metadata)  # The token may have been revoked since `admit`.
        if self._is_stopping:
            raise _stopping()
        if len(self._open) >= limits.WATCHES:
            raise overloaded("open watches")
        watch = self._open[call] = _Watch(asyncio.timeout(seconds))
        self._recorder.watching(len(self._open))
        try:
            async with watch.lifetime:
                yield
        except TimeoutError:
            raise watch.ending or _stopping("The connection has reached its --max-connection-age.") from None
        finally:
            del self._open[call]
            self._recorder.watching(len(self._open))

    def review(self, hung: Collection[Root]) -> None:
        """End each watch whose token has been revoked, or whose storage hangs."""
        if not (self._identities.have_changed() or hung):
            return
        for call, watch in self._open.items():
            try:
                self._identities.bearer(call.metadata)
            except Failure as failure:
                watch.end(failure)
            for root in set(hung).intersection(call.watched_roots):
                watch.end(root.lost())

    def end_all(self) -> None:
        self._is_stopping = True
        for watch in self._open.values():
            watch.end(_stopping())


def _stopping(cause: str = "The server is stopping.") -> Failure:
    return Failure(Reason.SHUTTING_DOWN, cause, "Connect again.")
