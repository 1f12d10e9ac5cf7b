"""Markdown is served only if it is whole, and from the same run as its JSON."""

import os
import time

import pytest

from artifactd_server.store import pairs
from direct import Direct
from samples import pack, producers_markdown, write

MALFORMED = "FAILED_PRECONDITION/MALFORMED_ARTIFACT"
REF = {"pack": "PACK_INCIDENT", "slug": "probe"}
PACK = pack()
WHOLE = producers_markdown(PACK)


def put(site, markdown, content=PACK, age=0):
    path = write(
        site.store / "incident", "probe", content, markdown if type(markdown) is bytes else markdown.encode()
    )
    os.utime(path.with_suffix(".md"), (time.time() - age,) * 2)


@pytest.fixture
def read(site, monkeypatch):
    """One try at a read with markdown, with no wait."""
    monkeypatch.setattr(pairs, "RETRIES", 0)
    direct = Direct(site)
    return lambda: direct.call("ReadArtifact", **REF, include_markdown=True)


QUOTING = producers_markdown(PACK, "```\n_Generated 2001-01-01T00:00:00Z · profile x_\n## Step trace\n```\n")
SAVED = {
    "as written": WHOLE,
    "with CRLF and a BOM": "\ufeff" + WHOLE.replace("\n", "\r\n"),
    "in UTF-16": WHOLE.encode("utf-16"),
    "with no final newline": WHOLE.rstrip(),
    "by a formatter": WHOLE.replace("| ", "|   ").replace("_Generated", "*Generated").replace("_\n", "*\n"),
    "with notes below": WHOLE + "\n## Notes\n\n| 1 | a | b | c | d |\n",
    "with a log that quotes the marks": QUOTING,
}


@pytest.mark.parametrize("how", SAVED)
def test_a_whole_pair_is_served_at_once(site, read, how):
    put(site, SAVED[how])
    assert "Step trace" in read().markdown


def test_a_title_may_hold_a_line_like_the_producers(site, read):
    content = pack(title="a\n_Generated 2001-01-01T00:00:00Z · profile x_\nb")
    put(site, producers_markdown(content), content)
    assert read().markdown


def test_no_cut_of_the_producers_markdown_is_served_however_still(site, read, monkeypatch):
    monkeypatch.setattr(pairs, "WRITER_PAUSE_SECONDS", -1)
    whole = QUOTING.encode().rstrip()
    for length in range(len(whole)):
        put(site, whole[:length], age=30)
        assert read() == "MALFORMED_ARTIFACT", whole[:length]


def test_a_cut_that_is_a_minute_old_is_served_with_a_warning(server, site):
    put(site, WHOLE[:-20], age=61)
    assert "probe.md" in server.call("ExportToPath", **REF, **site.to())["envelope"]["warnings"][0]


@pytest.mark.parametrize("age", [0, 3600])
def test_files_from_different_runs_are_no_pair(server, site, age):
    put(site, WHOLE, pack(generated_at="2031-01-01T00:00:00.000Z"), age)
    assert server.outcome("ExportToPath", **REF, **site.to()) == MALFORMED
    assert server.info["retryable"] == "true"
    assert server.outcome("ReadArtifact", **REF) == "OK"
    assert not os.listdir(site.out)


@pytest.mark.parametrize("age", [-3600, -5, 0, 5, 50])
def test_other_markdown_must_be_seen_to_stand_still_whatever_its_time_says(site, read, age):
    put(site, "# Incident — written by hand\n\nNotes.\n", age=age)
    assert read() == "MALFORMED_ARTIFACT"
    time.sleep(0.25)
    assert read().markdown.endswith("Notes.\n")
