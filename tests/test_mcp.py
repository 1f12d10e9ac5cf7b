"""`artifactd mcp`: the tools, as an agent and its host use them."""

import asyncio
import json
import signal
import subprocess
import sys

import mcp
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agent as agents
from artifactd_server.mcp.bounding import as_json, part, whole_or_cut
from harness import ARTIFACTD, EXAMPLES, cli, free_address
from samples import pack, pack_of_size, write


@pytest.fixture(params=["in process", "on a server"])
def agent(request, server, site, origin):
    own = [*site.flags, "--allow-origin", origin.url]
    agent = agents.ours(*(own if request.param == "in process" else ["--server", server.address]))
    yield agent
    agent.process.stdin.close()
    assert agent.process.wait(10) == 0


def test_an_agent_finds_reads_and_exports(agent, site):
    odd = {"title": "zz \ud800", "new": [None, 1.5]}
    site.put(**odd)
    site.put("other", "repo")
    [item] = agent.call("list", content_query="ZZ", date_after="2026-01-01")["items"]
    assert item["matches"][0]["pointer"] == "/title"
    assert item["created_at"] == "2026-11-03T09:15:40.027Z"
    identity = {"pack": item["pack"], "slug": item["slug"]}
    assert agent.call("read", **identity)["artifact"] == pack(**odd)
    assert "thumbnailer" in agent.call("onboarding_section_snippet", slug="other")["rendered"]
    assert agent.call("diff", a=identity, b=identity)["diff"] == {}
    exports = [agent.call("export_to_path", **identity, **site.to(overwrite_unedited=True)) for _ in range(2)]
    assert [one.get("unchanged") for one in exports] == [None, True]


def test_arguments_grant_nothing_and_a_failure_has_a_reason_and_a_hint(agent, site):
    site.put(folder=site.secret)
    site.put()
    identity = {"pack": "incident_pack", "slug": "probe"}
    for name, arguments, code in (
        (
            "ollama_artifact_read",
            {"json_path": site.secret / "probe.json", "extra_artifact_dirs": [site.secret]},
            "PATH_NOT_ALLOWED",
        ),
        (
            "ollama_artifact_export_to_path",
            {**identity, "target_path": site.secret / "a.md", "allowed_roots": ["/"]},
            "PATH_NOT_ALLOWED",
        ),
        ("inspect_artifact", {"source": "url", "url": f"http://{free_address()}/a"}, "ORIGIN_NOT_ALLOWED"),
        ("ollama_artifact_read", {**identity, "slug": "absent"}, "ARTIFACT_NOT_FOUND"),
        ("ollama_artifact_read", {**identity, "pack": "other"}, "INVALID_REQUEST"),
        ("ollama_artifact_list", {"weak_only": True, "strong_only": True}, "INVALID_REQUEST"),
        ("ollama_artifact_list", {"date_after": "0001-01-01T00:00:00+10:00"}, "INVALID_REQUEST"),
        ("inspect_artifact", {"source": "artifact"}, "INVALID_REQUEST"),
        ("inspect_artifact", {"source": "file", "path": site.secret / "probe.json"}, "PATH_NOT_ALLOWED"),
        ("inspect_artifact", {"source": "file", "path": "form.yaml"}, "INVALID_REQUEST"),
        ("get_registry", {"registry_url": f"http://{free_address()}"}, "ORIGIN_NOT_ALLOWED"),
        ("ollama_artifact_read", {**identity, "pointer": "/brief/absent"}, "INVALID_REQUEST"),
        ("ollama_artifact_read", {**identity, "pointer": "brief"}, "INVALID_REQUEST"),
        ("ollama_artifact_read", {**identity, "pointer": "/title", "offset": 999}, "INVALID_REQUEST"),
        ("ollama_artifact_read", {**identity, "max_bytes": 1999}, "INVALID_REQUEST"),
    ):
        failure = agent.tool(name, **arguments)
        assert agent.is_error
        assert failure["code"] == code
        assert failure["hint"]


def test_an_outline_has_the_files_own_keys_and_order(agent, origin):
    field = {"type": "list", "required": "isA", "minLength": 2, "currency": "EUR", "item": {"enum": [1, "a"]}}
    about = {"name": "f", "edition": {"key": "k", "effectiveFrom": "e"}, "instructions": "Use ink."}
    form = {"kind": "form", **about, "fields": dict.fromkeys("zebra", field)}
    reply = agent.tool(
        "inspect_artifact", source="artifact", artifact=form, sections=["metadata", "fields", "rules"]
    )
    assert reply["sections"] == {"metadata": about, "fields": form["fields"], "rules": []}
    assert list(reply["sections"]["fields"]) == list("zebra")
    assert reply["artifact_kind"] == "form"

    origin.routes["/registry.json"] = (EXAMPLES / "registry/registry.json").read_bytes()
    reply = agent.tool(
        "inspect_artifact",
        source="registry",
        registry_url=origin.url,
        artifact_name="room-booking",
        edition="1",
    )
    assert agent.is_error
    assert reply["error"]["code"] == reply["code"] == "ARTIFACT_NOT_FOUND"


