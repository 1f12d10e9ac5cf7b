"""The last release's own programs, with this one. `make test-interop` unpacks it into $RELEASED."""

import os
import subprocess
import sys

import pytest

from harness import Server, cli
from samples import FORM


@pytest.fixture
def released():
    folder = os.environ["RELEASED"]
    return folder, {"PYTHONPATH": f"{folder}/server:{folder}/stubs/python"}


def test_its_python_clients_and_command_line_work_with_this_server(server, site, released):
    def run(*arguments):
        return subprocess.check_output([sys.executable, *arguments], env=env, text=True)

    folder, env = released
    site.put(title="Restarts")
    site.put("other")
    assert run("-m", "artifactd_server", "--version") == "artifactd 0.1.0\n"
    client = f"{folder}/examples/clients/python/main.py", server.address, "probe", site.out
    assert run(*client).startswith("incident: Restarts\nfindings: 5\nexported: ")
    assert run(*client).endswith("TARGET_EXISTS: same_content=true\n")
    assert run(f"{folder}/examples/publish_incidents.py", site.out, server.address).count("published") == 2
    for *command, shown in (
        ("list", "Restarts"),
        ("read", "incident_pack", "probe", "Restarts"),
        ("diff", "incident_pack", "probe", "other", "Restarts"),
        ("inspect", FORM, "Equipment loan"),
    ):
        assert shown in run("-m", "artifactd_server", *command, "--server", server.address)


def test_its_page_tokens_and_exports_work_here_and_this_command_line_works_there(server, site, released):
    ref = site.put("a")
    site.put("b")
    old = Server(*site.flags, env=released[1])
    try:
        token = old.call("ListArtifacts", page_size=1)["next_page_token"]
        assert server.call("ListArtifacts", page_token=token)["artifacts"][0]["slug"] == "b"
        old.call("ExportToPath", **ref, **site.to("incident/a.md"))
        assert cli("sync", site.out, "--server", old.address).stdout == "2 written, 0 unchanged, 0 kept\n"
    finally:
        old.stop()
