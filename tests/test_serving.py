"""`artifactd serve`: its flags, listeners, workers, health and shutdown."""

import itertools
import os
import signal
import tempfile

import grpc
import psutil
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from harness import SERVICE, Client, cli, error_info, eventually


def children(pid):
    return {child.pid for child in psutil.Process(pid).children()}


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    "flags, named",
    [
        (["--tls-cert", __file__], "--tls-key"),
        (["--tls-cert", __file__, "--tls-key", __file__], "--tls-cert"),
        (["--token-file", "absent"], "--token-file"),
        (["--token-file", __file__], "Line 1"),
        (["--artifact-root", "store", "--export-root", "store/out"], "--export-root"),
        (["--read-root", ""], "--read-root"),
        (["--allow-origin", "http://127.0.0.1/path"], "--allow-origin"),
        (["--listen", "50051"], "--listen"),
        (["--listen", "unix:s", "--workers", "2"], "--workers"),
    ],
)
def test_bad_flags_stop_the_start_and_are_named(flags, named, tmp_path):
    result = cli("serve", *flags, cwd=tmp_path)
    assert result.returncode != 0
    assert named in result.stderr
    assert "Traceback" not in result.stderr


def test_flags_come_from_variables_too(start, site):
    env = {"INTERN_ARTIFACT_DIR": str(site.store), "ARTIFACTD_READ_ROOT": f"{site.extra}, {site.secret},"}
    site.put()
    listing = start(bare=True, env=env).call("ListArtifacts", extra_artifact_dirs=[site.extra, site.secret])
    assert listing["total_size"] == 1


@pytest.mark.parametrize("first, second", [(1, 2), (2, 1), (2, 2)])
def test_a_port_in_use_is_an_error(start, first, second):
    result = cli("serve", "--listen", start("--workers", first).address, "--workers", second)
    assert result.returncode != 0
    assert "in use" in result.stderr


def test_a_unix_socket_is_taken_only_if_its_server_is_dead(start):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        first = start("--listen", f"unix:{folder}/s")
        assert "in use" in cli("serve", "--listen", first.address).stderr
        assert first.health() == "SERVING"
        first.process.kill()
        first.process.wait()
        assert cli("list", "--server", start("--listen", first.address).address).returncode == 0


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_describes_every_service_and_keeps_our_comments(server, version):
    reflect = server.channel.stream_stream(
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
        ServerReflectionRequest.SerializeToString,
        ServerReflectionResponse.FromString,
    )
    [listed] = reflect(iter([ServerReflectionRequest(list_services="")]))
    names = [service.name for service in listed.list_services_response.service]
    replies = reflect(ServerReflectionRequest(file_containing_symbol=name) for name in names)
    files = [
        FileDescriptorProto.FromString(r.file_descriptor_response.file_descriptor_proto[0]) for r in replies
    ]
    assert len(files) == 4
    assert "TARGET_EXISTS" in str(files[names.index(SERVICE)].source_code_info)


def test_a_lost_root_fails_calls_and_readiness_until_it_is_back(start, site):
    server, ref = start("--metrics-listen", "127.0.0.1:0"), site.put()
    site.store.rename(site.top / "away")
    for method, fields in (
        ("ReadArtifact", ref),
        ("InspectArtifact", {"stored": ref}),
        ("ListArtifacts", {}),
    ):
        assert server.outcome(method, **fields) == "UNAVAILABLE/STORAGE_FAILED"
    eventually(lambda: server.health() == server.health(SERVICE) == "NOT_SERVING")
    assert (server.http("/readyz")[0], server.http("/healthz")[0]) == (503, 200)
    assert "\nartifactd_ready 0" in server.http("/metrics")[1]
    (site.top / "away").rename(site.store)
    eventually(lambda: server.health() == "SERVING")
    assert server.http("/readyz")[0] == 200
    assert "\nartifactd_ready 1" in server.http("/metrics")[1]
    assert server.outcome("ReadArtifact", **ref) == "OK"


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_turns_unhealthy_finishes_calls_and_ends_watches(start, origin, workers):
    server = start("--allow-origin", origin.url, "--workers", workers, "--shutdown-grace", 600)
    watch = health_pb2_grpc.HealthStub(server.channel).Watch(health_pb2.HealthCheckRequest())
    assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
    call = server.begin("InspectArtifact", url=f"{origin.url}/held")
    eventually(lambda: origin.paths)
    server.process.terminate()
    assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING
    assert server.health() == "NOT_SERVING"
    origin.release.set()
    assert call.result().name == "held"
    assert server.process.wait(20) == 0


def test_the_grace_period_bounds_the_drain(start, origin):
    server = start("--allow-origin", origin.url, "--shutdown-grace", 0.2)
    call = server.begin("InspectArtifact", url=f"{origin.url}/held")
    eventually(lambda: origin.paths)
    server.process.terminate()
    assert server.process.wait(8) == 0
    assert call.code() is not grpc.StatusCode.OK


