"""The log line, metrics and span of each call."""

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
