"""A synced folder, built by real MkDocs."""

import re
import subprocess
import sys

from harness import cli


def test_each_page_has_its_packs_title_and_a_snippet_stays_text(server, site):
    titles = {"a": "no", "b": 'Pool: "full" # again', "c": "Café 界"}
    for slug, title in titles.items():
        site.put(slug, title=title, markdown=b"Some text.\n\n# Another heading\n")
    site.put("own", markdown=b"---\ntitle: Its own\n---\nText.\n")
    assert cli("sync", site.out / "docs", "--front-matter", "--server", server.address).returncode == 0
    ref = site.put("odd", title="<script>x</script> [a](b) ![c](d) <http://a.invalid> {: onclick=x }")
    (site.out / "docs/snippet.md").write_text(
        server.call("ReadArtifact", **ref, include_snippet=True)["snippet"]
    )
    (site.out / "mkdocs.yml").write_text("site_name: Briefs\nmarkdown_extensions: [attr_list]\n")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "--quiet"], cwd=site.out, check=True)

    for slug, title in (titles | {"own": "Its own"}).items():
        page = (site.out / f"site/incident/{slug}/index.html").read_text()
        assert f"<title>{title} - Briefs</title>" in page
        assert "exported_at" not in page
    heading = re.search(r'<h2 id="[^"]*">(.*)</h2>', (site.out / "site/snippet/index.html").read_text())[1]
    assert "<" not in heading
    assert "[a](b)" in heading
