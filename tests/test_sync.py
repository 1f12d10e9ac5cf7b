"""`artifactd sync`."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
import yaml

from artifactd.v1.list_pb2 import ListArtifactsResponse
from artifactd.v1.service_pb2_grpc import ArtifactServiceServicer, add_ArtifactServiceServicer_to_server
from harness import ARTIFACTD, REPO, cli, cli_on_a_terminal, eventually, request
from samples import STORE


@pytest.fixture
def sync(run, site):
    """Sync into `site.out`, and return each outcome's slugs."""

    def sync(*flags):
        report = json.loads(run("sync", site.out, "--json", *flags).stdout)
        return {
            outcome: sorted(one["slug"] if outcome == "failed" else Path(one).stem for one in found)
            for outcome, found in report.items()
            if found
        }

    return sync


def edit(path, old="\n## ", new="\nMy note.\n\n## "):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_verbatim_copies_are_refreshed_and_edits_are_kept(run, site):
    site.put("a")
    site.put("b")
    site.put("c", "repo", brief={"weak": True})
    assert run("sync", "docs/briefs", "--verbatim", "--weak").stdout == "1 written, 0 unchanged, 0 kept\n"
    assert run("sync", "docs/briefs", "--verbatim").stdout == "2 written, 1 unchanged, 0 kept\n"
    (docs := site.top / "docs/briefs").joinpath("incident/a.md").write_text("Mine")
    site.put("a", markdown=b"New")
    site.put("b", markdown=b"New")
    result = run("sync", docs, "--verbatim")
    assert (result.returncode, result.stderr) == (0, "")
    assert (
        result.stdout
        == f"Kept, because it was edited: {docs}/incident/a.md\n1 written, 1 unchanged, 1 kept\n"
    )
    assert [path.read_text()[-4:] for path in sorted(docs.glob("*/*"))] == ["Mine", "\nNew", "ief\n"]


def test_a_page_has_front_matter_and_needs_no_markdown(sync, server, site):
    ref = site.put(title='<b>"Slow"</b> &lt; C:\\')
    site.put("undated", generated_at="last week")
    (site.store / "incident/probe.md").unlink()
    assert sync() == {"written": ["probe", "undated"]}
    _, block, page = (site.out / "incident/probe.md").read_text().split("---\n", 2)
    keys, read = yaml.safe_load(block), server.call("ReadArtifact", **ref, include_page=True)
    assert keys["title"] == "\u2039b\u203a\u201dSlow\u201d\u2039/b\u203a &\u2060lt; C:\\\u2060"
    assert keys["date"].isoformat().startswith("2026-11-03T09:15")
    assert keys["artifact"]["json_sha256"] == read["metadata"]["json_sha256"]
    assert page == "\n" + read["page"]
    assert "\ndate:" not in (site.out / "incident/undated.md").read_text()


@pytest.mark.parametrize("header", ["comment", "front-matter"])
def test_a_folder_from_0_2_0_is_refreshed_and_keeps_its_edits(sync, site, header):
    shutil.copytree(STORE / "incident", site.store / "incident")
    shutil.copytree(REPO / f"tests/released/sync-0.2.0-{header}", site.out, dirs_exist_ok=True)
    edited, untouched = sorted(site.out.glob("incident/*"))
    edit(edited)
    mine = edited.read_text()
    style = ["--front-matter"] if header == "front-matter" else []
    assert sync("--verbatim", *style) == {"unchanged": [untouched.stem], "kept": [edited.stem]}
    assert sync() == {"written": [untouched.stem], "kept": [edited.stem]}
    assert "page_format" in untouched.read_text()
    site.put(edited.stem, generated_at="2027-01-01T00:00:00Z")
    assert sync()["outdated"] == [edited.stem]
    assert edited.read_text() == mine
    site.put(untouched.stem)
    assert sync("--verbatim")["written"] == [untouched.stem]


def test_an_export_with_no_digest_becomes_a_page_only_if_it_is_unedited(sync, server, site):
    for slug in "ab":
        server.call("ExportToPath", **site.put(slug), **site.to(f"incident/{slug}.md"))
    edit(site.out / "incident/b.md", "Brief", "Mine")
    assert sync() == {"written": ["a"], "kept": ["b"]}
    site.put("b", title="Another")
    assert sync()["outdated"] == ["b"]
    (site.store / "incident/b.json").unlink()
    assert sync("--delete")["stale"] == ["b"]


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("\n", "\r\n", "unchanged"),
        ('"probe"', "'probe'", "unchanged"),
        ("\n  pack:", "\n    pack:", "unchanged"),
        ("\nartifact:", "\ntags: [db]\nartifact:", "kept"),
        ("\n---\n", "\n# Ask Ops.\n---\n", "kept"),
        ("\n  slug:", "\n  # Ask Ops.\n  slug:", "kept"),
        ('title: "', 'title: "Solved: ', "kept"),
        ("\n- ", "\n  - ", "kept"),
    ],
)
def test_what_counts_as_an_edit(sync, site, old, new, outcome):
    site.put()
    sync()
    edit(site.out / "incident/probe.md", old, new)
    assert sync() == {outcome: ["probe"]}
    site.put(title="Newer")
    assert list(sync()) == (["kept", "outdated"] if outcome == "kept" else ["written"])


