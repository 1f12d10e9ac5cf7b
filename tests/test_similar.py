"""Similar packs: "have we seen this before?"."""

import json

import pytest

import agent as agents
from artifactd.client import Client
from artifactd_server.formats.packs.terms import terms_of
from artifactd_server.store import likeness
from direct import Direct
from harness import INVALID, NOT_FOUND

USUAL = [
    "INFO thumbnail stored bucket=previews key={0}",
    "INFO upload accepted from gateway in {0}ms",
    "INFO queue depth steady at {0}",
    "INFO cache warmed for tenant {0}",
    "INFO heartbeat sent to coordinator {0}",
    "INFO metrics flushed batch {0}",
]


@pytest.fixture
def add(site):
    """A pack that says nothing but its log."""

    def add(slug, log, **changes):
        evidence = [{"id": "e1", "kind": "log", "ref": "log:1-60", "excerpt": log}]
        brief = dict.fromkeys(("root_cause_hypotheses", "affected_surfaces", "timeline_clues", "next_checks"))
        brief |= {"evidence": evidence, "coverage_notes": ["Only the log was given."]}
        return site.put(slug, title="", input={}, triage=None, brief=brief, **changes)

    return add


def scores(server, **fields):
    return {
        pack["slug"]: pack["score"] for pack in server.call("ListArtifacts", **fields).get("artifacts", [])
    }


@pytest.mark.parametrize(
    "text, words",
    [
        ("Mar 3 2026-03-01T10:00:00Z req=9f3a77c1d2 of the 12 took 30ms ab12", "req took"),
        ("550e8400-e29b-41d4-a716-446655440000 \x1b[31mFailed\x1b[0m", "fail"),
        ("E11000 sha256 k8s ec2 utf8mb4 executor12", "e11000 ec2 executor k8s sha256 utf8mb4"),
        ("retry retries retrying refused Refusés class", "class refus retr"),
        ("连接池", "接 池 连"),
    ],
)
def test_what_counts(text, words):
    assert sorted(terms_of(text).words) == words.split()


def test_it_goes_by_the_words_and_shows_the_line_that_counts_most(server, add):
    add("same", "noise\n" * 99 + "09:00:00 ERROR req=9f3a77c1d2 lease renewal refused after 3 tries")
    add("numbers", "22:41:09 ERROR req=be41c09a55 disk quota reached after 12 tries")
    add("other", "printer is out of paper")
    reply = server.call(
        "ListArtifacts", similar_to_text="22:41:09 ERROR req=be41c09a55 lease renewal refused after 12 tries"
    )
    assert [pack["slug"] for pack in reply["artifacts"]] == ["same", "numbers"]
    assert reply["total_size"] == 2
    assert reply["artifacts"][0]["matches"][0]["excerpt"].endswith("refused after 3 tries")
    for nothing in ("", "22:41:09 be41c09a55 12", "it is of the", '* " ( NEAR -', "only the log was given"):
        assert not scores(server, similar_to_text=nothing)


def test_one_rare_line_outweighs_the_usual_ones_in_a_paste(server, add):
    for n in range(40):
        add(f"usual{n}", "\n".join(line.format(n) for k, line in enumerate(USUAL) if n >> k % 3 & 1))
    add("rare", "WARN checksum mismatch 17")
    paste = "\n".join([*USUAL, "WARN checksum mismatch 4"])
    reply = server.call("ListArtifacts", similar_to_text=paste, page_size=3)
    assert [pack["slug"] == "rare" for pack in reply["artifacts"]] == [True, False, False]
    assert "next_page_token" not in reply


def test_a_score_depends_only_on_the_folders_that_are_asked_for(server, start, site, add):
    text = "lease renewal refused by broker"
    add("best", text, generated_at="2020-01-01T00:00:00Z")
    add("next", "lease renewal was slow")
    add("gone", "broker restarted")
    add("private", text, folder=site.extra)
    assert len(scores(server, similar_to_text=text, extra_artifact_dirs=[site.extra])) == 4
    (site.store / "incident/gone.json").unlink()
    alone = scores(server, similar_to_text=text)
    assert list(alone.items()) == list(scores(start(), similar_to_text=text).items())
    assert scores(server, similar_to_text=text, created_after="2021-01-01T00:00:00Z") == {
        "next": alone["next"]
    }
    add("best", "printer jammed")
    assert list(scores(server, similar_to_text=text, content_query="slow")) == ["next"]


def test_a_pack_is_like_its_copy_but_not_like_itself(server, site, add):
    ref = add("a", "lease renewal refused by broker")
    add("copy", "lease renewal refused by broker")
    add("b", "broker restarted")
    add("c", "printer jammed")
    for named in (ref, {"json_path": site.store / "incident/a.json"}):
        assert list(scores(server, similar_to_pack=named)) == ["copy", "b"]
    assert server.outcome("ListArtifacts", similar_to_pack={**ref, "slug": "absent"}) == NOT_FOUND
    assert server.outcome("ListArtifacts", similar_to_text="é" * 32768) == "OK"
    assert server.outcome("ListArtifacts", similar_to_text="é" * 32769) == INVALID
    assert server.outcome("ListArtifacts", similar_to_text="a", page_token="a") == INVALID


def test_a_store_that_does_not_fit_the_index_gets_the_same_answer(site, add, monkeypatch):
    def ranked(direct):
        reply = direct.call("ListArtifacts", similar_to_text="\n".join(USUAL[:3]))
        return [(pack.slug, pack.score) for pack in reply.artifacts]

    for n in range(20):
        add(f"p{n}", "\n".join(line for k, line in enumerate(USUAL) if n >> k & 1) + " x" * n)
    whole, added = ranked(Direct(site)), []
    monkeypatch.setattr(likeness, "CAPACITY", 1)
    real_add = likeness._Index.add
    monkeypatch.setattr(likeness._Index, "add", lambda *given: added.append(1) or real_add(*given))
    assert ranked(Direct(site)) == whole != []
    assert len(added) == 1


def test_an_agent_and_the_client_ask_the_same(server, add):
    add("a", "lease renewal refused")
    add("b", "lease expired")
    with Client(server.address) as client:
        assert [pack.slug for pack in client.list(similar_to_pack=("incident", "a"))] == ["b"]
    agent = agents.ours("--server", server.address)
    items = agent.call("list", similar_to_text="lease refused", similar_to_pack="", cited_paths=None)["items"]
    assert items[0]["score"] > items[1]["score"]
    pack = json.dumps({"pack": "incident_pack", "slug": "b"})
    assert [item["slug"] for item in agent.call("list", similar_to_pack=pack)["items"]] == ["a"]
    for number in range(9):
        add(f"more{number}", "lease")
    assert (
        agent.tool("ollama_artifact_list", similar_to_text="lease", max_bytes=2000)["cut"][0]["total"] == 11
    )
    agent.stop()


def test_a_pack_of_many_values_takes_no_quadratic_time(server, site):
    site.put(triage={"errors": [f"request {number} failed" for number in range(150_000)]})
    assert server.begin("ListArtifacts", 60, similar_to_text="failed").result().artifacts
