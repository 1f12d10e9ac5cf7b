"""Whatever a title, slug, path or request ID holds, it stays text."""

import json
import re
from functools import partial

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
from artifactd_server.formats.pages.page import page
from artifactd_server.formats.pages.snippets import snippet
from artifactd_server.text import one_line
from harness import cli_on_a_terminal, error_info
from hostile import GAPS, MARKUP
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
    file = export_header.render(source, b"body", HEADER_STYLE_FRONT_MATTER, 0, with_digest=True)
    _, block, body = re.split(b"(?m)^---\n", file)
    keys = yaml.safe_load(block)
    assert (keys["title"], keys["artifact"]["slug"], body) == (title or "no", "no", b"body")
    assert len(block.decode().splitlines()) == 8
    assert export_header.matches_digest(file)


@given(
    st.lists(st.sampled_from(MARKUP + GAPS * 9) | st.text(max_size=2)).map("".join),
    st.sampled_from([page, snippet]),
)
def test_a_value_stays_text_in_a_page_and_in_a_snippet(value, render):
    def rendered(value):
        entries = [dict.fromkeys(("check", "why", "file", "id", "ref", "excerpt"), value)]
        brief = {"read_next": entries, "evidence": entries, "repo_thesis": value}
        document = Document(json.dumps(pack("repo", brief, title=value)).encode(), "/a.json")
        markdown = render(summaries.convert(document, summaries.summarize(document)))
        assert not re.search(r"[ \t]\n|\n\n\Z", markdown)
        assert not ACTIVE.search(markdown)
        blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
        return [token for block in blocks for token in (block, *(block.children or ()))]

    def structure(tokens):
        return [
            one.type
            for one in tokens
            if not one.type.startswith(("text", "code_inline", "paragraph", "inline"))
        ]

    tokens = rendered(value := f"{value}.")
    assert structure(tokens) == structure(rendered("plain"))
    assert not re.search(
        r"[<{\\*_$|~^#@\[]|://|www\.\w", " ".join(one.content for one in tokens if one.type == "text")
    )
    shown = "".join(one.content for one in tokens if one.type in ("text", "code_inline"))
    gist = partial(re.sub, r"[\s`\u2060]", "")
    assert gist(one_line(" ".join(value.split()))) in gist(shown)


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
        ["read", "incident_pack", NASTY, "--page"],
        ["list", "--grep", "forged"],
        ["sync", site.out],
    ):
        shown = cli_on_a_terminal(*command, "--server", server.address)
        assert "forged" in shown, command
        assert not ACTIVE.search(OUR_OWN_CONTROLS.sub("", shown)), command
        assert "Traceback" not in shown, command