def test_a_new_page_format_refreshes_unedited_pages(sync, site):
    site.put()
    older = "import artifactd_server.formats.pages.page as page; page.PAGE_FORMAT = 0\n"
    older += "import artifactd_server.__main__"
    subprocess.run([sys.executable, "-c", older, "sync", site.out, "--artifact-root", site.store], check=True)
    assert sync() == {"written": ["probe"]}


def test_only_an_unedited_page_of_a_pack_that_is_gone_is_deleted(sync, run, site):
    for slug in ("gone", "edited", "broken", "filtered", "renamed"):
        site.put(slug)
    site.put("other-kind", "repo")
    sync()
    edit(site.out / "incident/edited.md")
    (site.out / "incident/renamed.md").rename(site.out / "incident/my-copy.md")
    (site.out / "incident/mine.md").write_text("Mine")
    (site.out / "incident/link.md").symlink_to("gone.md")
    for name in ("incident/gone", "incident/edited", "incident/renamed", "repo/other-kind"):
        (site.store / f"{name}.json").unlink()
    (site.store / "incident/broken.json").write_text("{")
    assert sync("incident", "-q", "nothing") == {"stale": ["edited", "gone"]}
    quiet = run("sync", site.out, "incident", "--quiet")
    assert [line[:5] for line in (quiet.stdout + quiet.stderr).splitlines()] == ["Stale", "Stale"]
    assert sync("incident", "-q", "nothing", "--delete") == {"stale": ["edited"], "deleted": ["gone"]}
    left = ["broken", "edited", "filtered", "link", "mine", "my-copy", "other-kind"]
    assert sorted(path.stem for path in site.out.glob("*/*")) == left


def test_nothing_is_deleted_if_the_store_is_empty_or_cannot_be_listed(sync, run, site):
    site.put()
    sync("--index")
    shutil.rmtree(site.store / "incident")
    assert sync("--delete", "--index") == {"stale": ["probe"]}
    site.store.rmdir()
    assert "STORAGE_FAILED" in run("sync", site.out, "--delete").stderr
    assert len(list(site.out.glob("*/*"))) == 2
    site.put("tour", "repo")
    assert sync("incident", "--delete") == {"deleted": ["probe"]}


def test_a_page_whose_pack_is_only_out_of_reach_stays_and_is_in_the_index(sync, run, site):
    for slug in ("fine", "linked", "broken"):
        site.put(slug)
    site.put("away", folder=site.extra / "volume")
    flags = "--extra-dir", site.extra / "volume", "--index", "--delete"
    sync(*flags)
    (site.extra / "volume").rename(site.extra / "unmounted")
    (site.store / "incident/linked.json").unlink()
    (site.store / "incident/linked.json").symlink_to("nowhere")
    (site.store / "incident/broken.json").write_text("{")
    assert sync(*flags) == {"written": ["README"], "unchanged": ["fine"], "stale": ["away"]}
    assert f'"{site.extra}/volume" has no packs' in run("sync", site.out, *flags).stderr
    assert (site.out / "incident/README.md").read_text().count(".md)") == 3


def test_no_unreadable_pack_is_stale_even_past_the_limit_on_warnings(sync, site):
    for number in range(110):
        site.put(f"p{number}")
    sync()
    for path in sorted(site.store.glob("incident/*.json"))[1:]:
        path.write_text("{")
    assert sync("--delete") == {"unchanged": ["p0"]}


def test_a_store_that_has_moved_still_has_its_stale_pages_deleted(site):
    for slug in ("stays", "gone -->"):
        site.put(slug)
    cli("sync", site.out, "--verbatim", "--artifact-root", site.store)
    (site.store / "incident/gone -->.json").unlink()
    (site.store / "incident").rename(site.extra / "incident")
    assert (
        "1 deleted" in cli("sync", site.out, "--verbatim", "--delete", "--artifact-root", site.extra).stdout
    )


def test_a_dry_run_fails_where_a_real_one_would(sync, site):
    site.put()
    (site.out / "incident").write_text("A file")
    assert sync("--dry-run") == sync() == {"failed": ["probe"]}


def test_a_dry_run_reports_the_same_and_changes_nothing(sync, site):
    def stamps():
        return {path: path.stat().st_ctime_ns for path in site.out.rglob("*")}

    for slug in ("same", "changed", "gone"):
        site.put(slug)
    sync("--index")
    site.put("changed", title="Newer")
    site.put("new", "repo")
    (site.store / "incident/gone.json").unlink()
    before, planned = stamps(), sync("--index", "--delete", "--dry-run")
    assert stamps() == before
    assert planned == {
        "written": ["README", "README", "changed", "new"],
        "unchanged": ["same"],
        "deleted": ["gone"],
    }
    assert sync("--index", "--delete") == planned


