"""Seeded packs whose values are full of every dialect's markup."""

import random

from samples import pack

WORDS = r"""
* ** _ __ ` `` ``` ~ ~~ ~~~ ^ ^^ == ++ $ $$ \ \\ \( \) \[ | # ## > - + = === --- *** ... -- : :: ::: ! !!!
??? /// % & " ' '' ( ) [ ] { } < </ <! <? <% /> 1. 2) 10. a) i. 1st 1/4 c/o (c) (tm) +/- --> <-- =/= << >>
&amp; &#42; &# &#x &copy <script>alert(1)</script> <b> </b> <div> <pre> </pre> <img <svg/onload=a> <!--
<!--more--> <!--truncate--> <![CDATA[ <?php <!DOCTYPE <!channel> <@U1> <http://a.invalid> List<Order> [a](b)
![a](b) [a]: [^1] [^1]: [[a]] [TOC] [x] [!NOTE] *[a]: http://a.invalid/b www.a.invalid a@a.invalid @team #12
a/b#1 :smile: :100: a:b :note[a] :::note ::: 09:15:00 1:100:2 {{ }} {% %} {{< >}} {{% %}} {{a}} ${{ {a}
{#id} {: {:toc} {::comment} {.a} {++a++} {--a--} {==a==} {>>a<<} {~~a~>b~~} {/* --8<-- -8<- #!python
:::python mdx-code-block highlight-next-line highlight-start HAHAHUGOSHORTCODE-s0-HBHB import export
snake_case __init__ _a_ *a* **a** `a` `a`s `~~~` `<b>` `{{` `|` $a$ ~a~ ^a^ ==a== ++ctrl++ C:\d\ \users
\\'+a+' e.g. v1.2 5% don't "a" and/or é 界 — “a” 🚨 word word word word
"""
MARKUP = [
    *WORDS.split(),
    *("{% endraw %}", "{% raw %}", "{% include a %}", "{{< ref a >}}", "{{ site.a }}", "`a b`", "[ ]"),
    *('--8<-- "mkdocs.yml"', "// highlight-next-line", "import a from 'b'", ":::note Title"),
    *('=== "Tab"', "| a | b |\n|---|---|"),
]
GAPS = ["", "", " ", " ", " ", " ", "\n", "\n", "\n\n", "  \n", "\n    ", "\t", "\r\n", "\u00a0"]


def hostile_pack(seed):
    """A pack, and the values that its page must show."""
    choose, values = random.Random(seed), []

    def value():
        pieces = (choose.choice(MARKUP) + choose.choice(GAPS) for _ in range(choose.choice([1, 1, 2, 3, 8])))
        values.append("".join(pieces))
        return values[-1]

    def entries(*keys):
        return [{key: [value()] if key == "evidence_refs" else value() for key in keys} for _ in range(3)]

    kind = ("incident", "repo", "change")[seed % 3]
    brief = {"evidence": entries("id", "kind", "ref", "excerpt", "why_matched"), "coverage_notes": [value()]}
    if kind == "incident":
        brief |= {"root_cause_hypotheses": entries("hypothesis", "confidence", "evidence_refs")}
        more = {"triage": {"errors": [value(), value()], "suspected_root_cause": value()}}
    elif kind == "repo":
        brief |= {"repo_thesis": value(), "read_next": entries("file", "why")}
        more = {"extracted_facts": {"scripts": entries("name", "command")}}
    else:
        starts = "Note ", "- ", "  * ", "1. ", "2. ", "7) "
        lines = (
            choose.choice(starts) + " ".join(value().split()) + choose.choice(GAPS[6:9]) for _ in range(8)
        )
        brief |= {"change_summary": value(), "release_note_draft": "".join(lines)}
        more = {"surprise": {choose.choice(MARKUP): choose.choice(MARKUP)}}
    return pack(kind, brief | {"weak": seed % 2 == 0}, title=value(), **more), values
