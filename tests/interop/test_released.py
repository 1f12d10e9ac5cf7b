"""The last release's own programs, with this one. `make test-interop` unpacks it into $RELEASED."""

import os
import subprocess
import sys

import pytest

from example_clients import assert_it_works
from harness import EXISTS, Server, cli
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
    for package in ("artifactd", "artifactd_server"):
        assert run("-c", f"import {package}; print({package}.__file__)").startswith(folder)
    client = f"{folder}/examples/clients/python/main.py", server.address, "probe", site.out
    assert run(*client).startswith("incident: Restarts\nfindings: 5\nexported: ")
    assert run(*client).endswith("TARGET_EXISTS: same_content=true\n")
    assert run(f"{folder}/examples/publish_incidents.py", site.out, server.address).count("published") == 2
    for *command, shown in (
        ("list", "Restarts"),
        ("read", "incident_pack", "probe", "Restarts"),
        ("diff", "incident_pack", "probe", "other", "Restarts"),
        ("inspect", FORM, "Equipment loan"),
        ("sync", site.out / "synced", "2 written"),
    ):
        assert shown in run("-m", "artifactd_server", *command, "--server", server.address)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("language", ["go", "java", "typescript"])
def test_its_other_clients_work_with_this_server(server, site, released, language):
    folder = released[0]
    if language == "typescript":
        # Debian 12's npm would copy the stubs before they are built, where later ones link to them.
        install = ["npm", "ci", "--silent", "--install-links=false"]
        for package in ("stubs/typescript", "examples/clients/typescript"):
            subprocess.run(install, cwd=f"{folder}/{package}", check=True)
    assert_it_works(language, f"{folder}/examples/clients/{language}", server, site)


def test_its_page_tokens_and_exports_work_with_this_server(server, site, released):
    ref = site.put("a")
    site.put("b")
    old = Server(*site.flags, env=released[1])
    try:
        token = old.call("ListArtifacts", page_size=1)["next_page_token"]
        assert server.call("ListArtifacts", page_token=token)["artifacts"][0]["slug"] == "b"
        old.call("ExportToPath", **ref, **site.to("incident/a.md"))
        refresh = {**ref, **site.to("refreshed.md"), "overwrite_unedited": True}
        old.call("ExportToPath", **refresh)
        assert server.call("ExportToPath", **refresh)["unchanged"]
        assert cli("sync", site.out, "--server", server.address).stdout == "2 written, 0 unchanged, 0 kept\n"
    finally:
        old.stop()


def test_an_export_by_the_first_release_is_recognized_and_an_edit_to_one_is_kept(server, site):
    folder = os.environ["FIRST"]
    first = Server(*site.flags, env={"PYTHONPATH": f"{folder}/server:{folder}/stubs/python"})
    try:
        assert first.call("ListArtifacts")["envelope"]["served_by"].endswith("/0.1.0")
        for slug in ("a", "b", "edited"):
            first.call("ExportToPath", **site.put(slug), **site.to(f"incident/{slug}.md"))
    finally:
        first.stop()
    (edited := site.out / "incident/edited.md").write_text(mine := edited.read_text() + "Mine\n")
    again = {"pack": "PACK_INCIDENT", "slug": "a", **site.to("incident/a.md")}
    assert (server.outcome("ExportToPath", **again), server.info["same_content"]) == (EXISTS, "true")
    assert server.call("ExportToPath", **again, overwrite_unedited=True)["overwrote"]
    assert cli("sync", site.out, "--server", server.address).stdout.endswith(
        "2 written, 0 unchanged, 1 kept\n"
    )
    assert edited.read_text() == mine
