"""The examples, and the commands in the docs, run as they are written."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from select import select

import pytest

from harness import EXAMPLES, REPO, eventually, free_address
from manual import assert_the_docs_show_what_it_prints


def python(script, *arguments):
    env = {"https_proxy": f"http://{free_address()}"}  # None of them may go through it.
    return subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True, env=env)


@pytest.mark.parametrize("script", ["main.py", "bare_stubs.py"])
def test_the_python_clients(server, site, script):
    site.put()
    first, second = (
        python(EXAMPLES / "clients/python" / script, server.address, "probe", site.out) for _ in range(2)
    )
    assert "exported" in first.stdout
    assert second.stdout.endswith("TARGET_EXISTS: same_content=true\n")


def test_the_bot_in_the_docs(server, site):
    code = re.search(r"```python\n(.*?)```", (REPO / "docs/clients.md").read_text(), re.S)[1]
    command, env = [sys.executable, "-u", "-c", code], {"ARTIFACTD_SERVER": server.address}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as bot:
        try:
            # It does not say when it has begun, so packs land until it announces one.
            eventually(
                lambda: site.put(os.urandom(4).hex(), title="New") and select([bot.stdout], [], [], 0.2)[0]
            )
            assert bot.stdout.readline() == "## Incident: New\n"
        finally:
            bot.kill()


def test_the_docs_show_what_the_commands_print(server, site):
    assert_the_docs_show_what_it_prints(("artifactd", "python"), server, site)


def test_the_readmes_three_calls(start, site, monkeypatch):
    shutil.copytree(EXAMPLES / "definitions", site.out / "examples/definitions")
    server = start("--artifact-root", EXAMPLES / "store", "--export-root", site.out, bare=True)
    session = re.search(r"```pycon\n(.*?)```", (REPO / "README.md").read_text(), re.S)[1]
    session = session.replace("127.0.0.1:50051", server.address).replace("/home/you/artifactd", str(site.out))
    monkeypatch.chdir(site.out)
    calls = doctest.DocTestParser().get_doctest(session, {}, "README", None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(calls) == (0, 9)


def test_the_demo(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("clients", "exports"))
    result = python(tmp_path / "examples/demo.py")
    assert result.returncode == 0
    assert result.stdout.count("grpcurl -plaintext") == 3
    assert (tmp_path / "examples/exports/incident.md").read_text().startswith("<!--")


def test_publishing_again_and_again(server, site):
    def publish():
        result = python(EXAMPLES / "publish_incidents.py", site.out / "docs", server.address)
        return result.returncode, result.stdout.splitlines()

    site.put("a")
    site.put("b")
    site.put("tour", "repo")
    assert publish() == (0, ["'a': published", "'b': published"])
    assert publish() == (0, ["'a': up to date", "'b': up to date"])
    (site.out / "docs/a.md").write_text("my notes")
    site.put("late", generated_at="2001-01-01T00:00:00Z")
    assert publish() == (1, ["'a': edited, left alone", "'b': up to date", "'late': published"])
    assert (site.out / "docs/a.md").read_text() == "my notes"
