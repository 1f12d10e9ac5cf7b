"""Writing a value as markdown that shows its text, but cannot become a link, HTML or a template.

No escape works in GitHub, MkDocs, Hugo, Jekyll, Docusaurus and Slack alike, but all of them leave code alone.
So any word that is not plainly a word is set as code. The result is also what prettier would write.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from ...text import one_line

JOINER = "\u2060"  # It is invisible, and allows no line break.

# What a generator acts on even in code. A joiner goes after the part that matches.
_TRIGGER = re.compile(
    r"\{(?=[%#]|\{<|\+\+|--|==|>>|~~)"  # Liquid's tags, Hugo's shortcodes, heading IDs and CriticMarkup.
    r"|8(?=<-)"  # MkDocs includes a file at --8<--.
    r"|<(?=!-- ?(?:more|truncate))"  # The end of a summary.
    r"|:(?=::)|mdx(?=-code-block)|highlight(?=-(?:next-line|start|end))"  # Docusaurus.
    r"|HAHA(?=HUGO)"  # Hugo's own placeholder.
)
_INLINE_TRIGGER = re.compile(
    r"`(?=`)"  # Dialects disagree on how to enclose a longer run.
    r"|^#(?=!)"  # Material takes it for the name of a language.
    r"|&(?=#)|<(?=[!?])"  # MkDocs looks for HTML before it looks for inline code.
)

_LETTERS = r"[^\x00-/:-@\[-`{-\x9f\ufeff]+"  # ASCII letters and digits, and all that is not ASCII.
_BETWEEN = r"[-',]|(?<=\d)\.(?=\d)|(?<=\d):(?=\d\d(?!\d))|(?<=[a-z]{2})/(?=[a-z])"
_OPENING, _CLOSING = r"""\(?["']?""", r"""["']?\)?[.,;:!?]?["']?\)?"""
_PLAIN = re.compile(
    r"(?!\((?:c|r|tm)\)|.*?(?:\d(?:st|nd|rd|th)\b|HAHAHUGO))"  # Material makes symbols of the first two.
    rf"{_OPENING}(?:e\.g|i\.e|{_LETTERS}(?:(?:{_BETWEEN}){_LETTERS})*%?){_CLOSING}|[-+=/&]",
    re.I,
)
_OPENS_A_BLOCK = re.compile(r"[-+=]|import|export|\(?(?:\d+|[A-Za-z]|[ivx]+|[IVX]+)[.)]")

_OWN_CODE = r"(?<!`)`([^` ](?:[^`]*[^` ])?)`(?!`)"
_WORD = re.compile(rf"((?:{_OWN_CODE}|[^ `]+|`)+)")
_WORD_OF_CODE = re.compile(rf"({_OPENING}){_OWN_CODE}((?:'?s)?{_CLOSING})")
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|(\d{1,9})[.)])\s+(?=\S)")
_LINE_BREAK = re.compile(r"\r\n?|\n")


def line(value: str) -> str:
    """A value on one line. Its own inline code stays code."""
    words = [word for word, _ in _WORD.findall(_squeezed(value))]
    parts = [_as_written(word) for word in words]
    if words and _OPENS_A_BLOCK.fullmatch(words[0]):
        parts[0] = None
    runs = groupby(zip(words, parts, strict=True), key=lambda pair: pair[1] is None)
    return " ".join(
        _sentence_code(" ".join(word for word, _ in run))
        if is_code
        else " ".join(part for _, part in run if part)
        for is_code, run in runs
    )


def code(value: str) -> str:
    """A whole value as inline code."""
    text = _INLINE_TRIGGER.sub(rf"\g<0>{JOINER}", _TRIGGER.sub(rf"\g<0>{JOINER}", _squeezed(value)))
    if "`" not in text:
        marks = "`"
    else:
        marks, text = "``", f" {text} " if "`" in (text[0], text[-1]) else text
    if re.match("[`~]{3}", marks + text[:2] + marks):  # Jekyll would take it for a fence.
        text = JOINER + text
    return f"{marks}{text}{marks}" if text.strip(JOINER) else ""


def fenced(value: str, language: str = "text") -> str:
    """A value as a block of code, with its lines and their indentation."""
    lines = ("\t".join(map(one_line, one.split("\t"))).rstrip() for one in _LINE_BREAK.split(value))
    text = _TRIGGER.sub(rf"\g<0>{JOINER}", "\n".join(lines).strip("\n"))
    fence = "`" * (max(map(len, re.findall("```+", text)), default=2) + 1)
    return f"{fence}{language}\n{text}\n{fence}" if text else ""


def paragraphs(value: str) -> str:
    return "\n\n".join(filter(None, map(line, re.split(r"\n[ \t\r]*\n", value))))


def quoted_note(value: str) -> str:
    """A value as a quotation that keeps its lines and its lists. A nested list joins the outer one."""
    blocks = ("\n".join(text for _, text in block if text) for _, block in groupby(_note(value), _kind_of))
    return "\n".join(f"> {one}".rstrip() for one in "\n\n".join(filter(None, blocks)).split("\n"))


def for_javascript(text: str) -> str:
    """Docusaurus puts a title and front matter into JavaScript, where a backslash would start an escape."""
    return text.replace("\\", f"\\{JOINER}")


def _note(value: str) -> Iterator[tuple[str, str]]:
    """Each line, after the kind of block that it belongs to."""
    kind, count = "text", 0
    for one in _LINE_BREAK.split(value):
        item = _LIST_ITEM.match(one)
        if not one.strip():
            if kind == "text":
                yield "gap", ""
        elif not item:
            kind, count = "text", 0
            yield kind, line(one)
        elif item[1] == str(count + 1):
            kind, count = "numbers", count + 1
            yield kind, f"{count}. {line(one[item.end() :])}"
        else:  # A renderer would change a number that is out of sequence, so that is kept as text.
            kind, count = "bullets", 0
            yield kind, f"- {line(one if item[1] else one[item.end() :])}"


def _kind_of(note_line: tuple[str, str]) -> str:
    return note_line[0]


def _squeezed(value: str) -> str:
    return one_line(" ".join(value.split()))


def _as_written(word: str) -> str | None:
    """None if the word must be set as code."""
    if _PLAIN.fullmatch(word):
        return word
    own = _WORD_OF_CODE.fullmatch(word)
    return own and f"{own[1]}{code(own[2])}{own[3]}"


def _sentence_code(text: str) -> str:
    """Code, with the comma or full stop after it left outside."""
    if len(text) > 3 and text[-1] in ".," and text[-2] not in ". ":
        return code(text[:-1]) + text[-1]
    return code(text)
