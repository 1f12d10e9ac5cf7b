"""`artifactd.client`, blocking and async, against real servers."""

import ast
import asyncio
import inspect
import pickle
import queue
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
import trustme

from artifactd.client import ArtifactError, AsyncClient, Client, SetupError, channels, requests
from harness import METHODS, MIB, REPO, eventually, free_address
from samples import FORM, write


class Awaiting:
    """An AsyncClient with a blocking face, so that each test serves both."""

    def __init__(self, *arguments, **options):
        self._client, self._loop = AsyncClient(*arguments, **options), asyncio.new_event_loop()

    def __getattr__(self, name):
        def each(items):
            while (item := self._loop.run_until_complete(anext(items, None))) is not None:
                yield item

        def call(*arguments, **fields):
            result = getattr(self._client, name)(*arguments, **fields)
            return each(result) if inspect.isasyncgen(result) else self._loop.run_until_complete(result)

        return call


@pytest.fixture(params=[Client, Awaiting], ids=["blocking", "async"])
def connect(request):
    return request.param


def error_of(call, *arguments, **fields):
    with pytest.raises(ArtifactError) as raised:
        list(result) if inspect.isgenerator(result := call(*arguments, **fields)) else None
    return raised.value


def test_every_method(connect, server, site):
    client = connect(server.address)
    site.put("a", title="Old", generated_at="2001-01-01T00:00:00Z")
    site.put("b", title="Large", folder=site.extra, brief={"coverage_notes": ["x" * 5 * MIB]})
    there = {"extra_artifact_dirs": [str(site.extra)]}
    large, old = client.list("incident", **there)
    assert [one.slug for one in client.list(created_before=datetime(2002, 1, 1, tzinfo=UTC))] == ["a"]
    assert client.read("incident_pack", "b", **there).metadata == large
    assert "Old" in client.read(json_path=old.json_path, include_snippet=True).snippet
    assert client.diff(("incident", "a"), large, **there).sections[0].name == "title"
    assert client.inspect("incident", "a").title == client.inspect(stored=old).title == "Old"
    assert client.inspect(artifact_json=FORM.read_text()).name == "equipment-loan"
    assert client.export("incident", "a", **site.to()).bytes_written
    assert error_of(client.export, json_path=old.json_path, **site.to()).details == {"same_content": True}
    client.close()


def test_it_pages_and_reads_any_number_and_loses_no_warning(connect, server, site, caplog):
    for n in range(520):
        site.put(f"p{n:03}", title="x" * MIB * (n % 100 == 0))
    write(site.store / "repo", "broken", b"nonsense")
    client = connect(server.address)
    packs = list(client.list())
    assert [record.levelname for record in caplog.records if "broken.json" in record.message] == ["WARNING"]
    assert len(list(client.list(limit=501))) == 501
    (site.store / "incident/p007.json").unlink()
    read = [getattr(one, "reason", None) or one.metadata.slug for one in client.read_many(iter(packs))]
    assert read == [f"p{n:03}" if n != 7 else "ARTIFACT_NOT_FOUND" for n in range(520)]
    assert not list(client.read_many([]))


def test_every_failure_is_an_artifact_error(connect, server):
    client = connect(server.address)
    errors = [
        error_of(client.read, "repo", "absent"),
        error_of(client.inspect, artifact_json="{]"),
        error_of(client.list, page_size=-1),
        error_of(client.watch, extra_artifact_dirs="/nowhere"),
        error_of(client.read, "repos", "a"),
        error_of(connect(free_address()).read, "repo", "a"),
        error_of(connect(free_address()).watch),
    ]
    assert [(one.reason, one.retryable, bool(one.run_id)) for one in errors] == [
        ("ARTIFACT_NOT_FOUND", False, True),
        ("MALFORMED_ARTIFACT", False, True),
        ("INVALID_REQUEST", False, True),
        ("PATH_NOT_ALLOWED", False, True),
        ("INVALID_REQUEST", False, False),
        *[("UNAVAILABLE", True, False)] * 2,
    ]
    assert all(one.hint and vars(pickle.loads(pickle.dumps(one))) == vars(one) for one in errors)


def test_a_read_is_retried_an_export_is_not_and_both_have_a_deadline(connect, start, site):
    server = start()
    site.store.rename(site.top / "away")
    client = connect(server.address, timeout=3)
    assert (
        error_of(client.read, "repo", "a").reason == error_of(client.export, "repo", "a", **site.to()).reason
    )
    eventually(
        lambda: [line["method"] for line in server.events("call")] == ["ReadArtifact"] * 4 + ["ExportToPath"]
    )
    server.process.send_signal(signal.SIGSTOP)
    try:
        assert error_of(connect(server.address, timeout=0.2).read, "repo", "a").reason == "DEADLINE_EXCEEDED"
    finally:
        server.process.send_signal(signal.SIGCONT)