def test_the_index_has_every_page_whose_pack_is_there_and_keeps_edits(sync, site):
    for slug, day in (("b b", 1), ("a", 2), ("gone", 3), ("no-page", 4)):
        site.put(slug, generated_at=f"2026-01-0{day}T00:00:00Z")
    sync("--before", "2026-01-03")
    (site.store / "incident/gone.json").unlink()
    index = site.out / "incident/README.md"
    assert sync("--index", "-q", "nothing") == {"written": ["README"], "stale": ["gone"]}
    assert re.findall(r"]\((.*?)\)", index.read_text()) == [
        "a.md",
        "b%20b.md",
    ]
    edit(index, "\n# ", "\n# Our ")
    assert sync("--index")["kept"] == ["README"]


def test_a_slug_that_would_break_a_site_fails_alone_unless_it_is_copied(sync, site):
    bad = sorted(["index", "README", "_draft", ".hidden", "a#b", "a<b>", "a%20b"])
    for slug in (*bad, "Cafe\u0301 界_1.2-3"):
        site.put(slug)
    assert sync() == {"written": ["Cafe\u0301 界_1.2-3"], "failed": bad}
    assert sync("--verbatim", "--index")["failed"] == ["README"]
    assert (site.out / "incident/README.md").read_text().endswith("# Brief\n")


def test_with_nothing_changed_no_pack_is_read_but_a_second_copy_is_noticed(start, site):
    server = start()
    site.put("a")
    site.put("b")
    cli("sync", site.out, "--index", "--artifact-root", site.store)
    edit(site.out / "incident/b.md")
    for flags in ((), ("--limit", 1), ("--index", "--delete")):
        assert cli("sync", site.out, "--server", server.address, *flags).returncode == 0
    assert "ReadArtifact" not in server.output()
    site.put("a", folder=site.store / "repo")
    assert "AMBIGUOUS_IDENTITY" in cli("sync", site.out, "--server", server.address).stderr


def test_two_at_once_report_no_edit(server, site):
    for size in (1, 20, 40):
        for number in range(150):
            site.put(f"p{number}", title="t" * size)
        command = [*ARTIFACTD, "sync", site.out, "--json", "--server", server.address]
        for process in [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]:
            assert json.loads(process.communicate()[0])["kept"] == []


def test_it_gives_up_on_a_server_that_stops_answering(start, site):
    for number in range(1600):
        site.put(f"p{number}")
    server = start()
    server.call("ListArtifacts")
    command = [*ARTIFACTD, "sync", site.out, "--index", "--server", server.address, "--timeout", "3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        eventually(lambda: any(site.out.glob("*/*.md")))
        server.process.send_signal(signal.SIGSTOP)
        printed = process.communicate()[0]
    server.process.send_signal(signal.SIGCONT)
    assert printed.count("DEADLINE_EXCEEDED") == 1
    assert printed.endswith("1 failed, stopped early\n")
    assert not (site.out / "incident/README.md").exists()


def test_the_nightly_job_in_the_docs(server, site):
    def shell(script, folder):
        env = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "ARTIFACTD_SERVER": server.address,
            **{f"GIT_{who}_{what}": "docs" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
        }
        return subprocess.run(script, shell=True, cwd=folder, env=env, capture_output=True, text=True)

    job = re.search(r"```sh\n(#!/bin/sh.*?)```", (REPO / "docs/exporting.md").read_text(), re.S)[1]
    shell("git init --bare origin && git clone origin handbook", site.out)
    shell("git commit --allow-empty -m Begin && git push", handbook := site.out / "handbook")
    site.put("a")
    assert [shell(job, handbook).returncode for _ in range(2)] == [0, 0]
    (site.store / "incident/a.json").unlink()
    site.put("b")
    site.put("index")
    assert shell(job, handbook).returncode == 1
    assert shell("git rev-list --count HEAD", site.out / "origin").stdout == "3\n"
    published = shell("git ls-tree -r --name-only HEAD", site.out / "origin").stdout.split()
    assert published == ["docs/briefs/incident/README.md", "docs/briefs/incident/b.md"]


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
    site.put("A", title="Upper")
    site.put("a", title="Lower", brief={"weak": True})
    run("sync", site.out)
    upper, lower = site.out / "incident/A.md", site.out / "incident/a.md"
    if not upper.samefile(lower):  # A link makes them one file, as such a disk does.
        assert "Lower" in lower.read_text()
        lower.unlink()
        lower.hardlink_to(upper)
    result = run("sync", site.out)
    assert result.stdout == "0 written, 1 unchanged, 0 kept, 1 failed\n"
    assert "AMBIGUOUS_IDENTITY" in result.stderr
    assert run("sync", site.out, "--weak").stdout == "0 written, 0 unchanged, 0 kept, 1 failed\n"
    assert "Upper" in lower.read_text()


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
    result = cli("sync", site.out, "--verbatim", "--server", f"127.0.0.1:{port}")
    liar.stop(None)
    assert result.stdout == "0 written, 0 unchanged, 0 kept, 6 failed\n"
    assert not os.listdir(site.out)
    assert not os.listdir(site.secret)
