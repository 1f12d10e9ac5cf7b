"""The example clients and grpcurl, against a real server."""

import json
import subprocess
import sys

import pytest

from harness import EXAMPLES, REPO, SERVICE
from manual import assert_the_docs_show_what_it_prints
from samples import FORM

COMMANDS = {
    "python": lambda *arguments: [sys.executable, "main.py", *arguments],
    "go": lambda *arguments: ["go", "run", ".", *arguments],
    "typescript": lambda *arguments: ["npm", "start", "--silent", "--", *arguments],
    "java": lambda *arguments: [
        "mvn",
        "-B",
        "-q",
        "compile",
        "exec:java",
        f"-Dexec.args={' '.join(arguments)}",
    ],
}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("language", COMMANDS)
def test_an_example_client(server, site, language):
    def run():
        command = COMMANDS[language](server.address, "probe", str(site.out))
        result = subprocess.run(command, cwd=EXAMPLES / "clients" / language, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        # Maven resets the colour even in batch mode.
        return result.stdout.replace("\x1b[0m", "").splitlines()

    site.put(title="Restarts", brief={"coverage_notes": ["Past a default client's limit. " * 200_000]})
    first, size = run(), (site.out / f"{language}.md").stat().st_size
    assert first == ["incident: Restarts", "findings: 5", f"exported: {size} bytes"]
    assert run()[-1] == "TARGET_EXISTS: same_content=true"


@pytest.fixture
def grpcurl(server):
    def run(*arguments, request=None):
        body = ["-d", json.dumps(request, default=str)] if request is not None else []
        command = [REPO / "build/bin/grpcurl", "-plaintext", *body, server.address, *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout

    return run


def test_grpcurl_lists_and_describes_with_comments(grpcurl):
    assert SERVICE in grpcurl("list").split()
    assert len(grpcurl("list", SERVICE).split()) == 6
    assert grpcurl("describe").count(" is a service:") == 4
    assert "one of any racing exports wins" in grpcurl("describe", f"{SERVICE}.ExportToPath")
    assert "// Its place among its siblings" in grpcurl("describe", "artifactd.v1.Field")


def test_grpcurl_calls_every_rpc_and_shows_an_errors_details(grpcurl, site):
    def call(method, **request):
        return json.loads(grpcurl(f"{SERVICE}/{method}", request=request))

    ref, other = site.put(), site.put("other", title="Other")
    assert call("ReadArtifact", **other)["artifact"]["incidentPack"]["title"] == "Other"
    assert (
        call("InspectArtifact", artifact_json=FORM.read_text())["sections"]["fields"]["days"]["default"] == 7
    )
    assert call("ExportToPath", **ref, **site.to())["bytesWritten"] == (site.out / "a.md").stat().st_size
    assert call("ListArtifacts")["totalSize"] == 2
    assert call("DiffArtifacts", before=ref, after=other)["sections"][0]["name"] == "title"
    refused = grpcurl(f"{SERVICE}/ExportToPath", request={**ref, **site.to()})
    assert '"reason": "TARGET_EXISTS"' in refused
    assert '"same_content": "true"' in refused


def test_the_docs_show_what_grpcurl_prints(server, site):
    assert_the_docs_show_what_it_prints(("grpcurl",), server, site)
