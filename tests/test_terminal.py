"""The command line as someone on call uses it."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import grpc
import pytest
from click import unstyle
from wcwidth import wcswidth

from artifactd.v1.inspect_pb2 import InspectArtifactResponse
from artifactd.v1.list_pb2 import ListArtifactsResponse
from artifactd.v1.read_pb2 import ReadArtifactResponse
from artifactd.v1.service_pb2_grpc import ArtifactServiceServicer, add_ArtifactServiceServicer_to_server
from harness import ARTIFACTD, cli, cli_on_a_terminal

LONG = "2027-01-02-1327-connections-leak-slowly-over-the-night"


@pytest.fixture
def screen(server):
    return lambda *arguments, **options: cli_on_a_terminal(*arguments, "--server", server.address, **options)


@pytest.mark.parametrize("columns", [60, 130])
def test_output_fits_the_terminal_and_rows_stay_whole_in_a_pipe(screen, run, site, columns):
    site.put(
        LONG, title=(title := "接続がゆっくり漏れる" * 12), brief={"coverage_notes": ["a zebra note " * 30]}
    )
    for command in (["list", "--grep", "zebra"], ["read", LONG]):
        shown = unstyle(screen(*command, columns=columns))
        assert max(map(wcswidth, shown.splitlines())) <= columns
        assert LONG in shown
        assert shown.count("接") == 12
    assert shown.count("zebra") == 30
    assert run("list", env={"COLUMNS": "40"}).stdout.splitlines()[1].endswith(title)


def test_a_slug_is_not_cut_even_if_it_does_not_fit(screen, site):
    path = "services/payments/internal/db/pool.ts"
    site.put(slug := f"数据库-{LONG}", brief={"coverage_notes": [f"见日志{path}"]})
    assert slug in screen("list", columns=40)
    shown = unstyle(screen("read", slug, columns=40))
    assert slug in shown
    assert path in shown


def test_columns_line_up_by_cells(run, site):
    site.put("氏名", title="One")
    site.put("name", title="One")
    assert len({wcswidth(line) for line in run("list").stdout.splitlines()[1:]}) == 1


def test_only_long_output_is_paged(screen, site):
    site.put(brief={"coverage_notes": [f"note {n}" for n in range(40)]})
    pager = "sed s/note/paged/"
    assert "note 39" in screen("read", "probe", PAGER=pager)
    assert "paged 39" in screen("read", "probe", PAGER=pager, rows=20)


def test_matches_are_highlighted(screen, site):
    site.put(brief={"evidence": [{"excerpt": "before Zébras after"}]})
    for command in (["list", "--grep", "zebras"], ["similar", "a zebra"]):
        assert re.search(r"before (\x1b\[\d+m)+Zébras\x1b\[0m after", screen(*command))
        assert "\x1b" not in screen(*command, NO_COLOR="1")


@pytest.mark.parametrize(
    "arguments",
    [
        "list --query a -q b",
        "list --weak --strong",
        "list --limit 1 --limit=2",
        "list --slugs --snippet",
        "list --slugs --json",
        "read probe --evidence --markdown",
        "diff incident a b --weak",
        "diff incident --limit 1",
        "inspect incident probe --bundle-item a",
        "similar",
        "similar text --to probe",
    ],
)
def test_no_flag_is_dropped(run, arguments):
    assert run(*arguments.split()).returncode == 2


def test_grep_adds_up_and_the_other_forms_of_a_listing(run, site):
    site.put("both", title="zebra quokka", generated_at="2027-01-01T00:00:00Z")
    site.put("one", title="zebra", brief={"evidence": [{"ref": "db/pool.ts:8", "excerpt": "a\n  b"}] * 25})
    assert run("list", "--grep", "quokka", "--grep", "zebra", "--slugs").stdout == "both\n"
    assert run("list", "--cites", "pool.ts", "--slugs").stdout == "one\n"
    assert run("list", "--snippet").stdout == "\n".join(
        run("read", one, "--snippet").stdout for one in ("both", "one")
    )
    assert run("read", "one", "--evidence").stdout.count("      a\n        b\n") == 25


def test_similar_takes_text_standard_input_or_a_pack(run, site):
    for number in range(12):
        site.put(f"p{number}", title="zebra" if number == 7 else "")
    site.put("other", "repo", title="zebra")
    assert run("similar", "incident", "zebra", "--slugs").stdout == "p7\n"
    assert run("similar", "-", "--slugs", "-q", "oth", input="a\nzebra").stdout == "other\n"
    assert len(run("similar", "--to", "p0", "--slugs").stdout.split()) == 10
    assert "other" in run("similar", "repo", "--to", "store/incident/p7.json").stdout
    assert "64 KiB" in run("similar", "-", input="é" * 50_000).stderr


def test_part_of_a_slug_is_enough_only_for_a_person(screen, run, site):
    site.put("2026-pool-leak", title="Zebra")
    site.put("2026-pool-size")
    for command in (["read", "leak"], ["inspect", "incident", "leak"]):
        assert re.search("(?s)Using 2026-pool-leak.*Zebra", screen(*command))
    for shown in (
        screen("read", "leak", "--json"),
        screen("read", "incident", "2026-pool-laek"),
        screen("export", "incident", "leak", site.out / "a.md"),
        run("read", "leak").stderr,
        run("diff", "incident", "2026-pool-size", "leak").stderr,
    ):
        assert "Did you mean 2026-pool-leak" in shown
        assert "Zebra" not in shown
    assert "2026-pool-leak or 2026-pool-size?" in screen("read", "pool")


def test_days_begin_at_local_midnight(run, site):
    hours = 12 - datetime.now(UTC).hour or 1  # A zone where it is about noon.
    now = datetime.now(timezone(timedelta(hours=hours)))
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for slug, days, minutes in (("a", 0, 1), ("b", 0, -1), ("c", -1, -1), ("d", -3, -1)):
        site.put(slug, generated_at=(midnight + timedelta(days, minutes=minutes)).isoformat())
    for day, slugs in (("today", "a"), ("yesterday", "ab"), (f"{now - timedelta(3):%A}", "abc")):
        assert run("list", "--after", day, "--slugs", env={"TZ": f"ZONE{-hours}"}).stdout.split() == [*slugs]


def test_diff_takes_the_two_newest_or_paths_and_shows_the_lines_that_changed(run, site):
    log = "\n".join(f"line <{n}>" for n in range(40))
    for day, slug in enumerate(("pool-a", "pool-b", "disk"), 1):
        evidence = [{"ref": "log:1", "excerpt": log.replace("<20>", slug)}]
        site.put(slug, generated_at=f"2026-01-0{day}T00:00:00Z", brief={"evidence": evidence})
    site.put("loose", folder=site.secret)
    own = ("--artifact-root", site.store, "--json")
    for words, pair in (
        (["incident"], ("pool-b", "disk")),
        (["incident", "-q", "pool"], ("pool-a", "pool-b")),
        (["disk", site.secret / "loose.json"], ("disk", "loose")),
    ):
        reply = json.loads(cli("diff", *words, *own).stdout)
        assert (reply["before"]["slug"], reply["after"]["slug"]) == pair
    assert "takes two packs" in run("diff", "incident", "-q", "disk").stderr
    shown = run("diff", "incident").stdout
    assert "  line <19>\n        - line pool-b\n        + line disk\n" in shown
    assert "<3>" not in shown
    assert run("export", "store/incident/disk.json", "out/a.md").stdout.startswith("Wrote")


def test_watch_reports_a_rollback_but_no_rename_and_ends_with_its_reader(site):
    def title():
        return json.loads(watch.stdout.readline())["title"]

    site.put("a", title="First")
    command = [*ARTIFACTD, "watch", "--all", "--json", "--artifact-root", site.store]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as watch:
        try:
            assert title() == "First"
            os.rename(site.store / "incident/a.json", site.store / "incident/b.json")
            site.put("c", title="Other")
            assert title() == "Other"
            site.put("b", title="Second")
            assert title() == "Second"
            site.put("d", title="First")
            assert title() == "First"
            watch.stdout.close()
            site.put("e", title="Unread")
            assert watch.stderr.read() == b"Watching. Press Ctrl-C to stop.\n"
        finally:
            watch.kill()


def test_a_kind_of_pack_from_a_newer_server_is_shown_as_far_as_it_can_be():
    metadata = {"pack": 9, "slug": "new", "title": "Novel"}

    class Newer(ArtifactServiceServicer):
        def ListArtifacts(self, *_):
            return ListArtifactsResponse(artifacts=[metadata])

        def ReadArtifact(self, *_):
            return ReadArtifactResponse(metadata=metadata)

        def InspectArtifact(self, *_):
            return InspectArtifactResponse(artifact_kind=99, title="Novel")

    newer = grpc.server(ThreadPoolExecutor(1))
    add_ArtifactServiceServicer_to_server(Newer(), newer)
    address = f"127.0.0.1:{newer.add_insecure_port('127.0.0.1:0')}"
    newer.start()
    results = [cli(*words, "--server", address) for words in (["list"], ["read", "new"], ["inspect", "new"])]
    newer.stop(None)
    assert [(one.stderr, "Novel" in one.stdout) for one in results] == [("", True)] * 3
