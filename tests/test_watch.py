"""WatchArtifacts: a watcher keeps up with the store as its files change."""

import json
import random
import shutil
import subprocess
import sys
import time

import grpc
import pytest

from harness import ARTIFACTD, DENIED, INVALID, MIB, SERVICE, SOAK, Client, eventually, request
from samples import pack, write


def listed(server, **fields):
    return list(server.begin("ListArtifacts", page_size=500, **fields).result().artifacts)


def patched(setting):
    """A command that runs the server with one constant changed."""
    module = setting.rpartition(" = ")[0].rpartition(".")[0]
    code = f"import artifactd_server.cli, artifactd_server.{module}; artifactd_server.{setting}"
    return [sys.executable, "-c", f"{code}; import artifactd_server.__main__"]


def test_it_begins_with_the_listing_in_reverse(start, site):
    server = start()
    assert [reply.synced for reply in server.watch().replies] == [True]
    for n in range(300):
        site.put(f"p{n}", ("incident", "repo")[n % 2], generated_at=f"20{n % 50:02}-01-01T00:00:00Z")
    site.put("more", folder=site.extra)
    write(site.store / "repo", "broken", b"{")
    for fields in ({}, {"pack": "PACK_REPO"}, {"extra_artifact_dirs": [site.extra]}):
        replies = server.watch(**fields).replies
        assert [one for reply in replies for one in reply.added] == listed(server, **fields)[::-1]
        *earlier, last = (reply.synced for reply in replies)
        assert (set(earlier), last) == ({False}, True)
        assert sum("broken" in one for reply in replies for one in reply.envelope.warnings) == 1
    assert server.watch(extra_artifact_dirs=[site.secret]).ending == DENIED
    assert server.watch(pack=9).ending == INVALID


def test_no_pack_is_too_large_for_a_default_client(start, site):
    site.put("a", title="x" * 3 * MIB)
    site.put("b", title="x" * 3 * MIB)
    site.put("c", title="x" * 5 * MIB)
    watch = start().watch()
    assert watch.slugs("added") == ["c", "b", "a"]
    assert "c.json" in watch.replies[0].envelope.warnings[0]