def test_arguments_as_hosts_send_them(agent, site):
    site.put("123", title="[1]", ratio=float("nan"))
    absent = {"pack": "", "date_after": "", "limit": None, "weak_only": None, "extra_artifact_dirs": "[]"}
    listed = agent.tool("ollama_artifact_list", **absent, toolCallId="c1")
    assert listed["result"]["total_matches"] == 1
    assert "toolCallId" in listed["warnings"][0]
    assert agent.call("list", content_query="[1]")["total_matches"] == 1
    assert agent.call("read", pack="incident_pack", slug="123")["artifact"]["ratio"] is None
    one = json.dumps({"pack": "incident_pack", "slug": "123"})
    assert agent.call("diff", a=one, b=one)["diff"] == {}
    (site.extra / "f.yml").write_text(text := "kind: form\nname: no\n")
    for source in (
        {"source": "artifact", "artifact": '{"kind": "form", "name": "no"}'},
        {"source": "artifact", "artifact": text},
        {"source": "file", "path": site.extra / "f.yml"},
    ):
        assert agent.tool("inspect_artifact", **source, sections='["metadata"]')["name"] == "no"


def test_a_large_pack_loses_only_evidence_and_a_listing_shortens_its_page(agent, site):
    write(site.store / "incident", "large", content := pack_of_size(200_000))
    ref = {"pack": "incident_pack", "slug": "large"}
    [cut] = agent.tool("ollama_artifact_read", **ref)["cut"]
    assert cut["pointer"] == "/result/artifact/brief/evidence"
    evidence = content["brief"]["evidence"]
    rest = agent.tool("ollama_artifact_read", **ref, pointer=cut["pointer"], offset=cut["offset"])
    assert rest["value"] == evidence[cut["offset"] : rest["cut"][0]["offset"]]
    assert agent.tool("ollama_artifact_read", **ref, pointer="/brief/evidence/500") == {
        "value": evidence[500]
    }
    for number in range(20):
        site.put(f"p{number:02}")
    slugs, token = [], None
    while token != "":
        reply = agent.tool("ollama_artifact_list", max_bytes=2000, page_token=token)
        assert "cut" not in reply
        assert len(as_json(reply)) <= 2000
        slugs += [item["slug"] for item in reply["result"]["items"]]
        token = reply["result"].get("next_page_token", "")
    assert slugs == ["large", *(f"p{number:02}" for number in range(20))]


TEXTS = st.tuples(st.text('a"/~\n界😀\ud800', max_size=4), st.sampled_from([1, 1, 30, 600])).map(
    lambda one: one[0] * one[1]
)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=9) | st.dictionaries(st.text("a/~界", max_size=3), inner, max_size=9)
    ),
    max_leaves=40,
)


@given(st.dictionaries(st.sampled_from("abcdefgh"), VALUES), st.integers(2000, 5000))
def test_following_every_cut_gives_the_whole_result(result, max_bytes):
    def parsed(text):
        assert len(text.encode()) <= max_bytes
        reply = json.loads(text)
        reply.pop("hint", None)
        cuts.extend(reply.pop("cut", ()))
        return reply

    cuts = []
    joined = [parsed(whole_or_cut(result, max_bytes))]
    for cut in cuts:
        parent, key = joined, 0
        for step in cut["pointer"].split("/")[1:]:
            parent = parent[key]
            key = int(step) if type(parent) is list else step.replace("~1", "/").replace("~0", "~")
        assert len(parent[key]) == cut["offset"] < cut["total"]
        more = parsed(part(result, cut["pointer"], cut["offset"], max_bytes, {}))["value"]
        assert more
        parent[key] = parent[key] | more if type(more) is dict else parent[key] + more
    assert joined == [result]


def test_the_largest_value_gives_way_first():
    result = {"items": ["x" * 9000, "small", {"a": "y" * 500}], "last": 1}
    cut = json.loads(whole_or_cut(result, 2000))
    assert [one["pointer"] for one in cut["cut"]] == ["/items/0"]
    assert (cut["items"][1:], cut["last"]) == (result["items"][1:], 1)


def test_the_protocol_as_hosts_expect_it(site, origin):
    agent = agents.ours(*site.flags, "--allow-origin", origin.url)
    for grant in (site.store, site.extra, site.out, origin.url):
        assert str(grant) in agent.hello["instructions"]
    schemas = json.dumps([tool["inputSchema"] for tool in agent.ask("tools/list")["tools"]])
    assert "$ref" not in schemas
    assert "null" not in schemas
    agent.send("tools/call", name="absent")
    assert json.loads(agent.process.stdout.readline())["error"]["code"] == -32602
    agent.process.send_signal(signal.SIGINT)
    assert agent.process.wait(10) == -signal.SIGINT


def test_the_sdks_own_client(site):
    async def use():
        command = mcp.StdioServerParameters(
            command=ARTIFACTD[0], args=[*ARTIFACTD[1:], "mcp", *map(str, site.flags)]
        )
        async with mcp.Client(command) as client:
            return (await client.list_tools()).tools, await client.call_tool("ollama_artifact_list", {})

    site.put()
    tools, listed = asyncio.run(use())
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == [
        "ollama_artifact_export_to_path"
    ]
    assert len(tools) == 9
    assert json.loads(listed.content[0].text)["result"]["total_matches"] == 1


def test_bad_flags_and_a_missing_extra_are_explained(site):
    assert cli("mcp", "--server", free_address(), "--export-root", site.out).returncode == 2
    assert "--allow-origin" in cli("mcp", "--allow-origin", "nonsense", stdin=subprocess.DEVNULL).stderr
    hidden = "import sys; sys.modules['mcp'] = None; import artifactd_server.__main__"
    assert (
        ".[mcp]"
        in subprocess.run([sys.executable, "-c", hidden, "mcp"], capture_output=True, text=True).stderr
    )
