"""`artifactd export --local`."""

import re
import shutil

from harness import cli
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
