"""A call with what the outside sees of it: its ID, its envelope and its outcome."""

import asyncio
import random
import socket
import time
import traceback
from collections.abc import Mapping

from artifactd.v1.common_pb2 import Envelope

from .. import __version__
from ..encoded import Encoded, as_field, bounded
from ..errors import Failure, Reason
from ..telemetry import Outcome
from ..text import clip, one_line
from .admission import Admission, AdmittedCall
from .traffic import Shares, Traffic

MAX_RUN_ID = 256

_SERVED_BY = one_line(f"{socket.gethostname()} artifactd/{__version__}")


class ServedCall(AdmittedCall):
    """One call, from its headers to the last byte of its reply."""

    def __init__(
        self, admission: Admission, shares: Shares, method: str, metadata: Mapping[str, str]
    ) -> None:
        super().__init__(admission)
        self.traffic = Traffic(shares)
        self.method = method
        self.metadata = metadata
        offered = metadata.get("x-request-id")
        self.run_id = clip(one_line(offered), MAX_RUN_ID) if offered else f"run_{random.getrandbits(96):024x}"
        self.caller = ""
        # The transport fills these in when the request arrives.
        self.peer = ""
        self.request_bytes = 0
        self.deadline = float("inf")

    def buffer(self, size: int) -> None:
        self.traffic.buffer(size)

    def enveloped(self, reply: Encoded) -> bytes:
        envelope = Envelope(tier_used="instant", backend="local", served_by=_SERVED_BY, run_id=self.run_id)
        if reply.warnings:
            envelope.warnings.extend(bounded(reply.warnings))
        envelope.elapsed_ms = int((time.monotonic() - self.arrived) * 1e6) / 1000
        return as_field(1, envelope.SerializeToString()) + reply.wire

    def outcome(self, error: BaseException | None) -> Outcome:
        now, status, reason, trace = time.monotonic(), "OK", self.reason, ""
        if isinstance(error, asyncio.CancelledError):
            # A client that gives up at its own deadline does so a moment before ours.
            status = "DEADLINE_EXCEEDED" if now > self.deadline - 0.05 else "CANCELLED"
        elif error:
            failure = error if isinstance(error, Failure) else bug()
            status, reason = failure.status, failure.code
            trace = "" if failure is error else "".join(traceback.format_exception(error))
        about = self.run_id, self.caller, self.peer, self.path, self.source
        return Outcome(self.method, status, reason, now - self.arrived, *about, trace)


def bug() -> Failure:
    return Failure(Reason.INTERNAL, "The server has a bug.", "Report the run_id to its operator.")
