"""The log line, metrics and span of each call."""

import threading
from collections.abc import Callable
from typing import NamedTuple

SERVICE = "artifactd.v1.ArtifactService"


class Outcome(NamedTuple):
    method: str
    code: str  # The gRPC status, by name.
    reason: str  # Ours, also when it went in a ToolError. Empty on success.
    seconds: float
    run_id: str
    caller: str
    path: str


def flush_briefly(flush: Callable[[], object]) -> None:
    """Give a last flush a second. A collector that is down must not hold up a shutdown."""
    thread = threading.Thread(target=flush, name="flush", daemon=True)
    thread.start()
    thread.join(1)
