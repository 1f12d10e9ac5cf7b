"""The same MCP calls to `artifactd mcp` and to the real ollama-intern-mcp."""

import json
import re

import pytest

import agent
from samples import STORE, write

SNIPPETS = {
    "incident_pack": "incident_note",
    "repo_pack": "onboarding_section",
    "change_pack": "release_note",
}


@pytest.fixture
def both(site, origin):
    for sample in STORE.glob("*/*.json"):
        # The original reports the paths that a file records, so these must be the true ones.
        path = site.store / sample.parent.name / sample.name
        recorded = {"markdown_path": str(path.with_suffix(".md")), "json_path": str(path)}
        content = json.loads(sample.read_text()) | {"artifact": recorded}
        write(path.parent, path.stem, content, sample.with_suffix(".md").read_bytes())
    agents = agent.ours(*site.flags), agent.peer(site.store, site.top, origin.url)
    yield agents
    for one in agents:
        one.stop()


def test_every_tool_takes_the_originals_arguments(both):
    ours, theirs = (
        {tool["name"]: tool["inputSchema"] for tool in one.ask("tools/list")["tools"]} for one in both
    )
    for name in ours.keys() - {"inspect_artifact", "get_registry"}:
        assert theirs[name]["properties"].keys() <= ours[name]["properties"].keys()
        assert set(theirs[name].get("required", ())) == set(ours[name].get("required", ()))


@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"limit": 2},
        {"pack": "repo_pack"},
        {"weak_only": True},
        {"strong_only": True},
        {"date_after": "2026-11-03"},
    ],
)
def test_listings_are_equal(both, filters):
    ours, theirs = (one.tool("ollama_artifact_list", **filters) for one in both)
    assert theirs["result"].pop("duplicates") == []
    ours["result"].pop("next_page_token", None)  # The original has no pages.
    assert ours["result"] == theirs["result"]
    assert theirs.keys() - ours.keys() == {"hardware_profile", "residency"}
    assert ours.keys() <= theirs.keys()


def test_reads_snippets_and_exports_are_equal(both, site):
    for item in both[1].call("list")["items"]:
        identity = {"pack": item["pack"], "slug": item["slug"]}
        for arguments in (identity, {"json_path": item["json_path"]}):
            assert both[0].call("read", **arguments) == both[1].call("read", **arguments)
        ours, theirs = (one.call(f"{SNIPPETS[item['pack']]}_snippet", slug=item["slug"]) for one in both)
        assert ours.keys() == theirs.keys()
        assert ours["metadata"] == theirs["metadata"]
        exports = []
        for one in both:
            result = one.call("export_to_path", **identity, **site.to())
            exports.append(
                re.sub(result["exported_at"], "", json.dumps([result, (site.out / "a.md").read_text()]))
            )
            (site.out / "a.md").unlink()
        assert exports[0] == exports[1]


def test_diffs_agree(both):
    b, a = (
        {"pack": one["pack"], "slug": one["slug"]}
        for one in both[1].call("list", pack="incident_pack")["items"]
    )
    ours, theirs = (one.call("diff", a=a, b=b) for one in both)
    our_causes, their_causes = (one.pop("diff")["root_cause_hypotheses"] for one in (ours, theirs))
    assert ours == theirs
    assert all(our_causes[side] == their_causes[side] for side in ("added", "removed"))
