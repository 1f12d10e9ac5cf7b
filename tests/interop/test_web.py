"""Real Envoy, with deploy/envoy-web.yaml, called by curl."""

import json
import os
import subprocess

import pytest

from artifactd.v1.read_pb2 import ReadArtifactResponse
from harness import MIB, SERVICE, framed, request

TOKEN = ("-H", "authorization: Bearer hush")


@pytest.fixture
def curl(start, site, envoy):
    """The command for a method. The token may even export."""
    (site.top / "tokens").write_text("web export hush")
    front = envoy("envoy-web.yaml", 50080, [start("--token-file", site.top / "tokens")])
    return lambda method, *more: [
        "curl",
        "-sS",
        "--noproxy",
        "*",
        *more,
        f"http://{front}/{SERVICE}/{method}",
    ]


def post(command, body):
    wire = body if isinstance(body, bytes) else json.dumps(body, default=str).encode()
    result = subprocess.run(
        [*command, "--data-binary", "@-", "-w", "%{http_code}"], input=wire, capture_output=True
    )
    return int(result.stdout[-3:]), result.stdout[:-3]


def test_curl_reads_lists_and_gets_an_errors_reason(curl, site):
    status, body = post(curl("ReadArtifact", *TOKEN), site.put(brief={"coverage_notes": ["x" * 5 * MIB]}))
    assert status == 200
    assert json.loads(body)["artifact"]["incident_pack"]["brief"]["evidence"]
    assert json.loads(post(curl("ListArtifacts", *TOKEN), {})[1])["total_size"] == 1
    status, body = post(curl("ReadArtifact", *TOKEN), {"pack": "PACK_REPO", "slug": "absent"})
    assert (status, json.loads(body)["details"][0]["reason"]) == (404, "ARTIFACT_NOT_FOUND")


def test_curl_watches(curl, site):
    with subprocess.Popen(
        curl("WatchArtifacts", *TOKEN, "-N", "-d", "{}"), stdout=subprocess.PIPE
    ) as process:
        try:
            assert json.loads(process.stdout.readline())["synced"]
            site.put()
            assert json.loads(process.stdout.readline())["added"][0]["slug"] == "probe"
        finally:
            process.terminate()


def test_a_grpc_web_call(curl, site):
    web = ("-H", "content-type: application/grpc-web+proto")
    _, body = post(curl("ReadArtifact", *TOKEN, *web), framed(request("ReadArtifact", **site.put())))
    end = 5 + int.from_bytes(body[1:5])
    assert ReadArtifactResponse.FromString(body[5:end]).metadata.slug == "probe"
    assert b"grpc-status:0" in body[end:]


def test_an_export_a_foreign_host_and_a_missing_token_are_refused(curl, site):
    export = {**site.put(), **site.to()}
    assert post(curl("ExportToPath", *TOKEN), export)[0] == 404
    for kind in ("grpc-web+proto", "grpc"):
        command = curl(
            "ExportToPath", *TOKEN, "-H", f"content-type: application/{kind}", "--http2-prior-knowledge"
        )
        post(command, framed(request("ExportToPath", **export)))
    assert not os.listdir(site.out)
    assert post(curl("ListArtifacts", *TOKEN, "-H", "host: rebound.invalid"), {})[0] == 404
    status, body = post(curl("ListArtifacts", "-i", "-H", "origin: http://page.invalid"), {})
    assert status == 401
    assert b"TOKEN_INVALID" in body
    assert b"access-control" not in body.lower()