def test_idle_reflection_streams_hold_up_neither_health_nor_shutdown(start, origin):
    def idle():
        origin.release.wait(60)
        yield from ()

    server = start("--shutdown-grace", 600)
    reflect = server.channel.stream_stream("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
    streams = [reflect(itertools.chain([b""], idle())) for _ in range(20)]
    assert all(next(stream) for stream in streams)
    assert server.health() == "SERVING"
    server.process.terminate()
    assert server.process.wait(20) == 0


def test_a_new_worker_gets_the_last_good_tokens(start, tmp_path):
    (tokens := tmp_path / "tokens").write_text("a read old")
    server = start("--workers", 2, "--token-file", tokens)
    for content, event in (("a read new", "reloaded"), ("spoiled", "reload_failed")):
        tokens.write_text(content)
        eventually(lambda event=event: len(server.events(event)) >= 3)
    for worker in children(server.process.pid):
        os.kill(worker, signal.SIGKILL)
    eventually(lambda: len(server.events("worker_died")) == 2)
    client = Client(server.address)
    grpc.channel_ready_future(client.channel).result(30)
    client.metadata = [("authorization", "Bearer new")]
    assert client.outcome("ListArtifacts") == "OK"


def test_an_empty_variable_does_not_turn_tokens_off():
    result = cli("serve", "--listen", "127.0.0.1:0", env={"ARTIFACTD_TOKEN_FILE": ""})
    assert result.returncode != 0
    assert "ARTIFACTD_TOKEN_FILE" in result.stderr


def test_a_dead_worker_is_replaced_and_none_outlives_the_parent(start):
    server = start("--workers", 2)
    victim = min(children(server.process.pid))
    os.kill(victim, signal.SIGKILL)
    workers = eventually(lambda: len(now := children(server.process.pid) - {victim}) == 2 and now)
    assert Client(server.address).outcome("ListArtifacts") == "OK"
    server.process.kill()
    eventually(lambda: not any(map(is_running, workers)))


def test_a_client_may_ping_often_and_an_aged_connection_loses_no_call(start, origin):
    pings = [
        ("grpc.keepalive_time_ms", 200),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.http2.min_time_between_pings_ms", 0),
    ]
    server = start("--allow-origin", origin.url, "--max-connection-age", 2, options=pings)
    states = []
    call = server.begin("InspectArtifact", url=f"{origin.url}/held")
    eventually(lambda: origin.paths)
    server.channel.subscribe(states.append)
    eventually(lambda: grpc.ChannelConnectivity.IDLE in states)
    server.channel.unsubscribe(states.append)
    origin.release.set()
    assert call.result().name == "held"
    assert server.outcome("ListArtifacts") == "OK"


def test_slow_fetches_cannot_starve_reads(server, site, origin):
    fetches = [server.begin("InspectArtifact", url=f"{origin.url}/held") for _ in range(100)]
    eventually(lambda: len(origin.paths) == 64 and sum(fetch.done() for fetch in fetches) == 36)
    assert server.outcome("ReadArtifact", **site.put()) == "OK"
    assert {error_info(fetch).reason for fetch in fetches if fetch.done()} == {"OVERLOADED"}
    origin.release.set()
    assert sum(fetch.code() is grpc.StatusCode.OK for fetch in fetches) == 64


def test_health_lists_its_services(server):
    listed = health_pb2_grpc.HealthStub(server.channel).List(health_pb2.HealthListRequest()).statuses
    assert {name: one.status for name, one in listed.items()} == dict.fromkeys(("", SERVICE), 1)


def test_the_published_service_config_has_a_client_try_four_times(start, site):
    server = start()
    site.store.rmdir()
    assert "STORAGE_FAILED" in cli("list", "--server", server.address).stderr
    eventually(lambda: len(server.events("call")) == 4)


def test_a_tilde_is_the_home_folder_in_flags_variables_and_arguments(start, site):
    (site.top / "tokens").write_text("a export hush")
    site.put(folder=site.extra)
    env = {"HOME": str(site.top), "INTERN_ARTIFACT_DIR": "~/store", "ARTIFACTD_READ_ROOT": "~/secret,~/extra"}
    server = start("--export-root", "~/out", "--token-file", "~/tokens", bare=True, env=env)
    export = ("export", "incident_pack", "probe", "~/out/a.md", "--extra-dir", "~/extra", "--token", "hush")
    assert cli(*export, "--server", server.address, env=env).returncode == 0
    assert (site.out / "a.md").exists()


def test_a_comma_in_a_variables_path_grants_no_other_folder(site):
    result = cli("serve", "--listen", "127.0.0.1:0", env={"ARTIFACTD_EXPORT_ROOT": f"{site.out}, Inc/docs"})
    assert result.returncode == 2
    assert "Inc/docs" in result.stderr


@pytest.mark.parametrize("method, outer", [("ListArtifacts", b""), ("DiffArtifacts", b"\x0a\x04")])
def test_a_field_that_the_server_does_not_know_is_refused_at_any_depth(server, method, outer):
    refused = server.channel.unary_unary(f"/{SERVICE}/{method}").future(
        outer + b"\xc2\x3e\x01x"
    )  # Field 1000.
    assert error_info(refused).reason == "INVALID_REQUEST"
    assert "Upgrade" in error_info(refused).metadata["hint"]
