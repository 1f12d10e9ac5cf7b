"""A slow or silent client, a hung mount or a frozen worker delays only the calls that need it."""

import json
import signal
import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import grpc
import psutil
import pytest

from harness import (
    ARTIFACTD,
    MIB,
    SERVICE,
    SOAK,
    Client,
    error_info,
    eventually,
    framed,
    free_address,
    request,
)
from samples import FORM

PROBES = ("--metrics-listen", "127.0.0.1:0")


def test_clients_that_watch_health_come_and_go(start):
    config = {"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": SERVICE}}
    server = start()

    def visit(_):
        client = Client(server.address, options=[("grpc.service_config", json.dumps(config))])
        with client.channel:
            return client.begin("ListArtifacts", timeout=10).code().name

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(visit, range(200))) == {"OK"}


@pytest.fixture
def silently():
    """Begin a call whose request never comes."""
    over = threading.Event()
    yield lambda client, method: client.channel.stream_unary(method).future(iter(over.wait, True), timeout=60)
    over.set()


def test_requests_that_never_come_hold_up_nobody(start, site, silently):
    server = start()
    methods = [f"/{SERVICE}/InspectArtifact", f"/{SERVICE}/ReadArtifact", "/grpc.health.v1.Health/Check"]
    calls = [silently(server, method) for method in methods * 200]
    assert server.outcome("ReadArtifact", **site.put()) == "OK"
    assert server.health() == "SERVING"
    assert server.begin("InspectArtifact", timeout=10, artifact_json=FORM.read_text()).result().name
    assert not any(call.done() for call in calls)


def test_past_the_backlog_of_unread_requests_more_are_refused(start, silently):
    server = start()
    calls = [silently(server, f"/{SERVICE}/InspectArtifact") for _ in range(1300)]
    refused = eventually(lambda: [call for call in calls if call.done()])
    assert {error_info(call).reason for call in refused} == {"OVERLOADED"}
    assert server.health() == "SERVING"


def test_a_token_is_checked_before_the_request_is_read(start, tmp_path, silently):
    (tmp_path / "tokens").write_text("a read hush")
    call = silently(start("--token-file", tmp_path / "tokens"), f"/{SERVICE}/InspectArtifact")
    assert call.exception(timeout=10).code() is grpc.StatusCode.UNAUTHENTICATED


def never_reading(address, method, message, count):
    """A connection that makes `count` calls in bare HTTP/2, and opens no window for their replies."""

    def frame(kind, flags, stream, payload):
        return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload

    headers = {":method": "POST", ":scheme": "http", ":path": f"/{SERVICE}/{method}", ":authority": "a"}
    headers |= {"content-type": "application/grpc", "te": "trailers"}
    block = b"".join(
        bytes([0, len(name), *name.encode(), len(value), *value.encode()]) for name, value in headers.items()
    )
    body = framed(message)
    connection = socket.create_connection(address.split(":"))
    connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0, b"") + frame(4, 1, 0, b""))
    for stream in range(1, 2 * count, 2):
        connection.sendall(frame(1, 4, stream, block) + frame(0, 1, stream, body))
    return connection


def test_a_client_that_reads_no_replies_locks_nobody_out_and_takes_bounded_memory(start, site):
    server = start(options=[("grpc.max_receive_message_length", -1)])
    ref, at_rest = site.put(brief={"coverage_notes": ["x" * 8 * MIB]}), server.memory()
    with never_reading(server.address, "ReadArtifact", request("ReadArtifact", **ref), 60):
        eventually(lambda: server.events("call"))
        for _ in range(5):
            assert server.begin("ReadArtifact", timeout=20, **ref).code() is grpc.StatusCode.OK
        assert len(server.events("call")) < 12
        assert server.memory() - at_rest < 400
    eventually(lambda: len(server.events("call")) == 65)


def test_large_requests_whose_replies_go_unread_keep_no_other_from_being_read(start, site):
    form = {"kind": "form", "title": "x" * 200_000, "$schema": "x" * 7 * MIB}
    server = start()
    stalled = Client(server.address, options=[("grpc.http2.bdp_probe", 0)])
    send = stalled.channel.unary_stream(f"/{SERVICE}/InspectArtifact")
    calls = [
        send(request("InspectArtifact", artifact_json=json.dumps(form)).SerializeToString())
        for _ in range(10)
    ]
    eventually(lambda: len(server.events("call")) == len(calls))
    assert server.begin("InspectArtifact", timeout=5, stored=site.put()).result().name == "probe"


def test_a_query_of_nothing_but_accents_stalls_nobody(server):
    query = "a" + "\u0301" * 500_000 + "\u0316" * 500_000
    assert server.begin("ListArtifacts", timeout=20, query=query, content_query=query).code().name == "OK"


