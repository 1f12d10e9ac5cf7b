"""ListArtifacts: order, filters, pages and warnings."""

import os
import time

import pytest

from harness import DENIED, INVALID
from samples import write


def slugs(server, **request):
    return [artifact["slug"] for artifact in server.call("ListArtifacts", **request).get("artifacts", [])]


def day(n):
    return f"2026-01-{n:02}T00:00:00Z"


def test_order_and_filters(server, site):
    site.put("undated", generated_at=None)
    site.put("old", generated_at=day(1), title="GRÖSSE")
    site.put("a", "repo", generated_at=day(2))
    site.put("z", "change", generated_at=day(2), brief={"weak": True})
    site.put("new", folder=site.extra, generated_at=day(3))
    assert slugs(server, extra_artifact_dirs=[site.extra]) == ["new", "z", "a", "old", "undated"]
    assert slugs(server, pack="PACK_INCIDENT") == ["old", "undated"]
    assert (slugs(server, weak=True), slugs(server, weak=False)) == (["z"], ["a", "old", "undated"])
    assert (slugs(server, created_after=day(2)), slugs(server, created_before=day(1))) == (
        ["z", "a"],
        ["old"],
    )
    assert (slugs(server, query="gro\u0308ße"), slugs(server, query="UNDAT")) == (["old"], ["undated"])


def test_an_entry_is_the_metadata_that_a_read_gives(server, site):
    read = server.call("ReadArtifact", **site.put())
    assert server.call("ListArtifacts")["artifacts"] == [read["metadata"]]


@pytest.mark.parametrize("count", [60, 1200], ids=["scanned for each page", "remembered"])
def test_paging_across_replicas_while_files_come_and_go(server, start, site, count):
    names = [f"p{n:04}" for n in range(count)]
    for name in names:
        site.put(name)
    replicas, request, seen, gone = (server, server, start()), {"page_size": count // 6}, [], []
    for turn in range(99):
        page = replicas[turn % 3].call("ListArtifacts", **request)
        seen += [artifact["slug"] for artifact in page.get("artifacts", [])]
        if "next_page_token" not in page:
            break
        request["page_token"] = page["next_page_token"]
        site.put(f"late{turn}", generated_at="2099-01-01T00:00:00Z")
        gone.append(names[-1 - turn * 2])
        for name in (seen[-1], gone[-1]):
            (site.store / f"incident/{name}.json").unlink()
    assert seen == [name for name in names if name not in gone]


def test_page_sizes(server, site):
    for n in range(501):
        site.put(str(n))
    assert (len(slugs(server)), len(slugs(server, page_size=9999))) == (50, 500)
    assert server.call("ListArtifacts")["total_size"] == 501
    assert server.outcome("ListArtifacts", page_size=-1) == INVALID


def test_a_page_is_shortened_to_fit_a_default_client(server, site):
    for name in "abc":
        site.put(name, title="x" * 1_500_000)
    first = server.call("ListArtifacts")
    assert len(first["artifacts"]) == 2
    assert slugs(server, page_token=first["next_page_token"]) == ["c"]


def test_a_token_holds_only_unaltered_and_with_its_own_filters(server, site):
    site.put("a")
    site.put("b")
    token = server.call("ListArtifacts", page_size=1)["next_page_token"]
    for other in (
        {"query": "b"},
        {"weak": False},
        {"pack": "PACK_INCIDENT"},
        {"extra_artifact_dirs": [site.extra]},
    ):
        assert server.outcome("ListArtifacts", page_token=token, **other) == INVALID
    altered = [token[:at] + ("B" if token[at] == "A" else "A") + token[at + 1 :] for at in range(len(token))]
    for forged in (*altered, token[:-4], token + "!", "é", "W" * 1_000_000):
        assert server.outcome("ListArtifacts", page_token=forged) == INVALID
    assert slugs(server, page_token=token, page_size=7) == ["b"]


def test_trouble_is_a_warning_and_never_a_failure(server, site):
    folder = site.store / "incident"
    site.put()
    site.put(folder=site.extra)
    site.put("hidden", folder=site.secret)
    write(folder, "broken", b"{")
    os.mkfifo(folder / "pipe.json")
    (site.store / "repo").symlink_to(site.secret)
    (folder / "leaves.json").symlink_to(site.secret / "hidden.json")
    (site.extra / "alias").symlink_to(folder)
    (folder / "dangles.json").symlink_to("absent")
    reply = server.call("ListArtifacts", extra_artifact_dirs=[site.extra, site.extra / "alias"])
    assert [one["json_path"] for one in reply["artifacts"]] == [
        f"{site.extra}/probe.json",
        f"{folder}/probe.json",
    ]
    warnings = "\n".join(reply["envelope"]["warnings"])
    assert all(
        name in warnings
        for name in (
            "broken.json",
            "pipe.json",
            "dangles.json",
            "leaves.json",
            "store/repo",
            "extra/probe.json",
        )
    )
    assert "hidden" not in warnings
    assert server.outcome("ListArtifacts", extra_artifact_dirs=[site.secret]) == DENIED


def test_warnings_stop_at_a_hundred(server, site):
    for n in range(150):
        write(site.store / "repo", str(n), b"")
    site.put()
    site.put(folder=site.store / "change")
    warnings = server.call("ListArtifacts")["envelope"]["warnings"]
    assert len(warnings) == 100
    assert "change/probe.json" in warnings[0]


def test_an_edit_to_a_settled_file_shows_though_it_keeps_its_size_and_mtime(server, site):
    path = site.store / "incident/probe.json"
    site.put(title="one")
    os.utime(path, (0, 0))
    time.sleep(2.1)
    assert slugs(server, query="one") == slugs(server, query="one") == ["probe"]
    site.put(title="two")
    os.utime(path, (0, 0))
    assert slugs(server, query="two") == ["probe"]


def test_what_a_mac_leaves_is_silent_and_a_loud_ending_is_named(server, site):
    site.put()
    write(site.store / "repo", "._probe", b"\0\5\x16\7")
    (site.store / "repo/LOUD.JSON").write_text("{}")
    [warning] = server.call("ListArtifacts")["envelope"]["warnings"]
    assert "LOUD.JSON" in warning


def test_a_settled_folder_shows_a_new_and_a_deleted_file(server, site):
    site.put("a")
    time.sleep(2.1)
    assert slugs(server) == slugs(server) == ["a"]
    site.put("b")
    (site.store / "incident/a.json").unlink()
    assert slugs(server) == ["b"]
