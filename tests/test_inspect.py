"""InspectArtifact: the outlines of definitions and packs, and their limits."""

import json

import pytest

from harness import DENIED, EXAMPLES, INVALID
from samples import FORM, pack, write

OMITTED = "[nested value omitted]"


def inspect(server, definition, **options):
    text = json.dumps({"kind": "form", "name": "f", **definition})
    return server.call("InspectArtifact", artifact_json=text, **options)


def test_a_form(server):
    reply = server.call("InspectArtifact", artifact_json=FORM.read_text())
    sections, fields = reply["sections"], reply["sections"]["fields"]
    assert (reply["artifact_kind"], reply["name"], reply["version"]) == (
        "ARTIFACT_KIND_FORM",
        "equipment-loan",
        "1.2.0",
    )
    assert sorted(fields, key=lambda key: fields[key]["position"]) == list(
        json.loads(FORM.read_text())["fields"]
    )
    assert (fields["days"]["min"], fields["days"]["default"], fields["days"]["required"]) == (1, 7, True)
    assert (fields["reason"]["required_when"], fields["reason"]["max_length"]) == ("isLongLoan", 200)
    assert fields["accessories"]["items"] == {"type": "text"}
    assert fields["contact"]["fields"]["phone"]["position"] == 2
    assert sections["metadata"]["code"] == "TL-1"
    assert sections["annexes"] == [{"id": "photoId", "title": "Photo ID", "required": True}]
    assert sections["layers"] == [{"id": "receipt", "kind": "inline", "mime_type": "text/markdown"}]
    assert sections["totals"] == {
        "fields": 5,
        "parties": 1,
        "annexes": 1,
        "items": 0,
        "layers": 1,
        "defs": 1,
        "rules": 1,
    }
    assert "truncated" not in reply
    assert "warnings" not in reply["envelope"]


@pytest.mark.parametrize(
    "name, kind, ids",
    [
        ("loan-packet", "BUNDLE", ["loan", "notice"]),
        ("return-check", "CHECKLIST", ["complete", "working"]),
        ("safety-notice", "DOCUMENT", []),
    ],
)
def test_the_other_kinds_by_path(server, site, name, kind, ids):
    path = write(site.extra, name, (EXAMPLES / f"definitions/{name}.json").read_bytes())
    reply = server.call("InspectArtifact", json_path=path, extra_artifact_dirs=[site.extra])
    assert reply["artifact_kind"] == f"ARTIFACT_KIND_{kind}"
    assert [item["id"] for item in reply["sections"].get("items", [])] == ids


def test_every_key_has_a_field_or_is_in_extra_or_is_warned_of(server):
    field = {"currency": "EUR", "step": 0.5, "sensitive": True, "new": {"a": [None]}, "id": 7}
    about = {"instructions": {"text": "Use ink."}, "contents": [1], "empty": None}
    edition = {"key": "k", "label": "l", "date": "d", "effectiveFrom": "e", "new": 1}
    reply = inspect(
        server, {"$schema": "s", "issuer": "Us", "edition": edition, **about, "fields": {"f": field}}
    )
    assert reply["sections"]["fields"]["f"] == {"position": 1, "extra": field}
    assert reply["sections"]["metadata"] == {
        "name": "f",
        "issuer": "Us",
        "edition": {"key": "k", "label": "l", "date": "d", "effective_from": "e"},
        "extra": about,
    }
    [warning] = reply["envelope"]["warnings"]
    assert "/edition/new" in warning


def test_a_vast_extra_gives_way_to_the_sections(server):
    reply = inspect(server, {"notes": [["x" * 4000] * 500] * 3, "fields": {"f": {"type": "text"}}})
    assert reply["sections"]["fields"]["f"]["type"] == "text"
    assert "extra" not in reply["sections"]["metadata"]
    assert reply["truncated"]
    assert "extra" in reply["envelope"]["warnings"][0]


def test_choices_inside_a_list_of_fieldsets(server):
    item = {"type": "fieldset", "fields": {"kind": {"enum": [{"value": "dog"}]}}}
    field = inspect(server, {"fields": {"pets": {"item": item}}})["sections"]["fields"]["pets"]
    assert field["item"]["fields"]["kind"]["enum"] == [{"value": "dog"}]
    assert field["items"]["type"] == "fieldset"


