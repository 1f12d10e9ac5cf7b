"""Whatever a title, slug, path or request ID holds, it stays text."""

import json
import re

import grpc
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from artifactd.v1.export_pb2 import HEADER_STYLE_FRONT_MATTER
from artifactd_server.formats.documents.document import Document
from artifactd_server.formats.exports import export_header
from artifactd_server.formats.exports.export_header import without
from artifactd_server.formats.packs import summaries
from artifactd_server.formats.packs.snippets import snippet
from harness import cli_on_a_terminal, error_info
from samples import pack, write

NASTY = 'a\x1b]0;title\x07\x9b2J\r\n{"level": "forged"}\u2028\u202e --> --!> z'
PIECES = st.lists(
    st.sampled_from([*"-!><\n\r\x0b\x85\u2028\x1c", "--", "-->", "  exported_at:  "]) | st.text(max_size=2)
)
ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202e]")
# Colours, the progress bar and a terminal's line endings. NASTY has none of these.
OUR_OWN_CONTROLS = re.compile(r"\x1b\[(\d+m|\?25[hl])|\r(?=\n|\x1b\[\?25| *\[)")


@given(PIECES.map("".join), PIECES.map("".join))
def test_no_value_closes_the_header_or_adds_a_line(title, slug):
    source = export_header.Source("repo_pack", slug, title, "", f"/store/{slug}.json")
    header, later = (export_header.render(source, b"", 0, nanos, with_digest=True) for nanos in (0, 10**18))
    assert len(header.decode().splitlines()) == 10
    assert re.findall(b"--!?>", header) == [b"-->"]
    assert header.endswith(b"\n-->\n")
    assert export_header.matches_digest(header)
    assert (
        len({without(one, export_header.EXPORTED_AT, export_header.SHA256) for one in (header, later)}) == 1
    )


@given(PIECES.map("".join) | st.text())
def test_no_value_leaves_its_front_matter_key(title):
    source = export_header.Source("repo_pack", "no", title, "1e3", "/a")
    page = export_header.render(source, b"body", HEADER_STYLE_FRONT_MATTER, 0, with_digest=True)
    _, block, body = re.split(b"(?m)^---\n", page)
    keys = yaml.safe_load(block)
    assert (keys["title"], keys["artifact"]["slug"], body) == (title or "no", "no", b"body")
    assert len(block.decode().splitlines()) == 8
    assert export_header.matches_digest(page)


MARKUP = st.lists(
    st.sampled_from(
        [*"\n\r\t #>*-+_`~=|[]()!<&\\:a", "1.", "2)", "    ", "<b>", "&lt;", "http://a.b", "[a]: b", "é"]
    )
).map("".join)


@given(MARKUP, st.sampled_from(["incident", "repo", "change"]))
def test_a_snippets_values_stay_text(value, kind):
    def rendered(value):
        entries = [dict.fromkeys(("hypothesis", "check", "surface", "file"), value)]
        lists = dict.fromkeys(("root_cause_hypotheses", "next_checks", "key_surfaces", "read_next"), entries)
        brief = {**lists, "repo_thesis": value, "release_note_draft": value}
        document = Document(json.dumps(pack(kind, brief, title=value)).encode(), "/a.json")
        markdown = snippet(summaries.convert(document, summaries.summarize(document)))
        blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
        tokens = [token for block in blocks for token in (block, *(block.children or ()))]
        free = ("text", "softbreak", "paragraph", "inline")
        text = "".join(token.content for token in tokens if token.type == "text")
        return (
            [token.type for token in tokens if not token.type.startswith(free)],
            "".join(text.split()),
            markdown,
        )

    kinds, text, markdown = rendered(value)
    assert kinds == rendered("plain")[0]
    assert "".join(value.split()) in text
    assert "<" not in markdown
    assert "://" not in markdown


def test_no_value_forges_a_log_line_or_a_metric(start, site):
    server = start("--metrics-listen", "127.0.0.1:0")
    server.metadata = [("x-request-id", run_id := '"}\\n{"level": "forged", le="1"}')]
    assert server.call("ReadArtifact", **site.put(NASTY))["envelope"]["run_id"] == run_id
    server.outcome("ReadArtifact", json_path=f"{site.store}/{NASTY}.json")
    with pytest.raises(grpc.RpcError):
        server.channel.unary_unary('/forged"/forged')(b"")
    assert "forged" not in server.http("/metrics")[1]
    server.stop()
    assert {json.loads(line)["level"] for line in server.output().splitlines()} == {"info"}
    assert len(server.events("call")) == 2
    assert not ACTIVE.search(server.output())


@pytest.mark.parametrize("filler", ["🚨", "%", "\x01"])
def test_a_trailer_stays_under_8_kb(server, site, filler):
    folders = [site.extra / (filler * 60) / (filler * 60) / str(n) for n in range(64)]
    for folder in folders:
        ref = site.put(filler * 60, folder=folder)
    server.metadata = [("x-request-id", "x" * 6000)]
    call = server.begin("ReadArtifact", **ref, extra_artifact_dirs=folders)
    [(_, details)] = call.trailing_metadata()
    assert error_info(call).reason == "AMBIGUOUS_IDENTITY"
    assert 3 * len(call.details().encode()) + len(details) * 4 / 3 + 300 < 8000


def test_the_cli_sends_nothing_active_to_the_terminal(server, site):
    entry = dict.fromkeys(("hypothesis", "confidence", "check", "why", "id", "kind", "ref", NASTY), NASTY)
    brief = {
        "root_cause_hypotheses": [entry],
        "next_checks": [entry],
        "evidence": [entry],
        "coverage_notes": [NASTY],
        NASTY: NASTY,
    }
    site.put(NASTY, title=NASTY, brief=brief, markdown=NASTY.encode())
    site.put("plain")
    write(site.store / "repo", NASTY + "broken", b"{")
    field = dict.fromkeys(("type", "label", "required"), NASTY)
    form = {"kind": "form", **dict.fromkeys(("name", "title", "description", "version"), NASTY)}
    path = write(
        site.top,
        "form",
        form | {"fields": {NASTY: field}, "items": [entry], "layers": {NASTY: {"path": NASTY}}},
    )
    for command in (
        ["list"],
        ["read", "incident_pack", NASTY],
        ["read", "incident_pack", NASTY, "--markdown"],
        ["read", "incident_pack", NASTY, "--json"],
        ["read", "repo_pack", NASTY],
        ["inspect", "incident_pack", NASTY],
        ["inspect", path],
        ["inspect", NASTY],
        ["diff", "incident_pack", "plain", NASTY],
        ["export", "incident_pack", NASTY, site.out / f"{NASTY}.md"],
        ["read", "incident_pack", NASTY, "--snippet"],
        ["list", "--grep", "forged"],
        ["sync", site.out],
    ):
        shown = cli_on_a_terminal(*command, "--server", server.address)
        assert "forged" in shown, command
        assert not ACTIVE.search(OUR_OWN_CONTROLS.sub("", shown)), command
        assert "Traceback" not in shown, command
