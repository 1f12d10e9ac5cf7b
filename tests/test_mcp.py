import asyncio
import json
import subprocess
import sys

import mcp
import pytest

import agent as agents
from harness import ARTIFACTD, EXAMPLES, cli, free_address
from samples import pack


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
        ("ollama_artifact_list", {"search": "a"}, "INVALID_REQUEST"),
        ("absent", {}, "INVALID_REQUEST"),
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
    assert not agent.is_error
    assert reply["error"]["code"] == "ARTIFACT_NOT_FOUND"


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
    assert len(tools) == 8
    assert json.loads(listed.content[0].text)["result"]["total_matches"] == 1


def test_bad_flags_and_a_missing_extra_are_explained(site):
    assert cli("mcp", "--server", free_address(), "--export-root", site.out).returncode == 2
    assert "--allow-origin" in cli("mcp", "--allow-origin", "nonsense", stdin=subprocess.DEVNULL).stderr
    hidden = "import sys; sys.modules['mcp'] = None; import artifactd_server.__main__"
    assert (
        ".[mcp]"
        in subprocess.run([sys.executable, "-c", hidden, "mcp"], capture_output=True, text=True).stderr
    )