def test_a_bundles_inline_members(server, site):
    def bundle(**members):
        return {"kind": "bundle", "contents": [{"key": key, "artifact": one} for key, one in members.items()]}

    form = {"kind": "form", "name": "inner", "fields": {"f": {"label": 7}}}
    outer = bundle(a=bundle(b=form), odd={"name": "no kind"}, linked=None)
    reply = inspect(server, outer, bundle_item="a/b")
    assert (reply["name"], reply["artifact_kind"]) == ("inner", "ARTIFACT_KIND_FORM")
    assert "/contents/0/artifact/contents/0/artifact/fields/f/label" in reply["envelope"]["warnings"][0]
    for key in ("b", "linked", "a/", "a/b/c"):
        assert inspect(server, outer, bundle_item=key)["error"]["code"] == "ARTIFACT_NOT_FOUND"
    assert inspect(server, outer, bundle_item="odd")["error"]["code"] == "UNRECOGNIZED_ARTIFACT"
    assert (
        server.call("InspectArtifact", stored=site.put(), bundle_item="a")["error"]["code"]
        == "ARTIFACT_NOT_FOUND"
    )


def test_a_pack(server, site):
    reply = server.call("InspectArtifact", stored=site.put())
    sections = reply["sections"]
    assert (reply["artifact_kind"], reply["name"], reply["version"]) == (
        "ARTIFACT_KIND_INCIDENT",
        "probe",
        "1",
    )
    assert reply["description"] == sections["items"][0]["hypothesis"]
    assert sections["items"][-1]["id"] == "next_checks/0"
    assert [annex["id"] for annex in sections["annexes"]] == ["e1", "e2", "e3"]
    assert [layer["path"] for layer in sections["layers"]] == [
        f"{site.store}/incident/probe.{end}" for end in ("md", "json")
    ]
    inline = server.call("InspectArtifact", artifact_json=json.dumps(pack()))
    assert inline["name"] == pack()["slug"]
    assert inline["sections"]["items"] == sections["items"]


def test_only_the_first_entries_of_the_requested_sections(server):
    definition = {
        "fields": {key: {} for key in "cba"},
        "rules": {"r": {"expr": "a"}},
        "parties": list(range(9)),
    }
    reply = inspect(server, definition, max_items=2, sections=["SECTION_FIELDS", "SECTION_RULES"])
    assert reply["truncated"]
    assert reply["sections"] == {
        "fields": {"c": {"position": 1}, "b": {"position": 2}},
        "rules": [{"id": "r", "expr": "a"}],
        "totals": {"fields": 3, "rules": 1},
    }
    assert "truncated" not in inspect(server, definition, max_items=3, sections=["SECTION_FIELDS"])


def test_where_an_entrys_id_comes_from(server):
    definition = {"parties": {"key": {"id": "own"}, "b": {"id": None}}, "items": [{}, "bare"]}
    sections = inspect(server, definition)["sections"]
    assert sections["parties"] == [{"id": "own"}, {"id": "b"}]
    assert sections["items"] == [{"id": "0"}, {"id": "1", "value": "bare"}]


@pytest.mark.parametrize("default", [False, 0, "", [], {}])
def test_empty_defaults_survive(server, default):
    served = inspect(server, {"fields": {"f": {"default": default}}})["sections"]["fields"]["f"]["default"]
    assert served == default
    assert isinstance(served, bool) == isinstance(default, bool)


def test_a_value_that_its_slot_cannot_hold_is_left_out(server):
    field = {
        "label": 7,
        "min": float("nan"),
        "max": 2**53 + 1,
        "minLength": 1.5,
        "enum": [1, float("inf")],
        "visible": 0,
    }
    reply = inspect(server, {"version": 2, "fields": {"f": field}, "parties": "none"})
    assert reply["sections"]["fields"]["f"] == {"position": 1, "enum": [1]}
    assert "truncated" not in reply
    assert len(reply["envelope"]["warnings"]) == 8


