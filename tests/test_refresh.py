"""`overwrite_unedited`, and the front matter header."""

import hashlib
import re

import pytest
import yaml

from harness import EXISTS, INVALID, REPO

FRONT_MATTER = "HEADER_STYLE_FRONT_MATTER"
STYLES = ["HEADER_STYLE_UNSPECIFIED", FRONT_MATTER]


@pytest.mark.parametrize("style", STYLES)
def test_an_untouched_export_is_left_or_refreshed(server, site, style):
    target, export = site.out / "a.md", site.to(overwrite_unedited=True, header_style=style)
    first = server.call("ExportToPath", **site.put(markdown=b"One\r\n  sha256: x\n"), **export)
    line = re.search(rb" +sha256:.*\n", content := target.read_bytes())[0]
    assert hashlib.sha256(content.replace(line, b"").replace(b"\r\n", b"\n")).hexdigest().encode() in line

    target.write_bytes(as_git_leaves_it := re.sub(b"\r?\n", b"\r\n", content))
    (site.store / "incident").rename(site.store / "repo")
    again = server.call("ExportToPath", pack="PACK_INCIDENT", slug="probe", **export)
    assert again["unchanged"]
    assert not {"bytes_written", "overwrote"} & again.keys()
    assert again["exported_at"] == first["exported_at"]
    assert target.read_bytes() == as_git_leaves_it

    assert server.call("ExportToPath", **site.put("other", markdown=b"Two"), **export)["overwrote"]
    assert target.read_bytes().endswith(b"\nTwo")
    plain = {"pack": "PACK_INCIDENT", "slug": "other", **site.to(header_style=style)}
    assert (server.outcome("ExportToPath", **plain), server.info["same_content"]) == (EXISTS, "true")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("has_digest", [True, False])
def test_any_edit_is_kept(server, site, style, has_digest):
    target, export = site.out / "a.md", {**site.put(), **site.to(header_style=style)}
    server.call("ExportToPath", **export, overwrite_unedited=has_digest)
    written = target.read_bytes()
    edits = [written + b"\n", b"", written[:-1], written.replace(b"loop", b"LOOP"), b"\n" + written]
    edits += [
        written.replace(b"  slug", b"  owner: me\n  slug"),
        written.replace(b"exported_at:", b"exported_at: by me"),
    ]
    for edited in edits + [written.replace(b"probe.json", b"other.json")] * has_digest:
        target.write_bytes(edited)
        assert server.outcome("ExportToPath", **export, overwrite_unedited=True) == EXISTS
        assert server.info["edited"] == "true"
        assert target.read_bytes() == edited


@pytest.mark.parametrize("old_style", STYLES)
def test_a_plain_export_is_taken_over_only_while_its_pack_is_the_same(server, site, old_style):
    refresh = site.to(overwrite_unedited=True)
    server.call("ExportToPath", **site.put(), **site.to(header_style=old_style))
    assert server.outcome("ExportToPath", **site.put(markdown=b"New"), **refresh) == EXISTS
    assert server.call("ExportToPath", **site.put(), **refresh)["overwrote"]
    assert server.call("ExportToPath", **site.put(markdown=b"New"), **refresh)["overwrote"]


def test_a_file_that_0_1_0_wrote_is_still_recognized(server, site):
    released = (REPO / "tests/released/export-0.1.0.md").read_bytes()
    ref = site.put(title="Restarts --> \n é", generated_at="2026-11-03t10:15:40+0100")
    (site.out / "a.md").write_bytes(released.replace(b"/srv/artifactd-sample", bytes(site.top)))
    assert (server.outcome("ExportToPath", **ref, **site.to()), server.info["same_content"]) == (
        EXISTS,
        "true",
    )
    (site.out / "a.md").write_bytes(released)
    assert server.call("ExportToPath", **ref, **site.to(overwrite_unedited=True))["overwrote"]


def test_racing_refreshes_all_succeed(server, site):
    refs = [site.put(slug, markdown=slug.encode()) for slug in "ab"]
    calls = [
        server.begin("ExportToPath", **refs[n % 2], **site.to(overwrite_unedited=True)) for n in range(60)
    ]
    assert {call.code().name for call in calls} == {"OK"}


def test_bad_options_are_invalid(server, site):
    for options in ({"overwrite": True, "overwrite_unedited": True}, {"header_style": 9}):
        assert server.outcome("ExportToPath", **site.put(), **site.to(**options)) == INVALID


@pytest.mark.parametrize(
    "own, keys",
    [
        ("---\ntitle: Mine\ndraft: true\n---\n", {"title": "Mine", "draft": True}),
        (
            "---\r\n# Note\r\né: 界🚨\r\nartifact:\r\n  sha256: x\r\nz: [1]\r\n...\r\n",
            {"é": "界🚨", "z": [1]},
        ),
        ("---\n  a: {title: x}\n  'artifact': 1\n---\n", {"a": {"title": "x"}}),
        ("---\n{a: 1}\n---\n", None),
        ("---\nA rule, then a heading\n---\n", None),
        ("---\na: [\n---\n", None),
        ("---\n---\n", None),
        ("---\nartifact: &a 1\nb: *a\n---\n", None),
    ],
)
def test_the_markdowns_own_front_matter_joins_ours_or_is_body(server, site, own, keys):
    export = site.put(title="Ours", markdown=f"{own}# Body\n".encode())
    export |= site.to(header_style=FRONT_MATTER, overwrite_unedited=True)
    server.call("ExportToPath", **export)
    _, block, body = re.split(b"(?m)^---\n", (site.out / "a.md").read_bytes(), maxsplit=2)
    served = yaml.safe_load(block)
    assert list(served.pop("artifact")) == [
        "pack",
        "slug",
        "generated_at",
        "source_json",
        "exported_at",
        "sha256",
    ]
    assert served == {"title": "Ours", **(keys or {})}
    assert body.decode() == f"{own * (not keys)}# Body\n"
    assert server.call("ExportToPath", **export)["unchanged"]
