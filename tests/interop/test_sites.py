"""Synced pages, built by real site generators and formatted by real prettier."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from harness import REPO, cli
from hostile import hostile_pack
from samples import STORE, write

pytestmark = pytest.mark.timeout(1800)

SITES = REPO / "tools/sites"
PACKS = 120
ENVIRONMENT = {"LC_ALL": "C.UTF-8", "DOCUSAURUS_NO_PERSISTENT_CACHE": "true"}
STRUCTURE = {"h1", "h2", "h3", "li", "strong", "blockquote", "pre"}
HARMLESS = {"p", "ul", "ol", "code", "span", "div", "header"}


@pytest.fixture(scope="module")
def synced(tmp_path_factory):
    """A store, its pages, and the values that each hostile page must show."""
    top, values = tmp_path_factory.mktemp("synced"), {}
    shutil.copytree(STORE, top / "store")
    for seed in range(PACKS):
        content, shown = hostile_pack(seed)
        name = f"{content['pack'].removesuffix('_pack')}/{'Café 界_v1.' if seed == 0 else 'p'}{seed}"
        write(top / "store" / name.split("/")[0], name.split("/")[1], content)
        values[name] = shown
    assert cli("sync", top / "docs", "--index", "--artifact-root", top / "store").returncode == 0
    return top / "store", top / "docs", values


def build(folder, *command):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=os.environ | ENVIRONMENT)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def mkdocs(docs, site):
    shutil.copytree(docs, site / "docs")
    shutil.copy(SITES / "mkdocs.yml", site)
    build(site, sys.executable, "-m", "mkdocs", "build", "--strict")
    return lambda name: part(site / f"site/{name.replace('README', 'index')}.html", "article")


def hugo(docs, site):
    shutil.copytree(docs, site / "content")
    (site / "layouts/_default").mkdir(parents=True)
    (site / "layouts/_default/single.html").write_text(
        "<title>{{ .Title }}</title><main>{{ .Content }}</main>"
    )
    shutil.copy(SITES / "hugo.toml", site)
    build(site, "hugo")
    return lambda name: part(site / f"public/{name.replace(' ', '-')}.html", "main")


def jekyll(docs, site):
    shutil.copytree(docs, site, dirs_exist_ok=True)
    (site / "_layouts").mkdir()
    (site / "_layouts/page.html").write_text("<title>{{ page.title }}</title><main>{{ content }}</main>")
    (site / "_config.yml").write_text("defaults: [{values: {layout: page}}]\nliquid: {error_mode: strict}\n")
    build(site, "jekyll", "build", "--strict_front_matter")
    return lambda name: part(site / f"_site/{name}.html", "main")


def docusaurus(docs, site):
    shutil.copytree(docs, site / "docs")
    for name in ("package.json", "docusaurus.config.js"):
        shutil.copy(SITES / name, site)
    (site / "node_modules").symlink_to(SITES / "node_modules")
    build(site, SITES / "node_modules/.bin/docusaurus", "build", "--no-minify")
    return lambda name: part(site / f"build/{name.removesuffix('/README')}.html", ".markdown")


def cmark_gfm(docs, site):
    def page(name):
        (site / "page.md").write_text(body(docs, name))
        extensions = ("table", "strikethrough", "autolink", "tasklist", "footnotes")
        html = build(site, "cmark-gfm", "--unsafe", *" -e ".join(["page.md", *extensions]).split())
        return BeautifulSoup(html, "html.parser")

    return page


def body(docs, name):
    return (docs / f"{name}.md").read_text().split("\n---\n", 1)[1]


def part(path, selector):
    """What a page holds, less what its theme adds."""
    whole = BeautifulSoup(path.read_text(), "html.parser")
    assert not whole.select("img:not([src]), svg[onload]")
    assert "alert(1)" not in [script.text for script in whole.select("script")]
    content = whole.select_one(selector)
    for added in content.select("a.hash-link, a.headerlink, button, pre br"):
        added.decompose()
    return content


def gist(text):
    """Generators may curl quotes, and do not keep white space."""
    return re.sub(r"[\s`\u2060]", "", text.translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")))


def structure(html, more=()):
    tags = [tag.name for tag in html.find_all(True)]
    return [name for name in tags if name in STRUCTURE or name not in {*HARMLESS, *more}]


@pytest.mark.parametrize("generator", [mkdocs, hugo, jekyll, docusaurus, cmark_gfm])
def test_no_value_becomes_markup_and_no_text_is_lost(synced, tmp_path, generator):
    _, docs, values = synced
    built = generator(docs, tmp_path)
    for path in sorted(docs.glob("*/*.md")):
        name = f"{path.parent.name}/{path.stem}"
        html, meant = built(name), BeautifulSoup(MarkdownIt().render(body(docs, name)), "html.parser")
        assert gist(html.text) == gist(meant.text), name
        assert structure(html) == structure(meant), name
        assert set(structure(html, ["a"] if path.stem == "README" else [])) <= STRUCTURE, name
        assert not [value for value in values.get(name, ()) if gist(value) not in gist(html.text)], name


@pytest.mark.parametrize("options", [(), ("--single-quote", "--tab-width", "4", "--end-of-line", "crlf")])
def test_prettier_makes_no_edit(synced, tmp_path, options):
    store, docs, _ = synced
    shutil.copytree(docs, tmp_path / "docs")
    build(
        tmp_path, SITES / "node_modules/.bin/prettier", *options, "--write" if options else "--check", "docs"
    )
    report = json.loads(cli("sync", tmp_path / "docs", "--index", "--artifact-root", store, "--json").stdout)
    assert [outcome for outcome, paths in report.items() if paths] == ["unchanged"], report["kept"]


def test_a_copy_with_front_matter_has_its_packs_title_in_mkdocs(server, site):
    titles = {"a": "no", "b": 'Pool: "full" # again', "c": "Café 界"}
    for slug, title in titles.items():
        site.put(slug, title=title, markdown=b"Some text.\n\n# Another heading\n")
    site.put("own", markdown=b"---\ntitle: Its own\n---\nText.\n")
    cli("sync", site.out / "docs", "--verbatim", "--front-matter", "--server", server.address)
    (site.out / "mkdocs.yml").write_text("site_name: Briefs\n")
    build(site.out, sys.executable, "-m", "mkdocs", "build", "--strict")
    for slug, title in (titles | {"own": "Its own"}).items():
        page = (site.out / f"site/incident/{slug}/index.html").read_text()
        assert f"<title>{title} - Briefs</title>" in page
        assert "exported_at" not in page
