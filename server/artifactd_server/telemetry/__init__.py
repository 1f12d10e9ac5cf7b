"""The log line, metrics and span of each call."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from artifactd.v1 import service_pb2

_DESCRIPTOR = service_pb2.DESCRIPTOR.services_by_name["ArtifactService"]
SERVICE: str = _DESCRIPTOR.full_name
METHODS = {method.name: method for method in _DESCRIPTOR.methods}


class Outcome(NamedTuple):
    """How a call ended."""

    method: str
    code: str  # The gRPC status, by name.
    reason: str  # Our ErrorReason, even if it was sent in a ToolError. Empty on success.
    seconds: float
    run_id: str
    caller: str
    peer: str
    path: str
    source: str
    traceback: str


def flush_briefly(flush: Callable[[], object]) -> None:
    """Wait one second at most for `flush`, so that a collector that is down cannot hold up a shutdown."""
    thread = threading.Thread(target=flush, name="flush", daemon=True)
    thread.start()
    thread.join(1)
