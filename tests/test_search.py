"""Finding packs by what they say and by the files that they cite, in one store or several."""

from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from artifactd_server.formats.packs import search
from artifactd_server.store import texts
from direct import Direct
from harness import FAILED, INVALID, cli
from samples import write


def found(server, words, **more):
    listed = server.call("ListArtifacts", content_query=words, **more).get("artifacts", [])
    return {pack["slug"]: [(one["pointer"], one["excerpt"]) for one in pack["matches"]] for pack in listed}


def test_every_word_must_be_within_some_value(server, site):
    site.put("a", brief={"coverage_notes": ["src/db/Zpool.ts:88", "Größe", "café"]}, new={"a/b": "zed"})
    site.put("b", brief={"coverage_notes": ["zpool.ts", "cafe"]}, artifact={"json_path": "/zed"})
    assert found(server, "ZPOOL.TS").keys() == {"a", "b"}
    for words in ("zpool.ts\tGRÖSSE", "zed"):
        assert found(server, words).keys() == {"a"}
    assert found(server, normalize("NFD", "CAFÉ")).keys() == {"a", "b"}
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


def test_a_phrase_is_in_order_and_in_one_value(server, site):
    says = {
        "whole": ["x " * 300 + "Lane\n\t  jammed again"],
        "turned": ["jammed lane"],
        "split": ["lane", "jammed"],
        "typed": ['mode="slow" "level":"warn"'],
        "untyped": ['mode=slow level":"warn'],
    }
    for slug, notes in says.items():
        site.put(slug, brief={"coverage_notes": notes})
    assert len(found(server, "lane jammed")) == 3
    for query in ('"lane jammed"', "“LANE   jammed” again", '"ane jam"'):
        [[(_, excerpt)]] = found(server, query).values()
        assert "Lane\n\t  jam" in excerpt
    for literal in ('mode="slow"', '"level":"warn"'):
        assert found(server, literal).keys() == {"typed"}
    assert not found(server, '"lane')


@pytest.mark.parametrize(
    "text, query, is_found",
    [
        ("İzmir", "izmir", True),
        ("naive", "NAÏVE", True),
        ("Łódź", "lodz", True),
        ("won\u2019t", "won't", True),
        ("мой", "мои", False),
        ("がき", "かき", False),
    ],
)
def test_only_latin_accents_and_curly_apostrophes_do_not_count(server, site, text, query, is_found):
    site.put(title="e\u0301 " * 400 + text)
    assert bool(server.call("ListArtifacts", query=query).get("artifacts")) == is_found
    assert [text in excerpt for _, excerpt in found(server, query).get("probe", ())] == [True] * is_found


def test_cited_paths_match_whole_names_from_the_end(server, site):
    def citing(*paths):
        return {pack["slug"] for pack in server.call("ListArtifacts", cited_paths=paths).get("artifacts", [])}

    def refs(*refs):
        return {"evidence": [{"ref": ref} for ref in refs]}

    site.put("line", brief=refs("./src/db/pool.ts:3:14"))
    site.put("windows", input={"source_paths": ["C:\\app\\db\\Pool.ts", 7]})
    site.put("next", "repo", brief={"read_next": [{"file": "lib/pool.ts"}, None]})
    site.put(
        "diff", brief=refs("diff:pool.ts", "C#/run.md#a/b", "notes#1.md", "README#usage", "log:1-60", "diff")
    )
    site.put("near", title="db/pool.ts", brief=refs("db/spool.ts", "db/pool.tsx", "pool.ts/index.js"))
    assert citing("pool.ts") == {"line", "windows", "next", "diff"}
    assert citing("./db/pool.ts:10-20") == {"line", "windows"}
    assert citing("C#/run.md", "lib/pool.ts", "absent.c") == {"diff", "next"}
    assert citing("README") == {"diff"}
    assert not citing("b/pool.ts", "log", "diff", "notes#2.md")
    for paths in ([""], ["./"], ["a"] * 65, ["a" * 4096]):
        assert server.outcome("ListArtifacts", cited_paths=paths) == INVALID


def test_each_artifact_root_is_a_store(start, site):
    site.put("a")
    ref = site.put("b", folder=site.extra / "incident")
    server = start(bare=True, env={"ARTIFACTD_ARTIFACT_ROOT": f"{site.store},{site.extra},{site.store}"})
    assert found(server, "killed").keys() == set(server.watch().slugs("added")) == {"a", "b"}
    assert server.outcome("ReadArtifact", **ref) == "OK"
    assert server.outcome("ReadArtifact", json_path=site.extra / "incident/b.json") == "OK"
    both = ("--artifact-root", site.store, "--artifact-root", site.extra)
    assert cli("list", "--slugs", *both).stdout == "a\nb\n"
    assert "PATH_NOT_ALLOWED" in cli("sync", site.extra / "docs", *both).stderr
    site.put("b")
    assert server.outcome("ReadArtifact", **ref).endswith("AMBIGUOUS_IDENTITY")
    site.extra.rename(site.top / "gone")
    assert server.outcome("ListArtifacts") == FAILED


def test_a_folder_on_the_wrong_level_gets_a_warning_that_names_the_right_one(server, site):
    def warnings(*folders):
        return server.call("ListArtifacts", extra_artifact_dirs=folders)["envelope"].get("warnings", [])

    site.put(folder=site.secret / "incident")
    (site.store / "door").symlink_to(site.secret)
    write(site.extra / "code/app", "package", {})
    assert warnings(site.extra, site.extra / "absent") == []
    site.put(folder=site.store / ".tool/artifacts/incident")
    assert f'Pass "{site.store}/.tool/artifacts" as' in warnings()[0]
    site.put()
    site.put("other", folder=site.extra / "repo")
    assert [warning.endswith(f'Pass "{site.extra}/repo".') for warning in warnings(site.extra)] == [True]
    assert warnings(site.extra / "repo") == []