def test_a_hung_read_root_stops_only_its_own_calls(start, site, hang, volume):
    server, ref = start(*PROBES), site.put()
    (site.store / "door").symlink_to(site.extra)
    there = {"extra_artifact_dirs": [site.extra]}
    mount = hang(site.extra)
    stuck = [
        server.begin(method, timeout=1, **fields)
        for method, fields in [
            ("ReadArtifact", ref | there),
            ("ReadArtifact", {"json_path": site.store / "door/a.json"}),
            ("ReadArtifact", site.put("heavy", title="x" * MIB) | there),
            ("ListArtifacts", there),
            ("ExportToPath", ref | there | site.to()),
        ]
        * 30
    ]
    assert {call.code().name for call in stuck} == {"DEADLINE_EXCEEDED"}
    assert server.begin("ReadArtifact", 5, **site.put("large", notes="x" * 3 * MIB)).code().name == "OK"
    assert server.outcome("ListArtifacts") == server.outcome("ExportToPath", **ref, **site.to("b.md")) == "OK"
    assert server.outcome("ReadArtifact", json_path=site.secret / "a.json").startswith("PERMISSION_DENIED")
    assert server.http("/readyz")[0] == 200
    mount.remove()
    mount.fail()
    volume(site.extra)
    eventually(lambda: server.outcome("ReadArtifact", **ref, **there) == "OK")
    assert not (site.out / "a.md").exists()


def test_a_hung_store_is_alive_but_not_ready_and_still_stops(start, site, hang):
    server = start(*PROBES, "--shutdown-grace", 1)
    hang(site.store)
    stuck = server.begin("ReadArtifact", pack="PACK_REPO", slug="a")
    eventually(lambda: server.http("/readyz")[0] == 503 and server.health() == "NOT_SERVING")
    assert server.http("/healthz")[0] == 200
    assert server.outcome("InspectArtifact", artifact_json=FORM.read_text()) == "OK"
    assert not stuck.done()
    server.process.terminate()
    assert server.process.wait(10) == 0


def test_frozen_workers_fail_both_probes(start):
    server = start(*PROBES, "--workers", 2)
    workers = psutil.Process(server.process.pid).children()
    try:
        for worker in workers:
            worker.send_signal(signal.SIGSTOP)
        eventually(lambda: server.http("/healthz")[0] == server.http("/readyz")[0] == 503)
    finally:
        for worker in workers:
            worker.send_signal(signal.SIGCONT)
    eventually(lambda: server.http("/healthz")[0] == server.http("/readyz")[0] == 200)


def test_workers_that_freeze_before_all_have_started_are_noticed(site):
    probes = free_address()

    def liveness():
        with closing(HTTPConnection(probes)) as connection:
            connection.request("GET", "/healthz")
            return connection.getresponse().status

    flags = [*site.flags, "--listen", "127.0.0.1:0", "--metrics-listen", probes, "--workers", 2]
    with subprocess.Popen([*ARTIFACTD, "serve", *map(str, flags)]) as process:
        children = psutil.Process(process.pid).children
        try:
            eventually(lambda: len(children()) == 2)
            early, late = sorted(children(), key=lambda child: child.pid)
            early.suspend()
            eventually(lambda: liveness() == 200)
            late.suspend()
            eventually(lambda: liveness() == 503)
            if SOAK:
                eventually(lambda: len({*children()} - {early, late}) == 2 and liveness() == 200, 60)
        finally:
            for child in children():
                child.kill()
            process.kill()


def test_a_watch_on_a_root_that_hangs_or_fails_ends_and_no_other_does(start, site, hang):
    server = start()
    site.put(folder=site.extra)
    healthy, stuck = server.watch(), server.watch(extra_artifact_dirs=[site.extra])
    mount = hang(site.extra)
    site.put("new")
    eventually(lambda: healthy.slugs("added"))
    assert eventually(lambda: stuck.ending, 20) == "UNAVAILABLE/STORAGE_FAILED"
    assert not stuck.slugs("removed")
    mount.fail()
    assert server.watch(extra_artifact_dirs=[site.extra]).ending == "UNAVAILABLE/STORAGE_FAILED"
    assert not healthy.ending


def test_an_io_error_fails_a_batch_and_a_hung_link_holds_up_no_other(start, site, hang):
    server, ref = start(), site.put()
    (site.store / "door").symlink_to(site.extra)
    mount = hang(site.extra)
    stuck = server.begin("BatchReadArtifacts", refs=[ref, {"json_path": site.store / "door/a.json"}])
    time.sleep(0.2)
    assert server.begin("BatchReadArtifacts", 5, refs=[ref]).code().name == "OK"
    mount.fail()
    assert stuck.code().name == "UNAVAILABLE"
