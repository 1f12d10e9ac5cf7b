"""BatchReadArtifacts, and naming a pack by its path."""

import sys

import pytest

from harness import DENIED, INVALID, MIB, SERVICE, eventually, request
from samples import write


def outcomes(reply):
    return [
        one["error"]["code"] if "error" in one else one["artifact"]["metadata"]["slug"]
        for one in reply["results"]
    ]


def test_a_path_names_a_pack_wherever_an_identity_does(server, site):
    site.put(title="Old")
    site.put(folder=site.extra, title="New", markdown=b"Second")
    site.put(kind="repo")
    old, new, repo = (
        {"json_path": f"{site.top}/{one}/probe.json"} for one in ("store/incident", "extra", "store/repo")
    )
    there = {"extra_artifact_dirs": [site.extra]}
    assert server.call("DiffArtifacts", before=old, after=new, **there)["sections"][0]["name"] == "title"
    assert server.outcome("DiffArtifacts", before=old, after=repo) == INVALID
    assert server.outcome("DiffArtifacts", before=old, after=new) == DENIED
    assert server.call("InspectArtifact", stored=new, **there)["title"] == "New"
    assert server.outcome("ExportToPath", **new, slug="probe", **site.to(), **there) == INVALID
    assert server.call("ExportToPath", **new, **site.to(), **there)["provenance"]["pack"] == "PACK_INCIDENT"
    assert (site.out / "a.md").read_text().endswith("Second")


def test_each_result_is_its_single_read_or_its_own_error(server, site):
    good = [site.put("odd", surprise=1), site.put("plain"), {"json_path": site.store / "incident/plain.json"}]
    (site.store / "incident/link.json").symlink_to("plain.json")
    good.append(good[1] | {"slug": "link"})
    (site.store / "incident/link.md").symlink_to("plain.md")
    write(site.store / "incident", "broken", b"{]")
    bad = [
        good[0] | {"slug": "absent"},
        good[0] | {"slug": "broken"},
        {"json_path": site.secret / "a.json"},
        {},
    ]
    wanted = {"include_snippet": True, "include_raw_json": True}
    reply = server.call("BatchReadArtifacts", refs=bad + good, **wanted)
    assert outcomes(reply)[:4] == [
        "ARTIFACT_NOT_FOUND",
        "MALFORMED_ARTIFACT",
        "PATH_NOT_ALLOWED",
        "INVALID_REQUEST",
    ]
    for ref, result in zip(good, reply["results"][4:], strict=True):
        single, batched = server.call("ReadArtifact", **ref, **wanted), result["artifact"]
        assert batched.pop("envelope", {}).get("warnings") == single.pop("envelope").get("warnings")
        assert batched == single


def test_what_fails_the_whole_call(server, site):
    ref = site.put()
    assert [server.outcome("BatchReadArtifacts", refs=[ref] * n) for n in (0, 500, 501)] == [
        INVALID,
        "OK",
        INVALID,
    ]
    assert server.outcome("BatchReadArtifacts", refs=[ref], extra_artifact_dirs=[site.secret]) == DENIED


def test_it_holds_as_many_as_fit_and_at_least_one(start, site):
    big, huge = (
        site.put(slug, brief={"coverage_notes": ["x" * n]}) for slug, n in (("big", MIB), ("huge", 5 * MIB))
    )
    assert outcomes(start().call("BatchReadArtifacts", refs=[big] * 9)) == ["big"] * 3
    server = start(options=[("grpc.max_receive_message_length", -1)])
    assert outcomes(server.call("BatchReadArtifacts", refs=[huge, big])) == ["huge"]


def test_unfinished_pairs_share_one_wait(server, site):
    refs = [site.put(f"p{n}", markdown=b"") for n in range(100)]
    for n in range(50):  # These need only be seen to stand still.
        (site.store / f"incident/p{n}.md").write_text("By hand")
    reply = server.begin("BatchReadArtifacts", 9, refs=refs, include_markdown=True).result()
    assert [one.artifact.markdown or one.error.retryable for one in reply.results] == ["By hand"] * 50 + [
        True
    ] * 50


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_many_batches_take_the_memory_of_a_few_and_a_single_read_passes_them(start, site):
    server, ref = start(), site.put(brief={"coverage_notes": ["x" * 4000]})
    wire, at_rest = request("BatchReadArtifacts", refs=[ref] * 500).SerializeToString(), server.memory()
    send = server.channel.unary_unary(f"/{SERVICE}/BatchReadArtifacts", response_deserializer=len)
    calls = [send.future(wire) for _ in range(150)]
    eventually(calls[0].done)
    assert server.outcome("ReadArtifact", **ref) == "OK"
    assert not all(call.done() for call in calls)
    assert {call.code().name for call in calls} == {"OK"}
    assert server.memory() - at_rest < 150
