"""Generated trees, checked against the kernel's own resolution of links."""

import errno
import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from artifactd_server.guard import roots
from direct import Direct
from samples import Site

NAMES = st.sampled_from(["a", "b", "..data", "é 界\n", "x" * 255])
TOPS = st.sampled_from(["store", "extra", "out", "secret", "store2"])
FOLDERS = st.tuples(TOPS, st.lists(NAMES, max_size=2)).map(lambda parts: Path(parts[0], *parts[1]))
LINKS = st.tuples(FOLDERS, st.none() | NAMES, FOLDERS | st.just(Path()), st.booleans())
TREES = st.tuples(st.lists(FOLDERS, max_size=8), st.lists(LINKS, min_size=1, max_size=8))


def plant(top, folders, links):
    """Make the tree, with a pack in each folder whose title is its place. Return the folders to ask for."""
    for folder in (*map(top.joinpath, folders), *top.iterdir()):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "p.json").write_text(json.dumps({"pack": "repo_pack", "title": str(folder)}))
    asked = list(map(top.joinpath, folders))
    for folder, name, target, absolute in links:
        # With no name, it is the pack's own file that is the link.
        link = top / folder / (name or "p.json")
        target = top / target if name else top / target / "p.json"
        if not any(map(os.path.islink, link.parents)) and not os.path.isdir(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(target if absolute else os.path.relpath(target, link.parent))
            asked += [link, link / "a", link / "b", link / "store"] if name else [link.parent]
    return asked


def stays_within(path, granted):
    """The model: every step of the path, once resolved, is under a granted root, and nothing loops."""
    steps = [step for step in (path, *path.parents) if any(map(step.is_relative_to, granted))]
    for step in steps:
        try:
            step.stat()
        except OSError as error:
            if error.errno == errno.ELOOP:
                return False
    return bool(steps) and all(
        any(map(Path(os.path.realpath(step)).is_relative_to, granted)) for step in steps
    )


def check_tree(tree):
    with tempfile.TemporaryDirectory() as top:
        site = Site(Path(top).resolve())
        ref, direct = site.put(), Direct(site)
        for number, folder in enumerate(plant(site.top, *tree)):
            path = folder / "p.json"
            reply = direct.call("ReadArtifact", json_path=path, extra_artifact_dirs=[site.extra])
            if not stays_within(path, (site.store, site.extra)):
                assert reply == "PATH_NOT_ALLOWED"
            elif path.exists():
                assert reply.metadata.title == str(path.resolve().parent)
            else:
                assert reply == "ARTIFACT_NOT_FOUND"

            target, allowed = folder / f"{number}.md", stays_within(folder, (site.out,))
            reply = direct.call("ExportToPath", **ref, target_path=target, allowed_roots=["/"])
            written = [
                Path(parent, target.name) for parent, _, files in os.walk(site.top) if target.name in files
            ]
            assert (reply != "PATH_NOT_ALLOWED") == allowed
            assert written == ([target.resolve()] if allowed else [])


@given(TREES)
def test_reads_and_exports_agree_with_the_model(tree):
    check_tree(tree)


@pytest.mark.parametrize(
    "weakness",
    [(os, "O_NOFOLLOW", 0), (roots, "within", str.startswith)],
    ids=["follows links", "string prefix"],
)
def test_the_model_catches_a_weakened_guard(monkeypatch, weakness):
    monkeypatch.setattr(*weakness)
    with pytest.raises(AssertionError):
        settings(phases=[Phase.generate], report_multiple_bugs=False)(given(TREES)(check_tree))()
