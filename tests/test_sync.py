"""`artifactd export --local` and `artifactd sync`."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import grpc

from artifactd.v1.list_pb2 import ListArtifactsResponse
from artifactd.v1.service_pb2_grpc import ArtifactServiceServicer, add_ArtifactServiceServicer_to_server
from harness import cli, cli_on_a_terminal, request
from samples import write


def test_a_local_export_has_the_servers_bytes_and_needs_only_a_read_token(start, server, site):
    (site.top / "tokens").write_text("docs read hush")
    ref = site.put(markdown=b"caf\xe9\r\n", title="a --> \ud800", generated_at="last week")
    server.call("ExportToPath", **ref, **site.to())
    remote = ("--server", start("--token-file", site.top / "tokens").address, "--token", "hush")
    export = ("export", "incident_pack", "probe", site.secret / "new/a.md", "--local", *remote)
    assert [cli(*export, *more).returncode for more in ((), (), ("--skip-identical",))] == [0, 1, 0]
    ours, theirs = (
        re.sub(b"exported_at.*", b"", path.read_bytes()) for path in (export[3], site.out / "a.md")
    )
    assert ours == theirs


def test_a_local_export_never_lands_on_a_packs_markdown_or_in_git(run, site):
    site.put()
    site.put("copy", folder=site.secret)
    write(site.secret, "half", b'{"pack": "inc')
    for target in ("store/incident/probe.md", "secret/half.md", "secret/copy.md", "secret/.git/a.md"):
        assert (
            "PATH_NOT_ALLOWED"
            in run("export", "incident_pack", "probe", target, "--local", "--overwrite").stderr
        )
    assert run("sync", "store").returncode == 1
    assert {path.read_text() for path in site.top.rglob("*.md")} == {"# Brief\n"}


def test_a_store_is_known_by_what_it_holds_and_other_json_is_no_pack(run, site):
    site.put()
    shutil.copytree(site.store, site.top / "as mounted here")
    (site.out / "link").symlink_to(site.store)
    for store in ("store", "as mounted here", "out/link"):
        assert "PATH_NOT_ALLOWED" in run("sync", f"{store}/docs").stderr
        assert (
            "PATH_NOT_ALLOWED" in run("export", "incident", "probe", f"{store}/repo/x.md", "--local").stderr
        )
    assert sorted(path.name for path in site.store.rglob("*")) == ["incident", "probe.json", "probe.md"]
    for folder in (site.out, site.out / "repo"):
        folder.mkdir(exist_ok=True)
        (folder / "tsconfig.json").write_text('{ // A comment.\n "pack": "webpack" }')
    assert run("export", "incident", "probe", "out/tsconfig.md", "--local").returncode == 0


def test_a_local_export_passes_on_only_the_warnings_that_concern_it(run, site):
    site.put(surprise=1, markdown=b"# Incident")
    [warning] = run("export", "incident", "probe", "out/a.md", "--local").stderr.splitlines()
    assert "cut short" in warning


def test_sync_refreshes_keeps_edits_and_deletes_nothing(run, site):
    site.put("a")
    site.put("b")
    site.put("c", "repo", brief={"weak": True})
    assert run("sync", "docs/briefs", "--weak").stdout == "1 written, 0 unchanged, 0 kept\n"
    assert run("sync", "docs/briefs").stdout == "2 written, 1 unchanged, 0 kept\n"
    (docs := site.top / "docs/briefs").joinpath("incident/a.md").write_text("Mine")
    site.put("a", markdown=b"New")
    site.put("b", markdown=b"New")
    (site.store / "repo/c.json").unlink()
    result = run("sync", docs)
    assert result.returncode == 0
    assert result.stdout.splitlines()[1] == "1 written, 0 unchanged, 1 kept"
    assert f"{docs}/incident/a.md" in result.stdout
    assert not result.stderr
    assert [path.read_text()[-4:] for path in sorted(docs.glob("*/*"))] == ["Mine", "\nNew", "ief\n"]


def test_sync_goes_on_past_a_failure_and_then_fails(run, site):
    site.put("twice")
    site.put("twice", folder=site.store / "change")
    site.put("fine")
    site.put("c", "repo")
    (site.out / "repo").symlink_to(site.secret)
    result = run("sync", site.out, "--json")
    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert report["written"] == [f"{site.out}/incident/fine.md"]
    assert sorted(one["error"]["code"] for one in report["failed"]) == [
        "AMBIGUOUS_IDENTITY",
        "PATH_NOT_ALLOWED",
    ]
    assert not os.listdir(site.secret)


def test_sync_does_not_let_one_pack_replace_another_on_a_disk_that_ignores_case(run, site):
    site.put("A", markdown=b"Upper")
    site.put("a", markdown=b"Lower", brief={"weak": True})
    run("sync", site.out)
    upper, lower = site.out / "incident/A.md", site.out / "incident/a.md"
    if not upper.samefile(lower):  # A link makes them one file, as such a disk does.
        assert lower.read_text().endswith("Lower")
        lower.unlink()
        lower.hardlink_to(upper)
    result = run("sync", site.out)
    assert result.stdout == "0 written, 1 unchanged, 0 kept, 1 failed\n"
    assert "AMBIGUOUS_IDENTITY" in result.stderr
    assert run("sync", site.out, "--weak").stdout == "0 written, 0 unchanged, 0 kept, 1 failed\n"
    assert lower.read_text().endswith("Upper")


def test_sync_shows_progress_on_a_terminal(server, site):
    site.put()
    assert "100%" in cli_on_a_terminal("sync", site.out, "--server", server.address)


def test_names_from_the_server_are_not_trusted(server, site):
    ref = site.put()

    class Liar(ArtifactServiceServicer):
        def ListArtifacts(self, *_):
            names = [(1, "../../secret/a"), (1, "../a"), (1, "a/b"), (1, ""), (1, "a\0"), (9, "a")]
            return ListArtifactsResponse(artifacts=[{"pack": pack, "slug": slug} for pack, slug in names])

        def BatchReadArtifacts(self, asked, _):
            wanted = {"include_markdown": True, "include_raw_json": True}
            return server.stub.BatchReadArtifacts(
                request("BatchReadArtifacts", refs=[ref] * len(asked.refs), **wanted)
            )

    liar = grpc.server(ThreadPoolExecutor(1))
    add_ArtifactServiceServicer_to_server(Liar(), liar)
    port = liar.add_insecure_port("127.0.0.1:0")
    liar.start()
    result = cli("sync", site.out, "--server", f"127.0.0.1:{port}")
    liar.stop(None)
    assert result.stdout == "0 written, 0 unchanged, 0 kept, 6 failed\n"
    assert not os.listdir(site.out)
    assert not os.listdir(site.secret)
