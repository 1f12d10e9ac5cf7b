"""Pages for a docs site. tests/interop/test_sites.py builds them with real generators."""

import re

import pytest

from samples import pack


@pytest.fixture
def page(server):
    return lambda ref: server.call("ReadArtifact", **ref, include_page=True)["page"]


@pytest.mark.parametrize("kind", ["incident", "repo", "change"])
def test_it_has_every_word_of_the_brief_with_the_findings_first(page, site, kind):
    def strings(node):
        members = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
        return node if isinstance(node, str) else " ".join(map(strings, members))

    content = pack(kind)
    shown = [content[key] for key in ("title", "brief", "triage", "extracted_facts") if key in content]
    text = page(site.put(kind=kind, brief={"weak": True, "newer": ["a surprise"]}))
    assert set(re.findall(r"[a-z]{4,}", strings(shown))) <= set(re.findall(r"[a-z]{4,}", text))
    assert text.index("is weak") < text.index("\n## ") < text.index("## Evidence") < text.index("a surprise")


@pytest.mark.parametrize(
    "trigger",
    [
        "{% a %}",
        "{{< a >}}",
        "--8<--",
        "{++a++}",
        "{#a}",
        "<!--more-->",
        ":::",
        "mdx-code-block",
        "highlight-next-line",
        "HAHAHUGOSHORTCODE",
    ],
)
def test_what_acts_even_in_code_is_broken_and_the_page_says_so_once(page, site, trigger):
    text = page(site.put(brief={"evidence": [{"excerpt": trigger}], "coverage_notes": [f"`{trigger}`"]}))
    assert trigger not in text
    assert f"\n{trigger}\n" in text.replace("\u2060", "")
    assert text.count("U+2060") == 1


def test_prose_stays_prose_and_a_template_stays_exact(page, site):
    prose = 'It didn\'t fail (e.g. "once"), at 09:15 - 40% of 1,000 read-only calls and/or 2.5 jobs.'
    text = page(site.put(brief={"coverage_notes": [prose, "import x", "Set ${{ a.b }}, then db.py."]}))
    assert f"- {prose}\n- `import` x\n- Set `${{{{ a.b }}}}`, then `db.py`.\n" in text
    assert text.index("{% raw %}") < text.index("{{") < text.index("{% endraw %}")
    assert "\u2060" not in text


def test_an_excerpt_cannot_end_its_fence_and_a_vast_value_is_all_code(page, site):
    brief = {"evidence": [{"excerpt": "a  \r\n```\n<b>"}], "coverage_notes": [vast := "a b" * 40_000]}
    text = page(site.put(brief=brief))
    assert "\n````text\na\n```\n<b>\n````\n" in text
    assert f"- `{vast}`\n" in text


def test_read_prints_it(page, run, site):
    assert page(site.put()) == run("read", "incident", "probe", "--page").stdout
    assert run("read", "incident", "probe", "--page", "--snippet").returncode == 2
