from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from artifactd_server.formats.packs import search
from artifactd_server.store import texts
from direct import Direct
from harness import INVALID, cli


def found(server, words, **more):
    listed = server.call("ListArtifacts", content_query=words, **more).get("artifacts", [])
    return {pack["slug"]: [(one["pointer"], one["excerpt"]) for one in pack["matches"]] for pack in listed}


def test_every_word_must_be_within_some_value(server, site):
    site.put("a", brief={"coverage_notes": ["src/db/Zpool.ts:88", "Größe", "café"]}, new={"a/b": "zed"})
    site.put("b", brief={"coverage_notes": ["zpool.ts", "cafe"]}, artifact={"json_path": "/zed"})
    assert found(server, "ZPOOL.TS").keys() == {"a", "b"}
    for words in ("zpool.ts\tGRÖSSE", normalize("NFD", "CAFÉ"), "zed"):
        assert found(server, words).keys() == {"a"}
    assert found(server, "cafe").keys() == {"b"}
    assert found(server, "zed")["a"] == [("/new/a~1b", "zed")]
    assert not any(found(server, words) for words in ("coverage_notes", "zpool.*", "88größe", "zpool absent"))
    assert not found(server, "zpool", pack="PACK_REPO")
    assert server.outcome("ListArtifacts", content_query="a " * 32) == "OK"
    assert server.outcome("ListArtifacts", content_query="a " * 33) == INVALID


def test_matches_are_the_first_three_values_with_any_word(server, site):
    site.put(title="zzb", brief={"coverage_notes": ["zza", "no", "zzb", "zza"]})
    assert [pointer for pointer, _ in found(server, "zza zzb")["probe"]] == [
        "/title",
        "/brief/coverage_notes/0",
        "/brief/coverage_notes/2",
    ]


RUNS = st.lists(st.sampled_from(["ß", "e\u0301", "ﬃ ", "İ", "x", "\ud800", "한"]).map(lambda one: one * 90))


@given(RUNS, RUNS)
def test_an_excerpt_holds_its_word_whatever_folding_does_to_lengths(before, after):
    [match] = search.matches(
        {"a": "".join([*before, "Straßenzug", *after])}, search.needles_of("STRASSENZUG")
    )
    assert "Straßenzug" in match.excerpt
    assert len(match.excerpt) <= 200


def test_a_search_is_as_fresh_as_a_listing(server, site):
    for word, other in (("zza", "zzb"), ("zzb", "zza")) * 3:
        site.put(title=word)
        assert found(server, word)
        assert not found(server, other)


@pytest.mark.parametrize("capacity", [texts.TEXT_CAPACITY, 20_000])
def test_a_search_pages_whether_or_not_its_texts_fit(site, monkeypatch, capacity):
    monkeypatch.setattr(texts, "TEXT_CAPACITY", capacity)
    for n in range(1050):
        site.put(f"p{n:04}", title=f"zz{n % 3}")
    direct, token, seen = Direct(site), "", []
    while token or not seen:
        page = direct.call("ListArtifacts", content_query="zz1", page_size=100, page_token=token)
        seen += [int(pack.slug[1:]) for pack in page.artifacts if pack.matches]
        token = page.next_page_token
        assert page.total_size == 350
    assert seen == list(range(1, 1050, 3))


def test_the_cli_shows_where_each_pack_matched(server, site):
    site.put("a", brief={"coverage_notes": ["see\nzpool.ts\x1b"]})
    site.put("b")
    [_, row, where] = cli("list", "--grep", "ZPOOL", "--server", server.address).stdout.splitlines()
    assert " a " in row
    assert where == "    /brief/coverage_notes/0: see zpool.ts\\x1b"
