"""Every tool, through the official TypeScript MCP client, which most hosts embed."""

import json
import subprocess

from harness import ARTIFACTD, EXAMPLES, REPO
from samples import pack_of_size, write


def test_every_tool(site, origin):
    origin.publish(EXAMPLES / "registry")
    for kind in ("incident", "repo", "change"):
        site.put(kind=kind, title="Lone \ud800 and 界")
    write(site.store / "incident", "large", pack_of_size(1_000_000))
    probe, large = ({"pack": "incident_pack", "slug": slug} for slug in ("probe", "large"))
    calls = [
        ("ollama_artifact_list", {"limit": None, "pack": ""}, '"total_matches":4'),
        ("ollama_artifact_read", probe, "Lone \\ud800 and 界"),
        ("ollama_artifact_read", large, '"cut":[{"pointer":"/result/artifact/brief/evidence"'),
        ("ollama_artifact_diff", {"a": probe, "b": json.dumps(large)}, '"title":{'),
        ("ollama_artifact_export_to_path", probe | site.to(), '"overwrote":false'),
        ("ollama_artifact_incident_note_snippet", {"slug": "probe"}, "Possible causes"),
        ("ollama_artifact_onboarding_section_snippet", {"slug": "probe"}, "About this repository"),
        ("ollama_artifact_release_note_snippet", {"slug": "probe"}, "draft"),
        ("get_registry", {"registry_url": origin.url}, '"current_edition":"2026"'),
        (
            "inspect_artifact",
            {"source": "registry", "registry_url": origin.url, "artifact_name": "room-booking"},
            '"source_sha256"',
        ),
    ]
    failing = [("inspect_artifact", {"source": "artifact", "artifact": "a: b"}), ("absent", {})]
    server = [*ARTIFACTD, "mcp", *site.flags, "--allow-origin", origin.url]
    sent = json.dumps([call[:2] for call in calls + failing])
    answer = json.loads(
        subprocess.check_output(["node", REPO / "tools/call-mcp-tools.js", *server], input=sent, text=True)
    )

    assert {tool["name"] for tool in answer["tools"]} == {name for name, *_ in calls}
    assert str(site.store) in answer["instructions"]
    *results, unloadable, unknown = answer["results"]
    for (name, _, expected), result in zip(calls, results, strict=True):
        assert not result["isError"], name
        assert expected in result["content"][0]["text"]
        assert len(result["content"][0]["text"].encode()) <= 28_000
    assert (unloadable["isError"], unknown["code"]) == (True, -32602)