def test_depth_is_marked_and_is_no_truncation(server):
    field = {"type": "text"}
    for _ in range(6):
        field = {"type": "fieldset", "fields": {"f": field}}
    reply = inspect(server, {**field, "parties": [{"a": [[["kept", ["lost"]]]]}]})
    assert reply["sections"]["parties"][0]["a"] == [[["kept", [OMITTED]]]]
    assert "truncated" not in reply
    shown = reply["sections"]
    for _ in range(5):
        shown = shown["fields"]["f"]
    assert shown == {"position": 1, "type": OMITTED}


def test_wide_values_are_cut_with_a_warning_that_says_where(server):
    reply = inspect(
        server, {"fields": {"f": {"enum": list(range(501)), "fields": {n: {} for n in range(501)}}}}
    )
    field = reply["sections"]["fields"]["f"]
    assert (len(field["enum"]), len(field["fields"]), reply["truncated"]) == (500, 500, True)
    assert "/fields/f/enum" in reply["envelope"]["warnings"][0]


def test_many_small_values_are_whole_if_the_reply_fits(server):
    fields = {f"f{n}": {"enum": [{"value": "v", "label": "l"}] * 250} for n in range(300)}
    reply = server.begin(
        "InspectArtifact", artifact_json=json.dumps({"kind": "form", "fields": fields}), max_items=500
    ).result()
    assert len(reply.sections.fields) == 300
    assert not reply.truncated


def test_a_long_text_is_whole_if_the_reply_fits(server):
    reply = inspect(server, {"fields": {"f": {"label": "x" * 3_000_000}}})
    assert len(reply["sections"]["fields"]["f"]["label"]) == 3_000_000
    assert "truncated" not in reply


@pytest.mark.parametrize(
    "definition",
    [
        {"title": "é" * 1_200_000},
        {
            "fields": {
                f"f{n}": {"label": "x" * 4000, "pattern": "y" * 4000, "format": "z" * 4000}
                for n in range(500)
            }
        },
        {"items": [{"grid": [[0] * 500] * 4}] * 500},
        {"layers": {"k" * 5_000_000: {}}},
    ],
    ids=["text", "fields", "numbers", "key"],
)
def test_a_reply_always_fits_a_default_client(server, definition):
    reply = server.begin(
        "InspectArtifact", artifact_json=json.dumps({"kind": "form", **definition}), max_items=500
    ).result()
    assert reply.truncated
    assert any("for size" in warning for warning in reply.envelope.warnings)


def test_load_failures_are_in_the_reply_and_bad_requests_are_statuses(server, site):
    for source, code in (
        ({"stored": {"pack": "PACK_REPO", "slug": "absent"}}, "ARTIFACT_NOT_FOUND"),
        ({"artifact_json": ""}, "MALFORMED_ARTIFACT"),
        ({"artifact_json": '{"kind": ["form"]}'}, "UNRECOGNIZED_ARTIFACT"),
    ):
        reply = server.call("InspectArtifact", **source)
        assert reply.keys() == {"envelope", "error"}
        assert reply["error"]["code"] == code
        assert reply["error"]["hint"]
    for options in ({"max_items": 0}, {"max_items": 501}, {"sections": [0]}, {"sections": [99]}):
        assert server.outcome("InspectArtifact", artifact_json="{}", **options) == INVALID
    assert server.outcome("InspectArtifact") == INVALID
    assert server.outcome("InspectArtifact", json_path=site.secret / "a.json") == DENIED


def test_what_an_outline_leaves_out_is_counted(server):
    def inspect(**keys):
        reply = server.call(
            "InspectArtifact", artifact_json=json.dumps({"kind": "form", "name": "f", **keys})
        )
        return reply["sections"], reply["envelope"].get("warnings", [])

    deep = {"a": {"b": {"c": {"d": {"e": 1, "f": 2}}}}}
    assert inspect(parties={"p": deep, "q": deep})[1] == [
        '4 value(s) were omitted for depth, from "/parties/p/a/b/c/d/e" on.'
    ]
    assert inspect(fields={"rows": {"item": {"fields": {"x": {"enum": [{"value": 1}]}}}}})[1] == []
    sections, warnings = inspect(tests=[deep] * 17, layers={"pdf": {"checksum": "sha256:00"}})
    assert warnings == ["The form's 17 tests were left out."]
    assert "extra" not in sections["metadata"]
    assert sections["layers"][0]["checksum"] == "sha256:00"