def test_each_kind_of_change_is_reported_once(start, site):
    watch, path = start().watch(), site.store / "incident/a.json"

    def has_seen(*changes):
        site.put(marker := str(len(watch.replies)), "repo")
        eventually(lambda: marker in watch.slugs("added"))
        own = [
            [slug for slug in watch.slugs(name) if not slug.isdigit()]
            for name in ("added", "changed", "removed")
        ]
        return own == [list(slugs) for slugs in changes]

    site.put("a")
    assert has_seen("a", "", "")
    site.put("a", title="Edited in place")
    eventually(lambda: watch.slugs("changed"))
    content = path.read_bytes()
    for same_or_half in (content[:50], b"", content):
        path.write_bytes(same_or_half)
        time.sleep(0.8)
    path.rename(path := path.with_name("b.json"))
    assert has_seen("ab", "a", "a")
    path.write_text("{}")
    eventually(lambda: "b" in watch.slugs("removed"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_an_edit_in_place_needs_no_scan(start, site):
    site.put()
    watch = start(command=patched("store.feed.SCAN_SECONDS = 1000")).watch()
    time.sleep(2.2)  # Until then, the folder is too new to be trusted.
    site.put(title="Edited in place")
    eventually(lambda: watch.slugs("changed"))


def test_a_half_written_pack_is_unchanged_to_an_old_watcher_and_new_to_a_new_one(start, site):
    server, path = start(), site.store / "incident/probe.json"
    site.put()
    old, content = server.watch(), path.read_bytes()
    path.write_bytes(content[:50])
    new = server.watch()
    assert not new.mirror
    path.write_bytes(content)
    site.put("last")
    eventually(lambda: len(old.mirror) == len(new.mirror) == 2)
    assert (old.slugs("added"), old.slugs("changed"), old.slugs("removed")) == (["probe", "last"], [], [])


@pytest.mark.parametrize("seed", range(20 if SOAK else 2))
def test_a_mirror_always_comes_to_equal_a_listing(start, site, seed):
    chance, link = random.Random(seed), site.top / "current"
    link.symlink_to(site.store)
    # Another server lists, so that the watch gets no help from a listing's scan.
    watched, other = (start("--artifact-root", link, bare=True) for _ in range(2))
    watch = watched.watch()

    def anywhere():
        (folder := link / chance.choice(["incident", "repo"])).mkdir(exist_ok=True)
        return folder / f"{chance.randrange(6)}.json"

    def swap_root():
        old, new = link.resolve(), site.top / f"tree{chance.random()}"
        shutil.copytree(old, new)
        (site.top / "next").symlink_to(new)
        (site.top / "next").rename(link)
        shutil.rmtree(old)

    site.put("steady", "change")
    for _ in range(6):
        for _ in range(chance.randrange(1, 25)):
            path, content = anywhere(), json.dumps(pack(title=str(chance.randrange(4)))).encode()
            match chance.choice(["write", "write", "replace", "half", "rename", "delete", "other", "swap"]):
                case "write":
                    path.write_bytes(content)
                case "replace":
                    (link / "next").write_bytes(content)
                    (link / "next").rename(path)
                case "half":
                    path.write_bytes(content[:99])
                case "rename" if path.exists():
                    path.rename(anywhere())
                case "delete":
                    path.unlink(missing_ok=True)
                case "other":
                    path.write_text("[]")
                case "swap":
                    swap_root()
            time.sleep(chance.choice([0, 0, 0.01, 0.06]))
        for path in link.glob("*/*.json"):
            if path.stat().st_size == 99:
                path.write_bytes(content)
        truth = {one.json_path: one for one in listed(other)}
        eventually(lambda truth=truth: watch.mirror == truth)
    assert not watch.ending
    assert "steady" not in watch.slugs("removed")


def test_a_slow_reader_gets_the_net_difference_and_holds_up_nobody(start, site):
    server = start()
    slow = Client(server.address, options=[("grpc.http2.bdp_probe", 0)])
    for n in range(8):
        site.put(f"ballast{n}", title="x" * MIB)
    stream, quick = slow.stub.WatchArtifacts(request("WatchArtifacts"), timeout=60), server.watch()
    stream.initial_metadata()
    for n in range(5):
        site.put(f"p{n}")
        (site.store / f"incident/p{n - 1}.json").unlink(missing_ok=True)
        eventually(lambda n=n: f"p{n}" in quick.slugs("added") and len(quick.mirror) == 9)
    while not next(stream).synced:
        pass
    net = next(stream)
    assert [one.slug for one in net.added] == ["p4"]
    assert not net.removed


def test_a_reader_that_never_reads_does_not_hold_up_a_shutdown(start, site):
    for n in range(8):
        site.put(f"ballast{n}", title="x" * MIB)
    server = start("--shutdown-grace", 600)
    stream = Client(server.address, options=[("grpc.http2.bdp_probe", 0)]).stub.WatchArtifacts(
        request("WatchArtifacts")
    )
    reading = server.watch()
    server.process.terminate()
    assert server.process.wait(10) == 0
    assert reading.ending == "UNAVAILABLE/SHUTTING_DOWN"
    assert {line["level"] for line in map(json.loads, server.output().splitlines())} == {"info"}, (
        server.output()
    )
    stream.cancel()


@pytest.mark.parametrize("is_named", [True, False], ids=["a named root", "the default root"])
def test_a_lost_root_is_not_a_removal(start, site, is_named):
    store = site.top / ".ollama-intern/artifacts"
    site.put(folder=store / "incident")
    watch = start(*["--artifact-root", store] * is_named, bare=True, env={"HOME": str(site.top)}).watch()
    store.rename(site.top / "away")
    assert eventually(lambda: watch.ending) == "UNAVAILABLE/STORAGE_FAILED"
    assert len(watch.mirror) == 1


def test_only_a_revoked_token_ends_its_watch(start, tmp_path):
    (tokens := tmp_path / "tokens").write_text("a read one\nb read two")
    server, watches = start("--token-file", tokens), []
    for token in ("one", "two"):
        server.metadata = [("authorization", f"Bearer {token}")]
        watches.append(server.watch())
    tokens.write_text("b read two")
    assert eventually(lambda: watches[0].ending) == "UNAUTHENTICATED/TOKEN_INVALID"
    assert not watches[1].ending


def test_a_token_that_is_revoked_before_the_request_arrives_gets_nothing(start, tmp_path):
    (tokens := tmp_path / "tokens").write_text("a read one")
    server = start("--token-file", tokens)

    def late_request():
        time.sleep(0.2)
        tokens.write_text("# nobody")
        eventually(lambda: server.events("reloaded"))
        time.sleep(0.5)
        yield b""

    send = server.channel.stream_stream(f"/{SERVICE}/WatchArtifacts")
    with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
        next(send(late_request(), metadata=[("authorization", "Bearer one")], timeout=20))


def test_a_link_to_a_deleted_pack_does_not_surface(start, site):
    site.put()
    (site.extra / "probe.json").symlink_to(path := site.store / "incident/probe.json")
    watch = start().watch(extra_artifact_dirs=[site.extra])
    time.sleep(0.1)
    path.unlink()
    eventually(lambda: not watch.mirror)
    assert watch.slugs("added") == ["probe"]


def test_it_is_kept_alive_until_its_connection_ages_out(start):
    watch = start(
        "--max-connection-age", 2, command=patched("operations.watch.KEEP_ALIVE_SECONDS = 0.3")
    ).watch()
    assert eventually(lambda: watch.ending) == "UNAVAILABLE/SHUTTING_DOWN"
    assert len(watch.replies) > 3
    assert all(reply.envelope.run_id for reply in watch.replies)


def test_watches_have_a_limit_and_a_gauge_of_their_own(start):
    server = start("--metrics-listen", "127.0.0.1:0", command=patched("limits.WATCHES = 3"))
    watches = [server.watch() for _ in range(4)]
    assert [watch.ending for watch in watches] == [None, None, None, "UNAVAILABLE/OVERLOADED"]
    assert server.outcome("ListArtifacts") == "OK"
    assert "artifactd_open_watches 3.0" in server.http("/metrics")[1]
    watches[0].call.cancel()
    eventually(lambda: "artifactd_open_watches 2.0" in server.http("/metrics")[1])


def test_the_cli_reconnects_and_repeats_nothing(start, site):
    server = start()
    site.put("old")
    command = [*ARTIFACTD, "watch", "--json", "--server", server.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:

        def printed():
            line = json.loads(process.stdout.readline())
            return line["event"], line["slug"]

        try:
            assert "Watching" in process.stderr.readline()
            site.put("a", title="a")
            assert printed() == ("added", "a")
            server.stop()
            (site.store / "incident/a.json").rename(site.store / "incident/moved.json")
            site.put("b", title="b")
            start("--listen", server.address)
            assert printed() == ("added", "b")
            site.put("old", title="Edited")
            assert printed() == ("changed", "old")
        finally:
            process.kill()
