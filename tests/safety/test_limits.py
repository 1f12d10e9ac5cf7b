"""Past a limit, a refusal that takes little memory. Under it, memory in proportion."""

import gzip
import json
import resource
import sys
import time
from collections import Counter

import grpc
import pytest

from harness import MIB, SERVICE, SOAK, request
from samples import pack, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit and /proc")

TOO_LARGE = "FAILED_PRECONDITION/TOO_LARGE"
LARGE_REPLIES = [("grpc.max_receive_message_length", -1)]


@pytest.fixture
def capped(start, origin):
    """A server that may allocate 160 MiB more than it has at rest."""
    server = start("--allow-origin", origin.url)
    server.call("InspectArtifact", url=origin.url)
    cap = int(server.memory("VmData") + 160) * MIB
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
    yield server
    assert server.health() == "SERVING"


def test_a_huge_file(capped, site):
    ref = site.put()
    for name, method, fields in (("md", "ExportToPath", site.to()), ("json", "ReadArtifact", {})):
        with (site.store / f"incident/probe.{name}").open("r+b") as file:
            file.truncate(50_000 * MIB)
        assert capped.outcome(method, **ref, **fields) == TOO_LARGE


def test_a_huge_file_in_the_way_of_an_export(capped, site):
    with (site.out / "a.md").open("wb") as file:
        file.truncate(50_000 * MIB)
    assert capped.outcome("ExportToPath", **site.put(), **site.to()) == "ALREADY_EXISTS/TARGET_EXISTS"


def test_the_file_limit_is_exact(start, site):
    server, content = start(), json.dumps(pack()).encode()
    for size, outcome in ((32 * MIB, "OK"), (32 * MIB + 1, TOO_LARGE)):
        assert (
            server.outcome("ReadArtifact", json_path=write(site.store, "a", content.ljust(size))) == outcome
        )


@pytest.mark.parametrize("depth, outcome", [(100, "OK"), (101, TOO_LARGE), (5_000_000, TOO_LARGE)])
def test_nesting(capped, site, depth, outcome):
    content = b'{"pack": "repo_pack", "a": %s%s}' % (b"[" * (depth - 1), b"]" * (depth - 1))
    assert capped.outcome("ReadArtifact", json_path=write(site.store, "a", content)) == outcome


