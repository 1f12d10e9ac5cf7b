"""What the server reports of its calls, in its log and its metrics."""

import json
import re
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from artifactd_server.telemetry.forwarded import forwarded_identity
from harness import ARTIFACTD, SERVICE, Client, eventually
from samples import write


def test_each_call_logs_one_json_line_without_content(start, site, origin):
    server = start("--allow-origin", origin.url)
    server.metadata = [("x-request-id", "req-1")]
    assert server.call("ReadArtifact", **site.put(title="Confidential"))["envelope"]["run_id"] == "req-1"
    server.outcome("ReadArtifact")
    held = server.begin("InspectArtifact", url=f"{origin.url}/held")
    eventually(lambda: origin.paths)
    held.cancel()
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
        return samples[name, frozenset(("unary", SERVICE, *labels))]

    assert value("grpc_server_handled_total", "InspectArtifact", "OK") == 12
    assert value("grpc_server_started_total", "InspectArtifact") == 12
    assert value("grpc_server_handling_seconds_bucket", "InspectArtifact", "+Inf") == 12
    assert value("grpc_server_handled_total", "ReadArtifact", "INVALID_ARGUMENT") == 1
    assert value("grpc_server_handling_seconds_count", "InspectArtifact") == 12
    assert value("artifactd_failures_total", "InspectArtifact", "MALFORMED_ARTIFACT") == 12


def test_workers_need_no_room_on_disk_and_their_counts_outlive_them(start):
    def started():
        return re.search(r'started_total{grpc_method="ListArtifacts".* (.*)', server.http("/metrics")[1])[1]

    # With a file size limit of 0, every write fails as on a full disk. The log goes through a pipe.
    command = [
        "bash",
        "-c",
        'ulimit -S -f 0; exec "$@" 2> >(ulimit -f unlimited; exec cat >&2)',
        "-",
        *ARTIFACTD,
    ]
    server = start("--metrics-listen", "127.0.0.1:0", "--workers", 2, command=command)
    assert {Client(server.address).outcome("ListArtifacts") for _ in range(8)} == {"OK"}
    assert started() == "8.0"
    for worker in psutil.Process(server.process.pid).children():
        if worker.name() != "cat":
            worker.kill()
    eventually(lambda: len(server.events("worker_died")) == 2)
    assert started() == "8.0"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_process_metrics_cover_every_worker_and_sighup_stops_none(start):
    def metric(name):
        return sum(map(float, re.findall(rf"^{name}\S* (\S+)$", server.http("/metrics")[1], re.M)))

    server = start("--metrics-listen", "127.0.0.1:0", "--workers", 2, "--max-connection-age", 1)
    parent = psutil.Process(server.process.pid)
    family, watch = [parent, *parent.children()], server.watch()
    for process in family:
        process.send_signal(signal.SIGHUP)
    assert eventually(lambda: watch.ending) == "UNAVAILABLE/SHUTTING_DOWN"
    assert [parent, *parent.children()] == family
    assert metric("artifactd_failures_total") == 0
    assert metric("process_resident_memory_bytes") > 0.9 * sum(one.memory_info().rss for one in family)
    assert metric("process_start_time_seconds") == pytest.approx(parent.create_time(), abs=5)
    used = metric("process_cpu_seconds_total")
    family[1].kill()
    eventually(lambda: server.events("worker_died"))
    assert metric("process_cpu_seconds_total") >= used - 0.02


@pytest.mark.parametrize("flags, identity", [(["--trust-network"], "spiffe://mesh/bot"), ([], None)])
def test_the_log_says_who_exported_what(start, site, flags, identity):
    server = start(*flags)
    server.metadata = [("x-forwarded-client-cert", "By=spiffe://mesh/us;URI=spiffe://mesh/bot")]
    server.call("ExportToPath", **site.put(), **site.to())
    [line] = eventually(lambda: server.events("call"))
    assert (line["source"], line["path"]) == (f"{site.store}/incident/probe.json", f"{site.out}/a.md")
    assert line["peer"].startswith("ipv4:127.0.0.1:")
    assert line.get("forwarded_identity") == identity


@pytest.mark.parametrize(
    "header, identity",
    [
        ("URI=first,By=us;Hash=00;URI=last;URI=second name", "last"),
        ('URI=forged,Subject="CN=a,URI=quoted\\";URI=too";uri="with;sign"', "with;sign"),
        ('URI=forged,Subject="CN=a;URI=quoted"', "linkerd"),
        ("", "linkerd"),
    ],
)
def test_only_the_nearest_proxy_names_the_caller(header, identity):
    assert forwarded_identity({"x-forwarded-client-cert": header, "l5d-client-id": "linkerd"}) == identity


def test_an_unreadable_pack_is_logged_once(start, site):
    server, path = start(), write(site.store / "repo", "broken", b"nonsense")
    write(site.store / "repo", "no pack", {})
    for folders in ([], [], [site.extra]):
        server.call("ListArtifacts", extra_artifact_dirs=folders)
    server.stop()
    assert [line["path"] for line in server.events("pack_unreadable")] == [str(path)]


def test_a_bug_is_internal_and_only_the_log_has_its_traceback(start):
    bug = "from artifactd_server.operations import wiring; wiring.PackReader.__call__ = lambda *_: 1 / 0"
    server = start(command=[sys.executable, "-c", f"{bug}; import artifactd_server.__main__"])
    assert server.outcome("ReadArtifact") == "INTERNAL/INTERNAL"
    assert "division" not in server.message
    [line] = eventually(lambda: server.events("call"))
    assert line["run_id"] == server.info["run_id"]
    assert "ZeroDivisionError" in line["traceback"]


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
            self.send_response(200)
            self.end_headers()

    trace, parent = "ab" * 16, "cd" * 8
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.handle_request, daemon=True).start()
        endpoint = f"http://127.0.0.1:{collector.server_port}"
        server = start(env={"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_PROPAGATORS": "b4,tracecontext"})
        server.metadata = [("traceparent", f"00-{trace}-{parent}-01")]
        server.call("ListArtifacts")
        server.stop()
    [span] = received[0].resource_spans[0].scope_spans[0].spans
    assert (span.name, span.trace_id.hex(), span.parent_span_id.hex()) == (
        f"{SERVICE}/ListArtifacts",
        trace,
        parent,
    )
    assert {one.key: one.value.string_value for one in span.attributes if one.key.startswith("rpc.")} == {
        "rpc.system.name": "grpc",
        "rpc.method": f"{SERVICE}/ListArtifacts",
        "rpc.status_code": "OK",
    }
    assert server.events("call")[0]["trace_id"] == trace
    assert "b4" in server.events("propagator_unknown")[0]["message"]
