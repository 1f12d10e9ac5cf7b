"""The client commands: their arguments, their output and their failures."""

import json
import os
import subprocess

import pytest

from harness import ARTIFACTD, cli, cli_on_a_terminal, free_address
from origin import Origin, redirect
from samples import FORM, pack, write


def test_read_by_identity_or_by_relative_path(run, site):
    site.put(kind="change")
    write(site.extra, "loose", pack("repo"))
    assert "\nWhy it matters\n  One upload can" in run("read", "change_pack", "probe").stdout
    assert run("read", "change_pack", "probe", "--markdown").stdout == "# Brief\n"
    assert json.loads(run("read", "extra/loose.json", "--json").stdout)["metadata"]["slug"] == "loose"


def test_markdown_is_exact_in_a_pipe_and_escaped_on_a_terminal(server, site):
    site.put(markdown=(markdown := b"a\r\n\x1b[31m\xff\tno final newline"))
    command = ["read", "incident_pack", "probe", "--markdown", "--server", server.address]
    assert subprocess.run([*ARTIFACTD, *command], capture_output=True).stdout == markdown
    assert "\\x1b[31m" in cli_on_a_terminal(*command)


def test_export_can_be_repeated_with_skip_identical(run, site):
    site.put()
    export = ("export", "incident_pack", "probe", "out/new/../a.md")
    assert run(*export).stdout.startswith(f"Wrote {site.out}/a.md")
    assert (run(*export).returncode, run(*export, "--skip-identical").returncode) == (1, 0)
    (site.out / "a.md").write_text("edits")
    refused = run(*export, "--skip-identical")
    assert refused.returncode == 1
    assert "TARGET_EXISTS" in refused.stderr
    assert "Hint: Pass --overwrite-unedited" in refused.stderr
    assert run(*export, "--overwrite").stdout.startswith("Replaced")


def test_inspect_takes_every_source(run, site, origin):
    write(site.secret, "local", FORM.read_text().encode("utf-16"))
    write(site.extra, "remote", FORM.read_bytes())
    origin.routes |= {"/registry.json": b'{"items": [{"name": "loan"}]}', "/loan.json": FORM.read_bytes()}
    expected = run("inspect", "-", input=FORM.read_text()).stdout
    assert "if isLongLoan" in expected
    for source in (
        ["secret/local.json"],
        ["--on-server", "extra/remote.json"],
        [f"{origin.url}/loan.json"],
        ["--registry", origin.url, "loan"],
    ):
        assert run("inspect", *source).stdout == expected
    site.put()
    assert "Items (1 of 5)" in run("inspect", "incident_pack", "probe", "--max-items", 1).stdout


def test_an_outline_has_all_that_it_takes_to_fill_a_form_in(run, site):
    long = "word " * 60 + "end"
    item = {"type": "fieldset", "fields": {"pet": {"enum": [{"value": "dog", "label": long}], "mask": "##"}}}
    fields = {"a": {"label": long, "required": long, "visible": long, "min": 0, "item": item}}
    form = {"kind": "form", "name": "f", "fields": fields, "rules": {"r": {"expr": long, "message": long}}}
    bundle = {"kind": "bundle", "contents": [{"key": "inner", "artifact": form}]}
    shown = run("inspect", write(site.top, "bundle", bundle), "--bundle-item", "inner").stdout
    assert shown.count(long) == 6
    assert "min: 0" in shown
    assert "mask: ##" in shown


def test_an_inspect_that_cannot_load_fails_and_names_the_file(run, site):
    write(site.top, "broken", b"{")
    for name in ("broken.json", "absent.json"):
        result = run("inspect", name)
        assert result.returncode == 1
        assert name in result.stderr
        assert not result.stdout


def test_list_follows_pages(run, site):
    for n in range(510):
        site.put(f"p{n:03}")
    assert len(run("list").stdout.splitlines()) == 511
    assert len(json.loads(run("list", "--json", "--limit", 505).stdout)["artifacts"]) == 505
    assert "p007" in run("list", "incident_pack", "-q", "007", "--strong", "--after", "2026-11-03").stdout
    assert run("list", "--before", "2026-11-03T10:00+01:00").stdout == "No packs match.\n"


def test_diff_says_when_nothing_differs(run, site):
    site.put()
    assert run("diff", "incident_pack", "probe", "probe").stdout.endswith("No differences.\n")


def test_when_no_server_answers_it_shows_the_command_that_needs_none(site):
    env = {"ARTIFACTD_ARTIFACT_ROOT": str(site.store)}
    result = cli("list", "--server", free_address(), "-q", "a b", "--token=hush", env=env)
    assert result.returncode == 1
    assert "artifactd list -q 'a b' --no-server" in result.stderr
    assert "hush" not in result.stderr


