"""ExportToPath: what it writes, and what it refuses to replace."""

import os
import re

import pytest

from harness import DENIED, EXISTS, INVALID

NOT_A_FILE = "FAILED_PRECONDITION/TARGET_NOT_A_FILE"


def test_an_export_is_the_header_and_the_markdown_byte_for_byte(server, site):
    markdown = b"# Brief\r\n\x00\x1b\xff"
    reply = server.call(
        "ExportToPath", **site.put(markdown=b"\xef\xbb\xbf" + markdown), **site.to("new/deep/a.md")
    )
    target = site.out / "new/deep/a.md"
    header, body = target.read_bytes().split(b"-->\n")
    stamp = re.search(r"exported_at:  (.*)", header.decode())[1]
    assert body == markdown
    assert header.decode().splitlines() == [
        "<!--",
        "Exported from ollama-intern artifact",
        "  pack:         incident_pack",
        "  slug:         probe",
        "  title:        Thumbnail workers restart in a loop",
        "  generated_at: 2026-11-03T09:15:40.027Z",
        f"  source_json:  {site.store}/incident/probe.json",
        f"  exported_at:  {stamp}",
    ]
    assert reply["exported_at"] == stamp.replace(".000Z", "Z")
    assert "overwrote" not in reply
    assert (reply["target_path"], reply["bytes_written"]) == (str(target), target.stat().st_size)
    assert reply["provenance"]["created_at"] == "2026-11-03T09:15:40.027Z"
    os.umask(umask := os.umask(0))
    assert target.stat().st_mode & 0o777 == 0o666 & ~umask
    assert os.listdir(target.parent) == ["a.md"]


def test_an_odd_time_and_a_newer_schema_are_not_passed_over(server, site):
    reply = server.call("ExportToPath", **site.put(generated_at="3 Nov -->", schema_version=2), **site.to())
    assert "  generated_at: 3 Nov --&gt;\n" in (site.out / "a.md").read_text()
    assert reply["envelope"]["warnings"]


def test_a_refusal_tells_a_retry_from_an_edit(server, site):
    export, target = {**site.put(), **site.to()}, site.out / "a.md"
    server.call("ExportToPath", **export)
    assert (server.outcome("ExportToPath", **export), server.info["same_content"]) == (EXISTS, "true")
    written = target.read_bytes()
    for old, new in ((b"# Brief", b"# Grief"), (b"loop", b"LOOP"), (b"Z\n-->", b"!\n-->"), (b"\n", b"\r\n")):
        target.write_bytes(edited := written.replace(old, new))
        assert (server.outcome("ExportToPath", **export), server.info["same_content"]) == (EXISTS, "false")
        assert target.read_bytes() == edited


def test_overwrite_replaces_the_file_and_keeps_its_permissions(server, site):
    export, target = {**site.put(), **site.to("..notes.md", overwrite=True)}, site.out / "..notes.md"
    assert "overwrote" not in server.call("ExportToPath", **export)
    target.write_text("edits")
    target.chmod(0o604)
    with target.open() as reader:
        assert server.call("ExportToPath", **export)["overwrote"]
        assert reader.read() == "edits"
    assert target.read_text().endswith("# Brief\n")
    assert target.stat().st_mode & 0o777 == 0o604


def test_racing_exports_through_two_servers_have_one_winner(server, start, site):
    servers, export = (server, start()), {**site.put(), **site.to("new/a.md")}
    calls = [servers[n % 2].begin("ExportToPath", **export) for n in range(40)]
    assert sorted(call.code().name for call in calls) == ["ALREADY_EXISTS"] * 39 + ["OK"]
    assert os.listdir(site.out / "new") == ["a.md"]


@pytest.mark.parametrize("overwrite", [False, True])
def test_only_a_regular_file_is_a_target(server, site, overwrite):
    (site.out / "file.md").write_text("mine")
    (site.out / "link.md").symlink_to("file.md")
    (site.out / "folder.md").mkdir()
    os.mkfifo(site.out / "pipe.md")
    for name in ("link.md", "folder.md", "pipe.md", "file.md/a.md"):
        assert (
            server.outcome("ExportToPath", **site.put(), **site.to(name, overwrite=overwrite)) == NOT_A_FILE
        )
    assert (site.out / "file.md").read_text() == "mine"


def test_a_refusal_makes_no_folder(server, site):
    ref = site.put()
    for target in (
        site.to("x/a.txt"),
        site.to("x/../a.md"),
        site.to(allowed_roots=[]),
        site.to(allowed_roots=["."]),
    ):
        assert server.outcome("ExportToPath", **ref, **target) == INVALID
    assert (
        server.outcome("ExportToPath", **ref, **site.to("xy/a.md", allowed_roots=[site.out / "x"])) == DENIED
    )
    (site.store / "incident/probe.md").unlink()
    assert server.outcome("ExportToPath", **ref, **site.to("x/a.md")) == "NOT_FOUND/MARKDOWN_NOT_FOUND"
    assert not os.listdir(site.out)


def test_permission_comes_before_the_packs_existence(server, site):
    target = {"target_path": site.secret / "a.md", "allowed_roots": ["/"]}
    assert server.outcome("ExportToPath", pack="PACK_REPO", slug="absent", **target) == DENIED
    assert "--export-root" in server.message


def test_readable_roots_inside_an_export_root_are_never_written(start, site):
    server = start("--export-root", site.top, "--read-root", site.top / "unmounted")
    (site.out / "door").symlink_to(site.store)
    for folder in (site.store / "incident", site.extra, site.out / "door/new", site.top / "unmounted"):
        target = {"target_path": folder / "probe.md", "allowed_roots": ["/"], "overwrite": True}
        assert server.outcome("ExportToPath", **site.put(), **target) == DENIED
    assert sorted(os.listdir(site.store)) == ["incident"]


def test_a_lost_export_root_is_not_made_again(server, site):
    site.out.rmdir()
    assert server.outcome("ExportToPath", **site.put(), **site.to()) == "UNAVAILABLE/STORAGE_FAILED"
    assert not site.out.exists()


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_markdown_arrives_as_utf_8(server, site, encoding):
    server.call("ExportToPath", **site.put(markdown="\ufeff# Café 🚨\r\n".encode(encoding)), **site.to())
    assert (site.out / "a.md").read_bytes().endswith("-->\n# Café 🚨\r\n".encode())


def test_nothing_is_written_into_git(server, site):
    (site.out / ".git").mkdir()
    (site.out / "door").symlink_to(".git")
    for name in (".git/a.md", "new/.GIT/refs/a.md", "door/a.md"):
        assert server.outcome("ExportToPath", **site.put(), **site.to(name)) == DENIED
    assert server.outcome("ExportToPath", **site.put(), **site.to(".github/.git.md")) == "OK"
