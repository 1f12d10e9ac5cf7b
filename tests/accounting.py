"""What must hold for any bytes at all. Both fuzzers check this."""

import json
import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import unquote, urljoin

from google.protobuf.message import Message

from artifactd.v1.diff_pb2 import DiffArtifactsResponse
from artifactd.v1.inspect_pb2 import InspectArtifactResponse
from artifactd.v1.read_pb2 import ReadArtifactResponse
from artifactd_server.errors import Failure
from artifactd_server.formats.definitions import inspection
from artifactd_server.formats.definitions.registry_index import Wanted, find_release
from artifactd_server.formats.documents import json_text
from artifactd_server.formats.documents.document import Document, decode
from artifactd_server.formats.packs import comparison, kinds, summaries

EVERYTHING = inspection.View(frozenset(kinds.SECTIONS), 100, stored=False)


def check(content):
    """Return the number of conversions that gave a reply. Any other way out is a Failure or a bug."""
    document, replies = Document(content, "/store/probe.json"), 0
    try:
        wire = inspection.describe(document, EVERYTHING).wire
        assert InspectArtifactResponse.FromString(wire).artifact_kind
        assert len(wire) < 4 << 20
        replies += 1
        wire = summaries.convert(document, summaries.summarize(document)).SerializeToString()
    except Failure:
        return replies
    converted, file = ReadArtifactResponse.FromString(wire), json.loads(content)
    as_lists = json.loads(content, object_pairs_hook=lambda pairs: [value for _, value in pairs])
    assert json_text.count_values(decode(content, "")) == _values_in(as_lists)
    artifact = converted.artifact
    kind, strays = summaries.kind_of(file), dict(artifact.unrecognized)
    assert converted.envelope.warnings or not strays
    _account(getattr(artifact, file.pop("pack")), file, "", strays)
    assert not strays, "unrecognized has something that the file does not"

    same, different = DiffArtifactsResponse(), DiffArtifactsResponse()
    comparison.compare(kind.descriptor, file, json.loads(content), same)
    comparison.compare(kind.descriptor, file, {}, different)
    assert not same.sections
    assert DiffArtifactsResponse.FromString(different.SerializeToString()) == different
    return replies + 1


def _values_in(value):
    return 1 + sum(map(_values_in, value)) if isinstance(value, list) else 1


def _mended(text):
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _is_stray(value, pointer, strays):
    if pointer not in strays:
        return False
    assert _mended(json.dumps(json.loads(strays.pop(pointer)), ensure_ascii=False)) == _mended(
        json.dumps(value, ensure_ascii=False)
    )
    return True


def _account(served, value, pointer, strays):
    """Assert that `value` is all in `served` or in `strays`, and that `served` has nothing else."""
    if hasattr(served, "ToDatetime"):
        assert served.ToDatetime(UTC) == datetime.fromisoformat(value.upper())
    elif isinstance(served, Message):
        typed, seen = set(), set()
        for key, member in value.items():
            at = f"{pointer}/{_mended(key).replace('~', '~0').replace('/', '~1')}"
            if at in seen:  # Two keys that differ only in their lone surrogates.
                at = next(other for other in sorted(strays, key=len) if other.startswith(at + "\ufffd"))
                del strays[at]
            elif not _is_stray(member, at, strays):
                field = served.DESCRIPTOR.fields_by_name[key]
                if member is not None:
                    assert not field.has_presence or served.HasField(key)
                    _account(getattr(served, key), member, at, strays)
                    typed.add(key)
            seen.add(at)
        assert {field.name for field, _ in served.ListFields()} <= typed
    elif isinstance(value, list):
        kept = [
            (n, member) for n, member in enumerate(value) if not _is_stray(member, f"{pointer}/{n}", strays)
        ]
        for one, (n, member) in zip(served, kept, strict=True):
            _account(one, member, f"{pointer}/{n}", strays)
    elif isinstance(value, str):
        assert served == _mended(value)
    else:
        assert served == value
        assert math.isfinite(value)
        assert isinstance(served, bool) == isinstance(value, bool)


def check_yaml(content):
    """Return whether it was YAML. If so, it is described exactly as its JSON twin is."""
    document = Document(content, "probe", is_yaml=True)
    try:
        value = document.value
    except Failure as failure:
        assert failure.code in ("MALFORMED_ARTIFACT", "TOO_LARGE")
        return False
    if isinstance(value, dict) and value.get("kind") in ("form", "bundle") and "pack" not in value:
        with suppress(ValueError):  # An integer with too many digits for JSON.
            twin = Document(json.dumps(value).encode(), "probe")
            reply, warnings = _described(twin)
            assert _described(document) == (reply, document.warnings + warnings)
    return True


def _described(document):
    wire, warnings = inspection.describe(document, EVERYTHING)
    return InspectArtifactResponse.FromString(wire), warnings


def check_index(content):
    """Return how many releases were found. None of them may leave the registry's folder."""
    found = 0
    for wanted in (Wanted("room-booking"), Wanted("room-booking", "2027", "1.0.0"), Wanted("a", "", "1")):
        try:
            path = find_release(Document(content, "probe"), wanted).path
        except Failure as failure:
            assert failure.code in ("MALFORMED_ARTIFACT", "TOO_LARGE", "ARTIFACT_NOT_FOUND")
            continue
        assert re.fullmatch(r"[\w%@:+,=.~/-]+", path, re.ASCII)
        assert ".." not in unquote(path).split("/")
        assert urljoin("http://a/b/", f"./{path}") == f"http://a/b/{path}"
        found += 1
    return found