def test_with_no_server_what_was_typed_is_granted_and_the_store_is_never_written(site, origin):
    def run(*arguments):
        env = {"INTERN_ARTIFACT_DIR": str(site.store), "ARTIFACTD_SERVER": free_address()}
        result = cli(*arguments, "--no-server", cwd=site.top, env=env)
        return result.stdout + result.stderr

    site.put(title="Stored")
    site.put("loose", folder=site.secret, title="Loose")
    (site.out / "link.json").symlink_to(site.secret / "loose.json")
    assert "Stored" in run("list")
    assert "Loose" in run("list", "--extra-dir", "secret")
    assert run("read", "secret/loose.json").startswith("Loose")
    assert run("read", "out/link.json").startswith("Loose")
    assert run("export", "incident", "probe", "new/a.md").startswith("Wrote")
    assert "PATH_NOT_ALLOWED" in run("export", "incident", "probe", "store/a.md")
    assert run("sync", "docs").startswith("1 written")
    with Origin() as other:
        origin.routes |= {"/a": FORM.read_bytes(), "/away": redirect(f"{other.url}/a")}
        other.routes["/a"] = FORM.read_bytes()
        assert run("inspect", f"{origin.url}/a") == run("inspect", FORM)
        assert "ORIGIN_NOT_ALLOWED" in run("inspect", f"{origin.url}/away")
        assert not other.paths
        assert run("inspect", f"{origin.url}/away", "--allow-origin", other.url) == run("inspect", FORM)
        other.shutdown()


def test_names_as_people_type_them(run, site):
    def title(*source):
        result = run("read", *source)
        return result.stdout.partition("\n")[0] or result.stderr

    site.put("old", "repo", title="Old", generated_at="2001-01-01T00:00:00Z")
    site.put("new", "repo", title="New")
    site.put("old", title="Newest", generated_at="2099-01-01T00:00:00Z")
    assert {title(pack, "latest") for pack in ("repo", "repo_pack", "PACK_REPO")} == {title("new")} == {"New"}
    assert title("latest") == "Newest"
    assert "incident or repo" in title("old")
    assert "NOT_FOUND" in title("absent")
    site.put("latest", "repo", title="Named so", generated_at="2000-01-01T00:00:00Z")
    assert title("repo", "latest") == "Named so"
    write(site.store / "change", "broken", b"{")
    assert "broken.json" in run("read", "latest").stderr
    assert len(run("list", "--after", "7d").stdout.splitlines()) == 2


def test_read_shows_triage_and_facts(run, site):
    site.put(kind="change", triage={"errors": ["It broke"]}, extracted_facts={"runtime_hints": ["Go"]})
    assert "\nErrors in the log\n  - It broke\n\nTo run it\n  - Go\n" in run("read", "probe").stdout


def test_json_has_defaults_and_failures(run, site):
    site.put()
    [listed] = json.loads(run("list", "--json").stdout)["artifacts"]
    assert listed["weak"] is False
    assert list(listed["section_counts"]) == sorted(listed["section_counts"])
    for command in (["read", "repo", "absent"], ["inspect", "repo", "absent"], ["inspect", "absent.json"]):
        result = run(*command, "--json")
        error = json.loads(result.stdout)["error"]
        assert (result.returncode, error["code"]) == (1, "ARTIFACT_NOT_FOUND")
        assert error["message"]
        assert error["hint"]


def test_a_shell_completes_packs_and_safe_slugs(server, site):
    def offered(line):
        env = {"_ARTIFACTD_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return cli(env={**env, "ARTIFACTD_SERVER": server.address}).stdout.split()

    site.put("probe")
    site.put("pr$(oops)")
    site.put("press", "repo")
    assert offered("artifactd read in") == offered("artifactd diff in") == ["plain,incident"]
    for line in (
        "read incident p",
        "export incident p",
        "diff incident a p",
        f"read --artifact-root {site.store} incident p",
    ):
        assert offered(f"artifactd {line}") == ["plain,probe"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["read"],
        ["read", "incidents", "a"],
        ["read", "repo"],
        ["list", "--no-server"],
        ["list", "--artifact-root", "."],
        ["inspect"],
        ["inspect", "repo", "a", "--yaml"],
        ["list", "--after", "soon"],
        ["read", "repo_pack", "\udcff"],
    ],
)
def test_bad_arguments_are_usage_errors(run, arguments):
    assert run(*arguments).returncode == 2


@pytest.mark.parametrize(
    "line, named",
    [
        ('"$@" list >/dev/full', "No space left"),
        ('"$@" read probe --markdown >/dev/full', "No space left"),
        ('"$@" list >&-', "closed"),
        ('mkdir gone; cd gone; rmdir ../gone; "$@" sync docs', "working directory"),
        ('"$@" list --artifact-root store/incident', 'store" as the --artifact-root'),
    ],
)
def test_trouble_around_a_command_is_named(server, site, line, named):
    if "/dev/full" in line and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    site.put()
    command, env = ["sh", "-c", line, "sh", *ARTIFACTD], {"ARTIFACTD_SERVER": server.address}
    errors = subprocess.run(command, cwd=site.top, env=env, capture_output=True, text=True).stderr
    assert named in errors
    assert "Traceback" not in errors
    assert "Exception ignored" not in errors


def test_version_and_grouped_help():
    assert cli("--version").stdout.startswith("artifactd 0.")
    assert "Who may call:" in cli("serve", "--help").stdout
