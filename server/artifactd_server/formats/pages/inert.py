"""Writing a value as markdown that shows its text, but cannot become a link, HTML or a template.

No escape works in GitHub, MkDocs, Hugo, Jekyll, Docusaurus and Slack alike, but all of them leave code alone.
So any word that is not plainly a word is set as code. The result is also what prettier would write.
"""

import re
import sys
from itertools import count, groupby, repeat
from operator import itemgetter

from ...text import many_lines, one_line, squeezed

JOINER = "\u2060"  # It is invisible, and allows no line break.
LONGEST_PROSE = 100_000  # A longer value is all set as code, which takes far less memory.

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
_TRAILING_SPACE = re.compile(r"[^\S\n](?<![^\S\n]{2})[^\S\n]*$", re.M)
_LINE_BREAK = re.compile(r"\r\n?|\n")


def line(value: str) -> str:
    """A value on one line. Its own inline code stays code."""
    if len(value) > LONGEST_PROSE:
        return code(value)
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
    text = broken(_INLINE_TRIGGER, broken(_TRIGGER, _squeezed(value)))
    if "`" not in text:
        marks = "`"
    else:
        marks, text = "``", f" {text} " if "`" in (text[0], text[-1]) else text
    if re.match("[`~]{3}", marks + text[:2] + marks):  # Jekyll would take it for a fence.
        text = JOINER + text
    return f"{marks}{text}{marks}" if text.strip(JOINER) else ""


def fenced(value: str, language: str = "text") -> str:
    """A value as a block of code, with its lines and their indentation."""
    lines = _TRAILING_SPACE.sub("", many_lines(value.replace("\r\n", "\n").replace("\r", "\n")))
    text = broken(_TRIGGER, lines.strip("\n"))
    fence = "`" * (max(map(len, re.findall("```+", text)), default=2) + 1)
    return f"{fence}{language}\n{text}\n{fence}" if text else ""


def paragraphs(value: str) -> str:
    return "\n\n".join(filter(None, map(line, re.split(r"\n[ \t\r]*\n", value))))


def quoted_note(value: str) -> str:
    """A value as a quotation that keeps its lines and its lists, flat, since dialects nest differently."""
    blocks = []
    for kind, entries in groupby(_note(value), itemgetter(0)):
        lines = [line(" ".join(parts)) for _, parts in entries]
        marks = (
            (f"{n}. " for n in count(1)) if kind == "numbers" else repeat("- " if kind == "bullets" else "")
        )
        blocks.append("\n".join(mark + text for mark, text in zip(marks, lines, strict=False)))
    return "\n".join(f"> {one}".rstrip() for one in "\n\n".join(filter(str.strip, blocks)).split("\n"))


def broken(trigger: re.Pattern[str], text: str) -> str:
    """Put a joiner after each match. Equal matches share a string, since a text can have millions."""
    return trigger.sub(lambda match: sys.intern(match[0] + JOINER), text)


def for_javascript(text: str) -> str:
    """Docusaurus puts a title and front matter into JavaScript, where a backslash would start an escape."""
    return text.replace("\\", f"\\{JOINER}")


def _note(value: str) -> list[tuple[str, list[str]]]:
    """Each line or list item, after the kind of block that it belongs to."""
    entries: list[tuple[str, list[str]]] = []
    kind, numbers = "gap", list[str]()  # Those that the numbered list so far has used.
    for one in _LINE_BREAK.split(value):
        item, is_indented = _LIST_ITEM.match(one), one[:1].isspace()
        if not one.strip():
            if kind == "text":
                entries.append((kind := "gap", []))
        elif is_indented and (kind == "numbers" or (kind == "bullets" and not item)):
            entries[-1][1].append(f"• {one[item.end() :]}" if item and not item[1] else one)
        elif not item:
            entries.append((kind := "text", [one]))
        elif item[1] == str(len(numbers) + 1) or (item[1] == "1" == numbers[-1]):
            entries.append((kind := "numbers", [one[item.end() :]]))
            numbers.append(item[1])
        else:  # A renderer would change a number that is out of sequence, so that is kept as text.
            entries.append((kind := "bullets", [one if item[1] else one[item.end() :]]))
        if kind != "numbers":
            numbers.clear()
    return entries


def _squeezed(value: str) -> str:
    return one_line(squeezed(value))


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
