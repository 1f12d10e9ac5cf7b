"""DiffArtifacts: what counts as a difference between two packs."""

import json

from artifactd_server.formats.packs.kinds import KINDS, LEADING_KEYS
from harness import INVALID, NOT_FOUND
from samples import pack


def diff(server, site, before, after, kind="incident"):
    reply = server.call(
        "DiffArtifacts", before=site.put("a", kind, **before), after=site.put("b", kind, **after)
    )
    assert (reply["before"]["slug"], reply["after"]["slug"]) == ("a", "b")
    return {section.pop("name"): section for section in reply.get("sections", [])}


def hypotheses(*entries):
    listed = [{"hypothesis": text, "confidence": level, "evidence_refs": [text]} for text, level in entries]
    return {"brief": {"root_cause_hypotheses": listed}}


def test_entries_match_on_their_leading_text(server, site):
    before, after = hypotheses(("kept", "low"), ("old", "low")), hypotheses(("new", "low"), ("kept", "high"))
    assert diff(server, site, before, after) == {
        "root_cause_hypotheses": {
            "added": [{"hypothesis": "new", "confidence": "low"}],
            "removed": [{"hypothesis": "old", "confidence": "low"}],
            "changed": [
                {
                    "before": {"hypothesis": "kept", "confidence": "low"},
                    "after": {"hypothesis": "kept", "confidence": "high"},
                }
            ],
        }
    }


def test_repeated_entries_are_counted(server, site):
    sections = diff(server, site, hypotheses(("a", "low"), ("a", "high")), hypotheses(("a", "high")))
    assert sections == {"root_cause_hypotheses": {"removed": [{"hypothesis": "a", "confidence": "low"}]}}


def test_order_numbering_and_empty_values_are_no_difference(server, site):
    brief = pack()["brief"]
    evidence = [
        {**entry, "id": f"e{9 - n}", "why_matched": None}
        for n, entry in enumerate(reversed(brief["evidence"]))
    ]
    surfaces = [{**entry, "evidence_refs": ["e9"]} for entry in brief["affected_surfaces"]]
    after = {"evidence": evidence, "affected_surfaces": surfaces, "coverage_notes": None, "weak": None}
    assert diff(server, site, {}, {"brief": after, "steps": [], "generated_at": None}) == {}


def test_texts_flags_and_triage(server, site):
    sections = diff(server, site, {"title": "x", "triage": None}, {"title": "y", "brief": {"weak": True}})
    assert sections["title"] == {"changed": [{"before": "x", "after": "y"}]}
    assert sections["weak"] == {"changed": [{"before": False, "after": True}]}
    assert sections["triage.errors"] == {"added": ["worker exited signal=SIGKILL"]}
    assert sections["triage.suspected_root_cause"]["changed"][0]["before"] is None


def test_what_the_messages_cannot_hold_is_compared_too(server, site):
    before = {"extracted_facts": {"scripts": {"test": "a"}, "entrypoints": ["x", 1], "license": "MIT"}}
    after = {"extracted_facts": {"scripts": [{"name": "test"}], "entrypoints": [True, "x"]}}
    assert diff(server, site, before, after, "repo") == {
        "extracted_facts.entrypoints": {"added": [True], "removed": [1]},
        "extracted_facts.scripts": {"changed": [{"before": {"test": "a"}, "after": [{"name": "test"}]}]},
        "extracted_facts.license": {"changed": [{"before": "MIT", "after": None}]},
    }


def test_odd_keys_are_sections_like_any_other(server, site):
    assert diff(server, site, {}, {"brief": {"\ud800": 1, "weak\0": False}}).keys() == {"\ufffd", "weak\0"}


def test_a_deep_value_still_decodes(server, site):
    deep = json.loads('{"a":' * 95 + "1" + "}" * 95)
    assert "[nested value omitted]" in str(diff(server, site, {}, {"brief": {"deep": deep}})["deep"])


def test_refusals(server, site):
    incident = site.put()
    assert server.outcome("DiffArtifacts", before=incident, after=site.put(kind="repo")) == INVALID
    assert server.outcome("DiffArtifacts", before=incident) == INVALID
    assert server.outcome("DiffArtifacts", before=incident, after={**incident, "slug": "absent"}) == NOT_FOUND


def test_every_kind_of_entry_has_a_key_to_match_on():
    for kind in KINDS.values():
        parts = [kind.descriptor.fields_by_name.get(name) for name in ("brief", "extracted_facts")]
        for field in (field for part in parts if part for field in part.message_type.fields):
            if field.is_repeated and field.message_type:
                assert LEADING_KEYS[field.message_type.name] in field.message_type.fields_by_name
