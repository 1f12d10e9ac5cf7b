"""ReadArtifact: finding a pack, and serving all that is in it."""

import base64
import hashlib
import json
import os
from unicodedata import normalize

import grpc
import pytest
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool

from artifactd_server.formats.packs.conversion import message_converter
from harness import DENIED, INVALID, NOT_FOUND, SERVICE, error_info
from samples import STORE, pack, write


def without_defaults(value):
    if isinstance(value, dict):
        return {key: without_defaults(member) for key, member in value.items() if member}
    return [without_defaults(member) for member in value] if isinstance(value, list) else value


@pytest.mark.parametrize("sample", sorted(STORE.glob("*/*.json")), ids=lambda path: path.stem)
def test_a_pack_arrives_key_for_key(server, site, sample):
    path = write(site.store / sample.parent.name, sample.stem, sample.read_bytes())
    file = json.loads(sample.read_text())
    reply = server.call("ReadArtifact", pack=f"PACK_{sample.parent.name.upper()}", slug=sample.stem)
    assert reply["artifact"] == {file.pop("pack"): without_defaults(file)}
    assert server.call("ReadArtifact", json_path=path)["artifact"] == reply["artifact"]
    assert "warnings" not in reply["envelope"]


def test_metadata_says_where_the_files_are_now(server, site):
    assert server.call("ReadArtifact", **site.put("renamed"))["metadata"] == {
        "pack": "PACK_INCIDENT",
        "slug": "renamed",
        "title": "Thumbnail workers restart in a loop",
        "created_at": "2026-11-03T09:15:40.027Z",
        "corpus_used": {"name": "runbooks", "chunks_used": 1},
        "evidence_count": 3,
        "section_counts": {
            "root_cause_hypotheses": 2,
            "affected_surfaces": 1,
            "timeline_clues": 1,
            "next_checks": 1,
        },
        "md_path": f"{site.store}/incident/renamed.md",
        "json_path": f"{site.store}/incident/renamed.json",
        "json_sha256": hashlib.sha256((site.store / "incident/renamed.json").read_bytes()).hexdigest(),
    }


def test_the_envelope(server, site):
    first, second = (server.call("ReadArtifact", **site.put())["envelope"] for _ in range(2))
    assert (first["tier_used"], first["backend"]) == ("instant", "local")
    assert first["elapsed_ms"] > 0
    assert "artifactd/" in first["served_by"]
    assert first["run_id"] != second["run_id"]


def test_what_does_not_fit_is_set_aside_and_the_rest_served(server, site):
    facts = {
        "package_names": ["a", None, 3.5],
        "scripts": {"test": "pytest"},
        "config_files": "setup.cfg",
        "a/b~": None,
    }
    reply = server.call("ReadArtifact", **site.put(kind="repo", extracted_facts=facts, schema_version=True))
    assert reply["artifact"]["repo_pack"]["extracted_facts"] == {"package_names": ["a"]}
    assert reply["envelope"]["warnings"]
    assert reply["artifact"]["unrecognized"] == {
        "/schema_version": "true",
        "/extracted_facts/package_names/1": "null",
        "/extracted_facts/package_names/2": "3.5",
        "/extracted_facts/scripts": '{"test": "pytest"}',
        "/extracted_facts/config_files": '"setup.cfg"',
        "/extracted_facts/a~1b~0": "null",
    }


@pytest.mark.parametrize(
    "text, served",
    [
        ("2026-11-03T10:15:40.1234567+01:00", "2026-11-03T09:15:40.123456700Z"),
        ("1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.500Z"),
        ("2026-11-03t09:15:40z", "2026-11-03T09:15:40Z"),
        ("2026-11-03 10:15:40+0100", "2026-11-03T09:15:40Z"),
        ("2026-11-03T09:15:40", None),
        ("0001-01-01T00:00:00+01:00", None),
        ("yesterday", None),
    ],
)
def test_a_time_is_exact_or_set_aside(server, site, text, served):
    reply = server.call("ReadArtifact", **site.put(generated_at=text))
    assert (
        reply["metadata"].get("created_at")
        == reply["artifact"]["incident_pack"].get("generated_at")
        == served
    )
    assert ("unrecognized" in reply["artifact"]) == (served is None)


def test_a_number_too_large_for_a_double_stays_json(server, site):
    path = write(site.store, "a", b'{"pack": "repo_pack", "x": [-1e400, "\\"Infinity"]}')
    assert server.call("ReadArtifact", json_path=path)["artifact"]["unrecognized"] == {
        "/x": '[-1e999, "\\"Infinity"]'
    }


def test_a_lone_surrogate_becomes_the_replacement_character(server, site):
    assert server.call("ReadArtifact", **site.put(title="cut \ud83d"))["metadata"]["title"] == "cut \ufffd"


def test_a_newer_schema_is_served_with_a_warning(server, site):
    assert (
        "schema_version 2"
        in server.call("ReadArtifact", **site.put(schema_version=2))["envelope"]["warnings"][0]
    )


def test_markdown_and_raw_json_come_on_request(server, site):
    ref = site.put(markdown=b"\xef\xbb\xbf# caf\xe9\r\n")
    assert not {"markdown", "raw_json", "provenance_header"} & server.call("ReadArtifact", **ref).keys()
    reply = server.call("ReadArtifact", **ref, include_markdown=True, include_raw_json=True)
    assert reply["markdown"] == "# caf\ufffd\r\n"
    assert reply["envelope"]["warnings"]
    assert "  slug:         probe\n" in reply["provenance_header"]
    assert base64.b64decode(reply["raw_json"]) == (site.store / "incident/probe.json").read_bytes()
    (site.store / "incident/probe.md").unlink()
    assert server.outcome("ReadArtifact", **ref, include_markdown=True) == "NOT_FOUND/MARKDOWN_NOT_FOUND"


