"""The example clients and grpcurl, against a real server."""

import json
import subprocess

import pytest

from example_clients import COMMANDS, assert_it_works, run_example
from harness import EXAMPLES, METHODS, REPO, SERVICE, eventually
from manual import assert_the_docs_show_what_it_prints
from samples import FORM


@pytest.mark.timeout(900)
@pytest.mark.parametrize("language", COMMANDS)
def test_an_example_client(server, site, language):
    assert_it_works(language, EXAMPLES / "clients" / language, server, site)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("language", ["go", "java", "typescript"])
def test_an_example_tries_a_read_four_times_and_an_export_once(start, site, language):
    def failed_calls():
        result = run_example(language, EXAMPLES / "clients" / language, server, site)
        assert result.returncode != 0
        assert "STORAGE_FAILED: " in result.stdout + result.stderr
        # The log lags behind the calls, so wait for the line of a later one.
        server.outcome("DiffArtifacts")
        eventually(lambda: server.info["run_id"] in server.output())
        return [call["method"] for call in server.events("call") if call.get("reason") == "STORAGE_FAILED"]

    server = start()
    site.store.rmdir()
    assert failed_calls() == ["ReadArtifact"] * 4
    site.put()
    site.out.rmdir()
    assert failed_calls()[4:] == ["ExportToPath"]


@pytest.fixture
def grpcurl(server):
    def run(*arguments, request=None):
        body = ["-d", json.dumps(request, default=str)] if request is not None else []
        command = [REPO / "build/bin/grpcurl", "-plaintext", *body, server.address, *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout

    return run


def test_grpcurl_lists_and_describes_with_comments(grpcurl):
    assert SERVICE in grpcurl("list").split()
    assert set(grpcurl("list", SERVICE).split()) == {f"{SERVICE}.{method}" for method in METHODS}
    assert grpcurl("describe").count(" is a service:") == 4
    assert "one of any racing exports wins" in grpcurl("describe", f"{SERVICE}.ExportToPath")
    assert "// Its place among its siblings" in grpcurl("describe", "artifactd.v1.Field")


def test_grpcurl_calls_every_unary_rpc_and_shows_an_errors_details(grpcurl, site, origin):
    def call(method, **request):
        uncalled.remove(method)
        return json.loads(grpcurl(f"{SERVICE}/{method}", request=request))

    uncalled = {name for name, method in METHODS.items() if not method.server_streaming}
    ref, other = site.put(), site.put("other", title="Other")
    assert call("ReadArtifact", **other)["artifact"]["incidentPack"]["title"] == "Other"
    assert (
        call("InspectArtifact", artifact_json=FORM.read_text())["sections"]["fields"]["days"]["default"] == 7
    )
    assert call("ExportToPath", **ref, **site.to())["bytesWritten"] == (site.out / "a.md").stat().st_size
    assert call("ListArtifacts")["totalSize"] == 2
    assert call("DiffArtifacts", before=ref, after=other)["sections"][0]["name"] == "title"
    found, absent = call("BatchReadArtifacts", refs=[other, {**ref, "slug": "absent"}])["results"]
    assert found["artifact"]["metadata"]["title"] == "Other"
    assert absent["error"]["code"] == "ARTIFACT_NOT_FOUND"
    origin.publish(EXAMPLES / "registry")
    assert call("ListRegistry", registry_url=origin.url)["items"][0]["currentEdition"] == "2026"
    assert not uncalled
    refused = grpcurl(f"{SERVICE}/ExportToPath", request={**ref, **site.to()})
    assert '"reason": "TARGET_EXISTS"' in refused
    assert '"same_content": "true"' in refused


def test_the_docs_show_what_grpcurl_prints(server, site):
    assert_the_docs_show_what_it_prints(("grpcurl",), server, site)
