"""OpenTelemetry spans, from the `otel` extra and the standard OTEL_* variables."""

import os
import time
from collections.abc import Mapping
from importlib.metadata import entry_points

from opentelemetry import propagate, trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.semconv.attributes.error_attributes import ERROR_TYPE
from opentelemetry.semconv.attributes.rpc_attributes import RPC_METHOD, RPC_STATUS_CODE, RPC_SYSTEM_NAME

from .. import __version__
from ..errors import ConfigError
from . import SERVICE, Outcome, flush_briefly

# OpenTelemetry's conventions count only these against a server.
_SERVER_FAULTS = {"DEADLINE_EXCEEDED", "INTERNAL", "UNAVAILABLE"}


class Tracing:
    """Records a span for each finished call, and sends it to the configured exporters."""

    def __init__(self) -> None:
        resource = Resource.create()
        if str(resource.attributes["service.name"]).startswith("unknown_service"):
            resource = resource.merge(Resource({"service.name": "artifactd"}))
        resource = Resource({"service.version": __version__}).merge(resource)
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        for name in (os.environ.get("OTEL_TRACES_EXPORTER") or "otlp").split(","):
            self._provider.add_span_processor(BatchSpanProcessor(_exporter(name.strip())))
        self._tracer = self._provider.get_tracer("artifactd", __version__)

    def record(self, outcome: Outcome, metadata: Mapping[str, str]) -> str:
        """Record a finished call as a child of the caller's span. Return the trace ID."""
        end, name = time.time_ns(), f"{SERVICE}/{outcome.method}"
        attributes = {
            RPC_SYSTEM_NAME: "grpc",
            RPC_METHOD: name,
            RPC_STATUS_CODE: outcome.code,
            "artifactd.run_id": outcome.run_id,
        }
        if outcome.reason:
            attributes["artifactd.reason"] = outcome.reason
        span = self._tracer.start_span(
            name,
            propagate.extract(metadata),
            trace.SpanKind.SERVER,
            attributes,
            start_time=end - int(outcome.seconds * 1e9),
        )
        if outcome.code in _SERVER_FAULTS:
            span.set_attribute(ERROR_TYPE, outcome.code)
            span.set_status(trace.StatusCode.ERROR)
        span.end(end)
        return trace.format_trace_id(span.get_span_context().trace_id)

    def close(self) -> None:
        flush_briefly(self._provider.shutdown)


def _exporter(name: str) -> SpanExporter:
    if name == "otlp":
        protocol = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.environ.get(
            "OTEL_EXPORTER_OTLP_PROTOCOL"
        )
        name = "otlp_proto_grpc" if protocol == "grpc" else "otlp_proto_http"
    for found in entry_points(group="opentelemetry_traces_exporter", name=name):
        exporter: SpanExporter = found.load()()
        return exporter
    raise ConfigError(
        f"The trace exporter {name} is not installed. Set OTEL_TRACES_EXPORTER to otlp or console."
    )