def test_bodies_that_inflate_or_never_end(capped, origin):
    def endless(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        for _ in range(1000):
            handler.wfile.write(b" " * MIB)

    bomb = gzip.compress(b" " * (400 * MIB), 6)
    origin.routes |= {"/endless": endless, "/bomb": (200, {"Content-Encoding": "gzip"}, bomb)}
    origin.routes["/promise"] = (200, {"Content-Length": 1 << 40}, b"")
    for path in ("/endless", "/bomb", "/promise"):
        assert capped.call("InspectArtifact", url=origin.url + path)["error"]["code"] == "TOO_LARGE"


@pytest.mark.parametrize("size, compression", [(9, None), (300, grpc.Compression.Gzip)])
def test_a_huge_request(capped, size, compression):
    send = capped.channel.unary_unary("/artifactd.v1.ArtifactService/InspectArtifact")
    assert (
        send.future(bytes(size * MIB), compression=compression).code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    )


def test_a_flood_of_misfits_goes_to_unrecognized_as_one_list(start, site):
    ref = site.put(brief={"coverage_notes": [0] * 1_000_000})
    artifact = start(options=LARGE_REPLIES).begin("ReadArtifact", **ref).result().artifact
    assert list(artifact.unrecognized) == ["/brief/coverage_notes"]
    assert artifact.incident_pack.brief.evidence


@pytest.mark.parametrize("extra, code", [(0, None), (1, "TOO_LARGE")])
def test_the_limit_on_values_is_exact_and_passes_over_strings(server, site, extra, code):
    head = '{"pack": "repo_pack", "title": "a,[{\\",\\\\", "[,{": [ ], "a": ['  # Five values.
    path = write(site.store, "a", f"{head}{','.join('0' * (2_000_000 - 5 + extra))}]}}".encode())
    assert server.call("InspectArtifact", json_path=path).get("error", {}).get("code") == code


def test_too_many_values_are_refused_before_they_take_memory(capped, site):
    content = b'{"pack": "repo_pack", "a": [%s{}]}' % (b"{}," * 4_000_000)
    assert capped.outcome("ReadArtifact", json_path=write(site.store, "a", content)) == TOO_LARGE


def test_a_diffs_two_packs_share_the_limit_on_values(server, site):
    before, after = (site.put(slug, steps=[], notes=[0] * 1_100_000) for slug in "ab")
    assert server.outcome("DiffArtifacts", before=before, after=after) == TOO_LARGE
    assert server.outcome("DiffArtifacts", before=before, after=site.put("small")) == "OK"


def wire(method, **fields):
    return request(method, **fields).SerializeToString()


def at_once(server, method, requests):
    """The calls' status codes, and how far the server's peak memory rose. Replies are not decoded."""
    send = server.channel.unary_unary(f"/{SERVICE}/{method}", response_deserializer=len)
    at_rest, began, slowest = server.memory(), time.monotonic(), 0
    calls = [send.future(wire, timeout=600) for wire in requests]
    while not all(call.done() for call in calls):
        asked = time.monotonic()
        assert server.health(timeout=30) == "SERVING"
        slowest = max(slowest, time.monotonic() - asked)
        time.sleep(0.05)
    codes, grown = Counter(call.code().name for call in calls), server.memory() - at_rest
    print(
        f"\n{method}: {dict(codes)} in {time.monotonic() - began:.1f} s,",
        f"+{grown:.0f} MiB, health {slowest:.2f} s",
    )
    return codes, grown


@pytest.mark.parametrize("method", ["ReadArtifact", "InspectArtifact", "ExportToPath"])
def test_sixteen_large_calls_at_once_take_the_memory_of_a_few(start, site, method):
    size = (31 if SOAK else 6) * MIB
    # Short entries take long to convert, so that calls with no budget would overlap.
    notes = [
        {"id": f"e{n}", "ref": "é" * 5, "excerpt": "x" * (300 if SOAK else 20)}
        for n in range(size // (365 if SOAK else 85))
    ]
    server, content = start(options=LARGE_REPLIES), json.dumps(pack(brief={"evidence": notes})).encode()
    paths = [write(site.store / "incident", str(n), content, markdown=content) for n in range(16)]
    requests = [
        {"pack": "PACK_INCIDENT", "slug": path.stem, **site.to(f"{path.stem}.md")}
        if method == "ExportToPath"
        else {"json_path": path}
        for path in paths
    ]
    codes, grown = at_once(server, method, [wire(method, **fields) for fields in requests])
    assert codes == {"OK": 16}
    assert grown < 60 + (25 if method == "InspectArtifact" else 36) * size / MIB


def test_dense_diffs_wait_for_memory(start, site):
    count = 450_000 if SOAK else 60_000
    before, after = (
        site.put(slug, brief={"evidence": [{slug: str(n)} for n in range(count)]}) for slug in "ab"
    )
    codes, grown = at_once(
        start(options=LARGE_REPLIES), "DiffArtifacts", [wire("DiffArtifacts", before=before, after=after)] * 8
    )
    assert codes == {"OK": 8}
    assert grown < 150 + count / 450


def test_yaml_is_charged_for_what_its_aliases_stand_for(start):
    members = ", ".join(f"k{n}: *a" for n in range(400))
    text = f"kind: form\nname: f\na: &a [{'x, ' * 400}]\nb: {{{members}}}\nversion: v"
    server = start()
    calls = [server.begin("InspectArtifact", artifact_yaml=f"{text}{n}") for n in range(4)]
    # On the event loop, where a text of this size would be, they would all be answered before this is.
    time.sleep(0.05)
    assert server.health() == "SERVING"
    assert not any(call.done() for call in calls)
    assert all(call.result().name == "f" for call in calls)


def test_any_mix_of_large_calls_stays_within_the_budget(start, site):
    count, size = (450_000, 31 * MIB) if SOAK else (45_000, 3 * MIB)
    dense = [site.put(slug, brief={"evidence": [{slug: str(n)} for n in range(count)]}) for slug in "ab"]
    large = [
        site.put(f"p{n}", markdown=b"x" * size, brief={"coverage_notes": [f"{n} " * (size // 2)]})
        for n in range(4)
    ]
    inline = json.dumps({"kind": "form", "name": "f", "notes": [[]] * (size // 20)})
    requests = [
        *(("ReadArtifact", ref | {"include_markdown": True, "include_raw_json": True}) for ref in large),
        *(("ExportToPath", ref | site.to(overwrite=True)) for ref in large),
        ("DiffArtifacts", {"before": dense[0], "after": dense[1]}),
        ("InspectArtifact", {"artifact_json": inline}),
        ("ListArtifacts", {"content_query": "1"}),
        ("ListArtifacts", {}),
    ]
    server = start(options=LARGE_REPLIES)
    calls = [
        server.channel.unary_unary(f"/{SERVICE}/{method}", response_deserializer=len).future(
            wire(method, **fields)
        )
        for method, fields in requests * 4
    ]
    assert {call.code().name for call in calls} == {"OK"}
    print(f"\nA mix of {len(calls)} large calls: peak {server.memory():.0f} MiB")
    assert server.memory() < (1536 if SOAK else 400)


def test_large_requests_wait_before_they_are_read(start):
    text = json.dumps({"kind": "form", "name": "f", "$schema": "x" * 7_800_000})
    count = 300 if SOAK else 100
    codes, grown = at_once(start(), "InspectArtifact", [wire("InspectArtifact", artifact_json=text)] * count)
    assert codes == {"OK": count}
    assert grown < 500


def test_large_fetches_past_the_budget_are_overloaded(start, origin):
    body = json.dumps({"kind": "form", "name": "f", "$schema": "x" * 30 * MIB}).encode()

    def held_open(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        handler.wfile.write(body)
        time.sleep(2)

    origin.routes["/large"] = held_open
    server = start("--allow-origin", origin.url)
    codes, grown = at_once(
        server, "InspectArtifact", [wire("InspectArtifact", url=f"{origin.url}/large")] * 64
    )
    assert codes.keys() == {"OK", "UNAVAILABLE"}
    assert grown < 700


def test_listing_a_large_store_page_by_page(start, site):
    count, content = 100_000 if SOAK else 3000, json.dumps(pack()).encode()
    (site.store / "incident").mkdir()
    for n in range(count):
        (site.store / f"incident/2026-11-03-0915-worker-restarts-{n:06}.json").write_bytes(content)
    server, seen, token, began = start(), [], "", time.monotonic()
    while token or not seen:
        page = server.begin("ListArtifacts", page_size=500, page_token=token).result()
        seen += [int(artifact.slug[-6:]) for artifact in page.artifacts]
        token = page.next_page_token
    print(f"\nListed {count} packs in {time.monotonic() - began:.1f} s, peak {server.memory():.0f} MiB")
    assert seen == list(range(count))
    assert server.memory() < 70 + 1.3 * count / 1000
