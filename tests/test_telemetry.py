import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from harness import ARTIFACTD, SERVICE, Client, eventually


def test_each_call_logs_one_json_line_without_content(start, site, origin):
    server = start("--allow-origin", origin.url)
    server.metadata = [("x-request-id", "req-1")]
    assert server.call("ReadArtifact", **site.put(title="Confidential"))["envelope"]["run_id"] == "req-1"
    server.outcome("ReadArtifact")
    held = server.begin("InspectArtifact", url=f"{origin.url}/held")
    eventually(lambda: origin.paths), held.cancel()
    eventually(lambda: len(server.events("call")) == 3)
    server.stop()
    assert [
        (line["method"], line["code"], line.get("reason"), line["run_id"]) for line in server.events("call")
    ] == [
        ("ReadArtifact", "OK", None, "req-1"),
        ("ReadArtifact", "INVALID_ARGUMENT", "INVALID_REQUEST", "req-1"),
        ("InspectArtifact", "CANCELLED", None, "req-1"),
    ]
    assert all(json.loads(line)["time"] for line in server.output().splitlines())
    assert "Confidential" not in server.output()


@pytest.mark.parametrize("workers", [1, 2])
def test_metrics_sum_over_workers_and_count_tool_errors(start, workers):
    server = start("--metrics-listen", "127.0.0.1:0", "--workers", workers)
    for _ in range(12):
        Client(server.address).call("InspectArtifact", artifact_json="{")
    server.outcome("ReadArtifact")
    families = text_string_to_metric_families(server.http("/metrics")[1])
    samples = {
        (one.name, frozenset(one.labels.values())): one.value for family in families for one in family.samples
    }

    def value(name, *labels):
        return samples[name, frozenset((SERVICE, *labels))]

    assert value("grpc_server_handled_total", "InspectArtifact", "OK") == 12
    assert value("grpc_server_handled_total", "ReadArtifact", "INVALID_ARGUMENT") == 1
    assert value("grpc_server_handling_seconds_count", "InspectArtifact") == 12
    assert value("artifactd_failures_total", "InspectArtifact", "MALFORMED_ARTIFACT") == 12


def test_a_bug_is_internal_and_only_the_log_has_its_traceback(start):
    bug = "from artifactd_server.operations import table; table.read = lambda *_: 1 / 0"
    server = start(command=[sys.executable, "-c", f"{bug}; import artifactd_server.__main__"])
    assert server.outcome("ReadArtifact") == "INTERNAL/INTERNAL" and "division" not in server.message
    [line] = eventually(lambda: server.events("call"))
    assert line["run_id"] == server.info["run_id"] and "ZeroDivisionError" in line["traceback"]


def test_a_log_that_nobody_reads_stops_neither_calls_nor_shutdown(site):
    with subprocess.Popen(
        [*ARTIFACTD, "serve", "--listen", "127.0.0.1:0", *site.flags], stderr=subprocess.PIPE
    ) as server:
        try:
            client = Client(json.loads(server.stderr.readline())["address"])
            for _ in range(110):
                calls = [client.begin("ReadArtifact") for _ in range(100)]
                assert {call.code().name for call in calls} == {"INVALID_ARGUMENT"}
            server.terminate()
            assert server.wait(20) == 0
        finally:
            server.kill()


def test_a_span_continues_the_callers_trace(start):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(
                ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            )
            self.send_response(200), self.end_headers()

    trace, parent = "ab" * 16, "cd" * 8
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.handle_request, daemon=True).start()
        server = start(env={"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"})
        server.metadata = [("traceparent", f"00-{trace}-{parent}-01")]
        server.call("ListArtifacts")
        server.stop()
    [span] = received[0].resource_spans[0].scope_spans[0].spans
    assert (span.name, span.trace_id.hex(), span.parent_span_id.hex()) == (
        f"{SERVICE}/ListArtifacts",
        trace,
        parent,
    )
    assert server.events("call")[0]["trace_id"] == trace
