"""The service itself: each call is identified, admitted, answered and recorded."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from .. import __version__, limits
from ..errors import Failure, Reason, invalid
from ..guard.monitor import Monitor
from ..guard.writing import check_export_roots
from ..operations.wiring import Operations
from ..remote.fetcher import Fetcher
from ..remote.origins import Origins
from ..settings import Grants
from ..telemetry import METHODS
from ..telemetry.recorder import Recorder
from .admission import Admission
from .identity import Identities
from .served_call import ServedCall, bug
from .traffic import Shares
from .watches import Watches

_WRITERS = {
    name
    for name, method in METHODS.items()
    if (options := method.GetOptions()).idempotency_level != options.NO_SIDE_EFFECTS
}


class Service:
    """One worker's service. A transport calls `begin`, `admit`, then `answer` or `watch`, and `finish`."""

    def __init__(self, grants: Grants, origins: Origins, identities: Identities, recorder: Recorder) -> None:
        self._grants = grants
        self._identities = identities
        self._recorder = recorder
        self._admission, self._shares = Admission(), Shares()
        self._monitor = Monitor([*grants.readable_roots, *grants.export_roots])
        check_export_roots(grants.export_roots, grants.readable_roots)
        self._fetcher = Fetcher(origins)
        new_poller = partial(self.begin, "WatchArtifacts", {})
        self._operations = Operations(grants, self._fetcher, new_poller, recorder.unreadable)
        self._calls: set[ServedCall] = set()
        self._watches = Watches(identities, recorder)

    def begin(self, method: str, metadata: Mapping[str, str]) -> ServedCall:
        return ServedCall(self._admission, self._shares, method, metadata)

    async def admit(self, call: ServedCall) -> None:
        """Decide what can be decided before the request is read. If it fails, `refused` must follow."""
        call.caller, may_export = self._identities.bearer(call.metadata)
        if call.method in _WRITERS and not may_export:
            hint = "Use a token that has the `export` scope in the server's --token-file."
            raise Failure(Reason.SCOPE_MISSING, "This token may only read.", hint)
        if call.method == "InspectArtifact":  # The one request that has a reason to be large.
            await call.traffic.wait_to_receive()

    def refused(self, call: ServedCall, failure: Failure) -> None:
        self._recorder.started(call.method)
        self._recorder.finished(call.outcome(failure), call.metadata)

    async def answer(self, call: ServedCall, request: Any) -> bytes:
        """The encoded reply. `request` is None if it could not be decoded. `finish` must follow."""
        self._calls.add(call)
        wire: bytes = await self._serve(call, request, self._reply)
        return wire

    async def watch(
        self,
        call: ServedCall,
        request: Any,
        send: Callable[[bytes], Awaitable[None]],
        seconds: float | None = None,
    ) -> None:
        """Send replies until the call is cancelled or fails. After `seconds`, it fails with SHUTTING_DOWN."""

        async def stream(call: ServedCall, request: Any) -> None:
            async with self._watches.opened(call, seconds):
                await self._operations.watch(request, call, lambda reply: send(call.enveloped(reply)))

        await self._serve(call, request, stream)

    def finish(self, call: ServedCall) -> None:
        """Release what a call holds, once its reply has been sent or never will be."""
        if call.traffic.has_claims:
            call.traffic.release()
        self._calls.discard(call)

    @property
    def is_idle(self) -> bool:
        return not self._calls

    def unusable_roots(self) -> list[str]:
        """The roots that make this worker unfit to serve: any that is lost, and any store that hangs.

        A hung read root or export root is not among them, because it stops only the calls that use it.
        """
        hung_stores = [root for root in self._monitor.hung() if root in self._grants.artifact_roots]
        return [f"{root.flag} {root.path}" for root in dict.fromkeys([*self._monitor.lost(), *hung_stores])]

    def review_watches(self) -> None:
        self._watches.review(self._monitor.hung())

    def end_watches(self) -> None:
        self._watches.end_all()

    async def close(self) -> None:
        await self._fetcher.close()

    async def _serve(
        self, call: ServedCall, request: Any, respond: Callable[[ServedCall, Any], Awaitable[Any]]
    ) -> Any:
        self._recorder.started(call.method)
        try:
            call.traffic.received(call.request_bytes)
            self._identities.check_user(call.peer)
            _check_known(request, call.method)
            reply = await respond(call, request)
        except (Exception, asyncio.CancelledError) as error:
            self._recorder.finished(call.outcome(error), call.metadata)
            if isinstance(error, Failure | asyncio.CancelledError):
                raise
            raise bug() from error
        self._recorder.finished(call.outcome(None), call.metadata)
        return reply

    async def _reply(self, call: ServedCall, request: Any) -> bytes:
        while True:
            wire = call.enveloped(await self._operations.unary[call.method](request, call))
            size = len(wire) + call.request_bytes  # gRPC keeps the request until the reply is sent.
            if (
                size <= limits.SMALL_BYTES
                or call.traffic.try_to_send(size, call.peer)
                or call.method in _WRITERS
            ):
                return wire
            # There is no room to send the reply. Keeping it while we wait would use the very memory that is
            # short, so drop it, and run the operation again when there is room.
            del wire
            await call.traffic.wait_to_send(size, call.peer)


def _check_known(request: Any, method: str) -> None:
    """Refuse a request with an unknown field. Ignoring a newer client's filter would give a wrong answer."""
    if request is None:
        hint = "Send one message, built with stubs from this server's .proto files."
        raise invalid(f"The request is not a {method}Request.", hint)
    size = request.ByteSize()
    request.DiscardUnknownFields()
    if request.ByteSize() != size:
        cause = f"The request has a field that artifactd {__version__} does not know."
        raise invalid(cause, "Upgrade the server, or leave the field out.")
