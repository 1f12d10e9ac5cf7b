"""Files as a fuzzer makes them, as editors save them, and as a reader catches them."""

import copy
import json
from typing import ClassVar

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import accounting
from artifactd_server.formats.documents.document import Document
from direct import Direct
from harness import EXAMPLES
from samples import FORM, STORE, pack, write

SAMPLES = [
    json.loads(path.read_text())
    for path in sorted([*STORE.glob("*/*.json"), *EXAMPLES.glob("definitions/*.json")])
]
KEYS = [
    "id",
    "fields",
    "item",
    "items",
    "enum",
    "default",
    "score",
    "weak",
    "ref",
    "key",
    "contents",
    "",
    "a/~",
    "\ud800",
]
TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("\ud800\udc00\0"), max_size=5)
NUMBERS = st.floats() | st.integers() | st.sampled_from([2**31, 2**53 + 1, 10**400, 1.0])
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT | st.datetimes().map(lambda time: f"{time.isoformat()}+05:30"),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS) | TEXT, inner, max_size=4)
    ),
    max_leaves=12,
)


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for member in value.values() if isinstance(value, dict) else value:
            yield from containers(member)


def changed(sample, data):
    document = copy.deepcopy(sample)
    for _ in range(data.draw(st.integers(1, 6))):
        places = list(containers(document))
        place = places[data.draw(st.integers(0, len(places) - 1))]
        if isinstance(place, list):
            place.insert(data.draw(st.integers(0, len(place))), data.draw(VALUES))
        else:
            place[data.draw(st.sampled_from([*place, *KEYS]) | TEXT)] = data.draw(VALUES)
    return document | {key: sample[key] for key in ("pack", "kind") if key in sample}


@given(st.sampled_from(SAMPLES), st.data())
def test_any_change_to_a_sample_is_served_and_accounted_for(sample, data):
    assert accounting.check(json.dumps(changed(sample, data)).encode()) == (2 if "pack" in sample else 1)


@given(st.data())
def test_any_change_to_an_index_gives_a_release_in_its_folder_or_an_error(data):
    index = json.loads((EXAMPLES / "registry/registry.json").read_text())
    index["items"].append({"name": "a", "version": "1", "path": data.draw(st.text("./%2e\\:a?", max_size=8))})
    assert accounting.check_index(json.dumps(index).encode()) >= 2
    accounting.check_index(json.dumps(changed(index, data)).encode())


@given(
    st.lists(
        st.sampled_from([*"[]{}:,-?&*!|>#'\"%\n\t a1", ": ", "- ", "&a ", "*a", "\n  ", "---", "!!int "])
    )
)
def test_any_yaml_is_described_as_its_twin_or_refused(pieces):
    accounting.check_yaml(b"kind: form\nfields: " + "".join(pieces).encode())


@given(st.sampled_from(SAMPLES), st.data(), st.booleans())
def test_yaml_gives_back_the_value_that_was_written(sample, data, as_flow):
    def mended(value):
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))

    value = mended(changed(sample, data))
    value["again"] = [value.get("fields")] * 2  # Written as aliases.
    text = yaml.dump(value, Dumper=QuotingDumper, sort_keys=False, default_flow_style=as_flow)
    assert json.dumps(Document(text.encode(), "probe", is_yaml=True).value) == json.dumps(value)


class QuotingDumper(yaml.SafeDumper):
    """It writes YAML 1.1, where `1e3` needs no quotes."""

    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"')

    yaml_representers: ClassVar = yaml.SafeDumper.yaml_representers | {str: represent_str}


@given(st.binary(max_size=40))
def test_other_bytes_are_a_failure_and_never_a_crash(content):
    assert accounting.check(content) == 0


SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR and tabs": lambda text: text.replace("\n", "\r").replace("\r  ", "\r\t").encode() + b"\r\r",
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 BE, no BOM": lambda text: text.encode("utf-16-be"),
    "escaped accents": lambda text: json.dumps(json.loads(text)).encode(),
    "reordered": lambda text: json.dumps(dict(reversed(json.loads(text).items()))).encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_same_result(server, site, save):
    for method, sample in (
        ("ReadArtifact", pack()),
        ("InspectArtifact", pack()),
        ("InspectArtifact", json.loads(FORM.read_text())),
    ):
        text = json.dumps({**sample, "title": "Révision 界 🚨"}, indent=2, ensure_ascii=False)
        clean, saved = (
            server.call(method, json_path=write(site.store, "a", content))
            for content in (text.encode(), save(text))
        )
        for reply in (clean, saved):
            assert "warnings" not in reply.pop("envelope")
            reply.get("metadata", {}).pop("json_sha256", None)
        assert saved == clean
        assert "Révision 界 🚨" in str(saved)


def test_any_key_but_pack_may_be_missing(server, site):
    for missing in pack().keys() - {"pack"}:
        path = write(
            site.store / "incident", "a", {key: value for key, value in pack().items() if key != missing}
        )
        assert missing not in server.call("ReadArtifact", json_path=path)["artifact"]["incident_pack"]
        assert (
            server.outcome("ExportToPath", pack="PACK_INCIDENT", slug="a", **site.to(overwrite=True)) == "OK"
        )


def test_a_legacy_encoding_is_refused_with_the_remedy(server, site):
    path = write(site.store, "a", json.dumps(pack(title="café au lait"), ensure_ascii=False).encode("cp1252"))
    error = server.call("InspectArtifact", json_path=path)["error"]
    assert error["code"] == "MALFORMED_ARTIFACT"
    assert "UTF-8" in error["hint"]
    assert "retryable" not in error


def test_a_file_cut_at_any_byte_is_called_half_written_and_then_reads(site):
    content = json.dumps(pack(title="é } \\ \x1b 🚨", n=-1.5e-7), ensure_ascii=False, indent=1).encode()
    direct = Direct(site)
    for size in range(len(content)):
        path = write(site.store, "a", content[:size])
        error = direct.call("InspectArtifact", json_path=path).error
        assert (error.code, error.retryable) == ("MALFORMED_ARTIFACT", True), content[:size][-20:]
    path.write_bytes(content)
    assert direct.call("ReadArtifact", json_path=path).metadata.evidence_count == 3