def test_an_edit_shows_at_once_even_with_the_same_size_and_time(server, site):
    for title in ("one", "two", "one"):
        ref = site.put(title=title)
        os.utime(site.store / "incident/probe.json", (0, 0))
        assert server.call("ReadArtifact", **ref)["metadata"]["title"] == title


@pytest.mark.parametrize("stored, asked", [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_slug_is_found_in_either_normal_form(server, site, stored, asked):
    ref = site.put(slug := normalize(stored, "café"))
    assert server.call("ReadArtifact", **{**ref, "slug": normalize(asked, slug)})["metadata"]["slug"] == slug


def test_a_new_field_of_any_integer_or_enum_type_needs_no_code():
    file = text_format.Parse(
        """name: "new.proto" syntax: "proto3"
        enum_type { name: "Risk" value { name: "RISK_UNSPECIFIED" number: 0 }
          value { name: "RISK_LOW" number: 1 } }
        message_type { name: "New" field { name: "size" number: 1 type: TYPE_INT64 }
          field { name: "risks" number: 2 type: TYPE_ENUM type_name: "Risk" label: LABEL_REPEATED } }""",
        FileDescriptorProto(),
    )
    pool, misfits = DescriptorPool(), []
    pool.Add(file)
    convert = message_converter(pool.FindMessageTypeByName("New"))
    assert convert({"size": 2**40, "risks": ["low", "dire"]}, None, misfits) == {"size": 2**40, "risks": [1]}
    assert [value for _, value in misfits] == ["dire"]


def test_identity_is_the_pack_in_the_file_not_the_folder(server, site):
    ref = site.put(folder=site.store / "repo")
    assert server.outcome("ReadArtifact", **ref) == "OK"
    assert server.outcome("ReadArtifact", pack="PACK_REPO", slug="probe") == NOT_FOUND


def test_two_files_with_one_identity_are_both_named(server, site):
    site.put()
    site.put(folder=site.extra)
    outcome = server.outcome("ReadArtifact", **site.put(), extra_artifact_dirs=[site.extra])
    assert outcome == "FAILED_PRECONDITION/AMBIGUOUS_IDENTITY"
    assert "incident/probe.json" in server.message
    assert "extra/probe.json" in server.message


def test_one_file_by_two_routes_counts_once(server, site):
    (site.extra / "alias").symlink_to(site.store / "incident")
    dirs = [site.extra / "alias", f"{site.store}/incident/", site.extra / "absent"]
    assert server.outcome("ReadArtifact", **site.put(), extra_artifact_dirs=dirs) == "OK"


def test_a_broken_file_fails_the_call_only_where_the_pack_belongs(server, site):
    write(site.store / "repo", "probe", b"nonsense")
    assert server.outcome("ReadArtifact", pack="PACK_INCIDENT", slug="probe") == NOT_FOUND
    assert "repo/probe.json" in server.message
    assert "repo/probe.json" in server.call("ReadArtifact", **site.put())["envelope"]["warnings"][0]
    assert (
        server.outcome("ReadArtifact", pack="PACK_REPO", slug="probe")
        == "FAILED_PRECONDITION/MALFORMED_ARTIFACT"
    )


@pytest.mark.parametrize("content", [[], {"pack": ["incident_pack"]}, {"kind": "form"}])
def test_other_json_is_unrecognized(server, site, content):
    path = write(site.store, "other", content)
    assert server.outcome("ReadArtifact", json_path=path) == "FAILED_PRECONDITION/UNRECOGNIZED_ARTIFACT"


def test_a_path_in_a_read_root_needs_its_extra_dir(server, site):
    path = write(site.extra / "deep", "probe", pack())
    assert server.outcome("ReadArtifact", json_path=path) == DENIED
    assert server.outcome("ReadArtifact", json_path=path, extra_artifact_dirs=[site.extra]) == "OK"


def test_a_missing_default_root_is_an_empty_store(start, tmp_path):
    server = start(bare=True, env={"HOME": str(tmp_path)})
    assert server.outcome("ReadArtifact", pack="PACK_REPO", slug="a") == NOT_FOUND
    assert server.health() == "SERVING"
    assert "artifacts" not in server.call("ListArtifacts")


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"slug": "a"},
        {"pack": "PACK_REPO"},
        {"pack": 9, "slug": "a"},
        {"slug": "a", "json_path": "/a.json"},
        *({"pack": "PACK_REPO", "slug": slug} for slug in ("a/b", "..", "a\0", "é" * 126)),
        *({"json_path": path} for path in ("a.json", "/a/../b.json", "/a.md", "/a.json/", "/\0.json")),
        {"json_path": "/" + "é" * 200_000 + ".json"},
        {"pack": "PACK_REPO", "slug": "a", "extra_artifact_dirs": ["/a"] * 65},
    ],
    ids=lambda fields: ascii(fields)[:50],
)
def test_a_bad_request_is_invalid(server, fields):
    assert server.outcome("ReadArtifact", **fields) == INVALID


def test_bytes_that_are_no_request_are_invalid(server):
    with pytest.raises(grpc.RpcError) as caught:
        server.channel.unary_unary(f"/{SERVICE}/ReadArtifact")(b"\xff\xff\xff")
    assert error_info(caught.value).reason == "INVALID_REQUEST"