def test_a_token_goes_over_tls_or_loopback_and_through_no_proxy(connect, start, site, monkeypatch):
    (site.top / "tokens").write_text("a read hush")
    ca = trustme.CA()
    ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := site.top / "tls.pem")
    ca.cert_pem.write_to_path(site.top / "ca.pem")
    secure = start("--token-file", site.top / "tokens", "--tls-cert", pem, "--tls-key", pem)
    assert not list(connect(secure.address, token="hush", tls_ca=site.top / "ca.pem").list())
    monkeypatch.setenv("ARTIFACTD_SERVER", start("--token-file", site.top / "tokens").address)
    monkeypatch.setenv("ARTIFACTD_TOKEN", "hush\n")
    monkeypatch.setenv("grpc_proxy", f"http://{free_address()}")
    monkeypatch.setenv("no_grpc_proxy", "")
    assert not list(connect().list())
    assert error_of(connect(token="other").list).reason == "TOKEN_INVALID"
    for server, options in (("192.0.2.1:50051", {}), (None, {"tls_cert": pem}), (None, {"token": "é"})):
        with pytest.raises(SetupError):  # Before any connection is made.
            connect(server, **options)
    with pytest.raises(TypeError):
        connect(tsl=True)


@pytest.mark.parametrize("how", ["a restart", "silence"])
def test_a_watch_reconnects_and_yields_only_what_differs(connect, start, site, monkeypatch, how):
    def follow():
        for event in connect(server.address).watch("incident", on_connection=states.put):
            events.put((event.kind, event.metadata.slug, event.is_initial))
            if event.metadata.slug == "last":
                return

    def take(count):
        return sorted(events.get(timeout=20) for _ in range(count))

    monkeypatch.setattr(channels, "SILENCE_SECONDS", 1 if how == "silence" else 75)
    server, events, states = start(), queue.Queue(), queue.Queue()
    for slug in ("same", "edited", "deleted"):
        site.put(slug)
    threading.Thread(target=follow, daemon=True).start()
    assert take(3) == [("added", slug, True) for slug in ("deleted", "edited", "same")]
    assert states.get(timeout=20) is None
    server.process.send_signal(signal.SIGSTOP if how == "silence" else signal.SIGKILL)
    assert states.get(timeout=20).retryable
    site.put("edited", title="Edited")
    site.put("new")
    (site.store / "incident/deleted.json").unlink()
    server.process.send_signal(signal.SIGCONT) if how == "silence" else start("--listen", server.address)
    assert take(3) == [("added", "new", False), ("changed", "edited", False), ("removed", "deleted", False)]
    site.put("last")
    assert take(1) == [("added", "last", False)]


def test_the_blocking_client_works_in_threads_and_under_an_event_loop(start, site):
    async def in_a_notebook():
        return [next(client.watch()).metadata, *client.list()]

    site.put()
    server = start("--metrics-listen", "127.0.0.1:0")
    with Client(server.address) as client, ThreadPoolExecutor(8) as pool:
        watched, listed = asyncio.run(in_a_notebook())
        assert all(
            one.metadata == watched == listed
            for one in pool.map(client.read, ["incident"] * 50, ["probe"] * 50)
        )
        eventually(
            lambda: "artifactd_open_watches 0.0" in server.http("/metrics")[1]
        )  # It was dropped, so it ended.


def test_the_keywords_are_the_requests_fields():
    keywords = {
        "ReadArtifact": requests.ReadFields,
        "BatchReadArtifacts": requests.Includes,
        "ListArtifacts": requests.ListFields,
        "ExportToPath": requests.ExportFields,
        "InspectArtifact": requests.InspectFields,
        "DiffArtifacts": requests.Folders,
        "WatchArtifacts": requests.Folders,
    }
    for name, method in METHODS.items():
        fields = set(method.input_type.fields_by_name) - {"pack", "slug", "refs", "before", "after"}
        assert fields == (keywords[name].__annotations__.keys() if name in keywords else {"registry_url"})
    assert {name for name in vars(Client) if name[0] != "_"} == {
        name for name in vars(AsyncClient) if name[0] != "_"
    }


def test_a_type_checker_knows_both_clients(tmp_path):
    (tmp_path / "bot.py").write_text("""
from artifactd.client import AsyncClient, Client
title: str = next(Client().list("incident", content_query="pool")).title
Client().read("incident", "a", include_snipet=True)
async def main() -> int:
    return (await AsyncClient().read(json_path="/a.json")).snippet
""")
    command = [sys.executable, "-m", "mypy", tmp_path / "bot.py"]
    report = subprocess.run(command, cwd=REPO, capture_output=True, text=True).stdout
    assert [line.split(":")[1] for line in report.splitlines() if ": error:" in line] == ["4", "6"]


def test_it_imports_only_what_every_platform_and_application_has():
    allowed = (
        "asyncio collections contextlib datetime functools importlib ipaddress itertools logging os pathlib"
    )
    allowed += " random socket threading time typing grpc google"
    nodes = [
        node
        for path in REPO.glob("stubs/python/artifactd/client/*.py")
        for node in ast.walk(ast.parse(path.read_text()))
    ]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    assert {name.partition(".")[0] for name in modules} == set(allowed.split())
