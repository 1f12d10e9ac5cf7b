"""Snippets: a few lines about a pack."""


def snippet(server, ref):
    return server.call("ReadArtifact", **ref, include_snippet=True)["snippet"]


def test_an_incident_says_what_it_left_out_and_if_it_is_weak(server, site):
    causes = [{"hypothesis": f"cause{n}", "confidence": "low"} for n in range(9)]
    text = snippet(server, site.put(brief={"root_cause_hypotheses": causes, "weak": True}))
    assert "- cause2 (confidence: low)" in text
    assert "cause3" not in text
    assert "6 more" in text
    assert "weak" in text
    assert "probe" in text
    assert "weak" not in snippet(server, site.put())


def test_a_repo_has_its_thesis_and_runtime_hints(server, site):
    ref = site.put(
        kind="repo", brief={"repo_thesis": "It resizes."}, extracted_facts={"runtime_hints": ["Go 1.26"]}
    )
    assert {"It resizes.", "- Go 1.26"} <= set(snippet(server, ref).splitlines())


def test_a_release_note_is_quoted_and_marked_as_a_draft(server, site):
    note = "Set `a.b` <!here>:\n\n# Two {{x}}\n* see #412\n\n  - <@U1>\n"
    note += "1) first\n   - inner\n   line\n2) second\n404. gone"
    text = snippet(server, site.put(kind="change", brief={"release_note_draft": note}))
    assert "draft" in text
    assert text.replace("\u2060", "^").split("\n\n")[1].splitlines() == [
        "> Set `a.b` `<^!here>:`",
        ">",
        "> `#` Two `{^{x}}`",
        ">",
        "> - see `#412`",
        "> - `<^@U1>`",
        ">",
        "> 1. first • inner line",
        "> 2. second",
        ">",
        "> - `404`. gone",
    ]


def test_a_pack_with_nothing_in_it_still_has_one(server, site):
    for kind in ("incident", "repo", "change"):
        ref = site.put(kind=kind)
        (site.store / kind / "probe.json").write_text(f'{{"pack": "{kind}_pack", "brief": 7}}')
        assert "probe" in snippet(server, ref)
