"""The path guard: no path or link leads out of the granted roots."""

import os
import socket

import pytest

from harness import DENIED, NOT_FOUND
from samples import pack, write


def test_a_forbidden_path_gets_one_answer_whether_or_not_it_exists(server, site):
    write(site.secret, "probe", pack())
    (site.store / "door").symlink_to(site.secret)
    for folder in (site.secret, site.store / "door", f"{site.store}-sibling"):
        messages = set()
        for name in ("probe", "other"):
            assert server.outcome("ReadArtifact", json_path=f"{folder}/{name}.json") == DENIED
            messages.add(server.message.replace(f"{name}.json", ""))
        assert len(messages) == 1
        assert server.outcome("ReadArtifact", **site.put(), extra_artifact_dirs=[folder]) == DENIED


def test_another_packs_folder_that_leaves_reveals_nothing(server, site):
    (site.store / "repo").symlink_to(site.secret)
    ref = site.put(folder=site.secret)
    assert server.outcome("ReadArtifact", **ref) == NOT_FOUND
    assert "repo/" not in server.message
    assert "warnings" not in server.call("ReadArtifact", **site.put())["envelope"]


def test_a_link_that_leaves_cannot_be_walked_back_in(server, site):
    site.put()
    (site.store / "up").symlink_to("..")
    assert server.outcome("ReadArtifact", json_path=site.store / "up/store/incident/probe.json") == DENIED


def test_markdown_that_links_out_is_refused(server, site):
    ref = site.put()
    (site.secret / "key.md").write_text("secret")
    (site.store / "incident/probe.md").unlink()
    (site.store / "incident/probe.md").symlink_to(site.secret / "key.md")
    assert server.outcome("ReadArtifact", **ref, include_markdown=True) == DENIED
    assert server.outcome("ExportToPath", **ref, **site.to()) == DENIED


def test_links_between_roots_work_and_keep_their_own_name(server, site):
    site.put("real", folder=site.extra / "..v1")
    (site.extra / "..data").symlink_to("..v1")
    (site.store / "incident").mkdir()
    (site.store / "incident/latest.json").symlink_to("../../extra/..data/real.json")
    metadata = server.call("ReadArtifact", pack="PACK_INCIDENT", slug="latest")["metadata"]
    assert (metadata["slug"], metadata["json_path"]) == ("latest", f"{site.store}/incident/latest.json")


def test_a_root_that_is_a_link_can_be_swapped(start, site):
    for version in ("one", "two"):
        ref = site.put(folder=site.top / version / "incident", title=version)
    (current := site.top / "current").symlink_to("one")
    server = start("--artifact-root", current)
    assert server.call("ReadArtifact", **ref)["metadata"]["title"] == "one"
    current.unlink()
    current.symlink_to("two")
    assert server.call("ReadArtifact", **ref)["metadata"]["title"] == "two"
    assert server.outcome("ReadArtifact", json_path=site.top / "two/incident/probe.json") == "OK"
    assert server.outcome("ReadArtifact", json_path=site.top / "one/incident/probe.json") == DENIED


def test_an_export_follows_links_only_within_the_callers_roots(server, site):
    mine, theirs = site.out / "mine", site.out / "theirs"
    mine.mkdir()
    theirs.mkdir()
    (mine / "door").symlink_to("../theirs")
    (mine / "out").symlink_to(site.secret)
    ref = site.put()
    assert server.outcome("ExportToPath", **ref, **site.to("mine/out/x/a.md", allowed_roots=["/"])) == DENIED
    assert (
        server.outcome("ExportToPath", **ref, **site.to("mine/door/x/a.md", allowed_roots=[mine])) == DENIED
    )
    assert not os.listdir(site.secret)
    assert not os.listdir(theirs)
    assert (
        server.outcome("ExportToPath", **ref, **site.to("mine/door/a.md", allowed_roots=[mine, theirs]))
        == "OK"
    )
    assert (
        server.outcome("ExportToPath", **ref, **site.to("mine/door/b.md", allowed_roots=[mine / "door"]))
        == "OK"
    )
    assert sorted(os.listdir(theirs)) == ["a.md", "b.md"]


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda name: socket.socket(socket.AF_UNIX).bind(name)])
def test_only_regular_files_are_read(server, site, make, monkeypatch):
    monkeypatch.chdir(site.store)
    make("odd.json")
    assert (
        server.outcome("ReadArtifact", json_path=site.store / "odd.json")
        == "FAILED_PRECONDITION/MALFORMED_ARTIFACT"
    )
