"""The events of a YAML 1.2 text, from libyaml, which was written for YAML 1.1.

Where libyaml would refuse a character or take it for something else, it is given a stand-in: a
private-use character that the text does not hold. The real one is put back in each scalar.
"""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import yaml
from yaml import events

from ... import limits
from ...text import well_formed

BLOCK_STYLES = frozenset("|>")

# libyaml refuses these, skips them, or takes them for line breaks.
_SPECIAL = "".join(map(chr, range(0x7F, 0xA0))) + "\u2028\u2029\ufeff\ufffe\uffff"
_HIDDEN = _SPECIAL + "?:\\\t\0"
_PRIVATE_USE = range(0x100000, 0x10FFFE)
_TAKEN = re.compile(r"[\U00100000-\U0010ffff]|\\U0010[0-9a-fA-F]{4}")

# Each match that is one character long is hidden. A longer one is only there to be stepped over.
# Inside brackets, libyaml lets no word start with `?` or `:`. But in `{"a" :1}`, the colon is no word.
_WORD_START = r"(?<![^ \t\r\n\[{,:].)(?=[^ \t\r\n,\[\]{}])"
_QUESTION_MARK = re.compile(r"\?" + _WORD_START)
_COLON = re.compile(":" + _WORD_START)
_COLON_UNLESS_AFTER_KEY = re.compile(r"""["'\]}][ \t]++:|""" + _COLON.pattern)
# libyaml refuses an escaped surrogate, which is how JSON can spell an emoji.
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATES_BACKSLASH = re.compile(r"\\\\|\\(?=u[dD][89a-fA-F][0-9a-fA-F]{2})")

_DOCUMENT_START = re.compile(r"^\ufeff?+(?!%)[ \t]*+[^ \t\r\n#]", re.M)
_TOP_BLOCK = re.compile(r"(?:---[ \t\r\n])?[ \t\r\n]*+[|>][-+]?(?![-+0-9])")
# The tab is optional so that a search never goes over the same comment twice.
_BLOCK_AND_TAB = re.compile(r"[|>][-+]?[ \t]*+(?:#[^\r\n]*+)?[\r\n][ \r\n]*+(?:(?<= )\t)?")
_COLON_WITH_NO_VALUE = re.compile(r""":(?<![ \t\r\n"'\[\]{},]:)(?=[,\]}])""")
_BREAK_BEFORE_BLANK = re.compile(r"\\\r?\n[ \t]*+(?=\r?\n)")
_BLOCK_HEADER = re.compile(r"(?<!\S)[|>][-+0-9]*+")
_LINE_END = re.compile(r"[\r\n]")
_NAME_OR_COMMENT = re.compile(r"#[^\r\n]*+|[&*][-\w]++(?P<rest>[?:%@`])?", re.ASCII)
# libyaml compares each %TAG line with all those before it, which takes quadratic time.
_MAX_TAG_DIRECTIVES = 32


class Unreadable(yaml.YAMLError):
    """Text that is not YAML, or that we cannot read right. The message names the line."""

    def __init__(self, problem: str, mark: Any) -> None:
        super().__init__(f"{problem} at line {mark.line + 1}, column {mark.column + 1}")


def libyaml_events(text: str) -> Iterator[Any]:
    """The events of a text exactly as libyaml gives them, with no stand-ins."""
    if text.count("\n%TAG") + text.count("\r%TAG") > _MAX_TAG_DIRECTIVES:
        raise Unreadable(f"there are over {_MAX_TAG_DIRECTIVES} %TAG lines", _mark(text, text.rfind("%TAG")))
    return iter(yaml.CSafeLoader(well_formed(text)).get_event, None)


class Source:
    """A text as libyaml is given it, and the way back from libyaml's scalars to the real ones."""

    def __init__(self, text: str) -> None:
        self.text = _tidied(well_formed(text))
        self._ends_in_space = text.endswith(" ")
        self._stand_ins: dict[str, str] = {}
        for special in "\x7f" if self.text.isascii() else _SPECIAL:
            if special in self.text:
                self.text = self.text.replace(special, self._stand_in(special))
        self._hide(_QUESTION_MARK)
        if _COLON.search(self.text):
            self._hide(_COLON_UNLESS_AFTER_KEY)
        if _SURROGATE.search(self.text):
            self._hide(_SURROGATES_BACKSLASH)
        self._real: dict[int, str] = {}

    def events(self) -> Iterator[Any]:
        """The events, with stand-ins replaced by the real characters. Pass a block scalar to `block` too."""
        stream = libyaml_events(self.text)
        if _BREAK_BEFORE_BLANK.search(self.text):
            stream = map(self._with_blank_lines_folded, stream)
        self._real = {ord(stand_in): real for real, stand_in in self._stand_ins.items()}
        return map(self._restored, stream) if self._real else stream

    def mend(self) -> bool:
        """Rewrite a tab that starts a block, and `{a:}`, which libyaml refuses. Return whether there was any.

        Quotes and comments can look the same, so it takes a trial parse to find the true ones.
        """
        tab, colon = self._stand_in("\t"), self._stand_in(":")
        tabs = (one.end() - 1 for one in _BLOCK_AND_TAB.finditer(self.text) if one[0][-1] == "\t")
        trial = _edited(self.text, ((index, tab) for index in tabs))
        trial = _edited(trial, ((one.start(), colon) for one in _COLON_WITH_NO_VALUE.finditer(trial)))
        if trial == self.text:
            return False

        def true_ones() -> Iterator[tuple[int, str]]:
            for event in _scalars_within_limits(trial):
                last = event.end_mark.index - 1
                if event.style in BLOCK_STYLES and event.value.lstrip("\n").startswith(tab):
                    yield trial.index(tab, event.start_mark.index), tab
                elif not event.style and event.value.endswith(colon) and self.text[last] == ":":
                    yield last, ": "

        before, self.text = self.text, _edited(self.text, true_ones())
        return self.text != before

    def check_name(self, event: Any) -> None:
        """libyaml ends the name of an anchor or an alias early, and reads `&a:b` as `&a :b`."""
        for match in _NAME_OR_COMMENT.finditer(self.text, event.start_mark.index):
            if match["rest"]:
                problem = f'a space must come between the name of an anchor and "{match["rest"]}"'
                raise Unreadable(problem, event.start_mark)
            if match[0][0] != "#":
                return

    def check_empty_key(self, event: Any) -> None:
        """libyaml drops the comma in `[? , : a]`, and reads one entry where there are two."""
        if self.text.startswith(",", event.end_mark.index - 1):
            raise Unreadable('no key follows "?"', event.start_mark)

    def block(self, event: Any) -> str:
        """The value of a block scalar, with its blank lines as npm's `yaml` reads them."""
        value: str = event.value
        if " " in value and not value.strip(" \n"):
            header = _BLOCK_HEADER.search(self.text, event.start_mark.index)
            value = "\n" * value.count("\n") if header and "+" in header[0] else ""
        if self._ends_in_space and event.end_mark.index == len(self.text) and value.endswith("\n\n"):
            return value[:-1]  # Indentation alone, with no line break after it, is not a line.
        return value

    def _stand_in(self, real: str) -> str:
        if not self._stand_ins:
            spellings = {match[0] for match in _TAKEN.finditer(self.text)}
            taken = {ord(one) if len(one) == 1 else int(one[2:], 16) for one in spellings}
            free = (chr(code) for code in _PRIVATE_USE if code not in taken)
            self._stand_ins = dict(zip(_HIDDEN, free, strict=False))
        if real not in self._stand_ins:
            where = _mark(self.text, next(_TAKEN.finditer(self.text)).start())
            raise Unreadable("too many different private-use characters start", where)
        return self._stand_ins[real]

    def _hide(self, pattern: re.Pattern[str]) -> None:
        found = (one for one in pattern.finditer(self.text) if len(one[0]) == 1)
        self.text = _edited(self.text, ((one.start(), self._stand_in(one[0])) for one in found))

    def _with_blank_lines_folded(self, event: Any) -> Any:
        """To npm's `yaml`, an escaped line break and a blank line are a space. To libyaml, a line break."""
        if getattr(event, "style", None) == '"':
            quoted = self.text[event.start_mark.index : event.end_mark.index].replace("\\\\", r"\x5c")
            if _BREAK_BEFORE_BLANK.search(quoted):
                nothing = self._stand_in("\0")  # It keeps the spaces before it from being trimmed.
                [again] = _scalars_within_limits(_BREAK_BEFORE_BLANK.sub(nothing, quoted))
                event.value = again.value.replace(nothing, "")
        return event

    def _restored(self, event: Any) -> Any:
        if type(event) is events.ScalarEvent and not event.value.isascii():
            if event.style == ">":
                event.value = self._with_first_line_unfolded(event)
            backslash = self._stand_ins.get("\\")
            if event.style == '"' and backslash and backslash in event.value:
                event.value = self._with_surrogates(event.value)
            else:
                event.value = event.value.translate(self._real)
        return event

    def _with_surrogates(self, value: str) -> str:
        """Only the surrogates' escapes are left to decode. Pairs are joined last, as in JSON."""
        escaped = value.replace("\\", "\\\\").translate(self._real)
        text = escaped.encode("ascii", "backslashreplace").decode("unicode_escape")
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def _with_first_line_unfolded(self, event: Any) -> str:
        """A line that starts with a tab keeps its line break, but libyaml saw no tab."""
        value: str = event.value
        tab = self._stand_ins.get("\t")
        if not tab or tab not in value:
            return value
        start = self.text.index(tab, event.start_mark.index)
        end = value.index(tab) + next(_LINE_END.finditer(self.text, start)).start() - start
        line, rest = value[:end], value[end:]
        if rest.lstrip("\n")[:1] in ("", " ", "\t") and not rest.startswith(" "):
            return value  # Nothing follows, or an indented line does, so nothing was folded.
        return f"{line}\n{rest.removeprefix(' ')}"


def _tidied(text: str) -> str:
    """The same YAML on the same lines, with its start and its end as libyaml needs them."""
    if not text.endswith("\n"):
        text += "\n"
    if not (content := _DOCUMENT_START.search(text)):
        return text
    if "\ufeff" in text[: (start := content.start()) + 1]:  # Up to here, it is a byte order mark.
        text = text[:start].replace("\ufeff", "") + text[start:].removeprefix("\ufeff")
        start -= content.string.count("\ufeff", 0, start)
    if _TOP_BLOCK.match(text, start):  # A block that is the whole document need not be indented.
        body = text[start:].replace("\n", "\n ").replace("\n ---", "\n---").replace("\n ...", "\n...")
        text = text[:start] + body.removesuffix(" ")
    return text


def _edited(text: str, edits: Iterable[tuple[int, str]]) -> str:
    """Replace the character at each index. `re.sub` would hold an object for each of millions of pieces."""
    edited, done = io.StringIO(), 0
    for index, replacement in edits:
        edited.write(text[done:index] + replacement)
        done = index + 1
    return edited.getvalue() + text[done:]


def _scalars_within_limits(text: str) -> Iterator[Any]:
    """The scalar events of a trial parse. It stops quietly at an error or a limit, for `parse` to report."""
    depth = 0
    with suppress(yaml.YAMLError):
        for event in islice(libyaml_events(text), 3 * limits.VALUES + 3):  # A key, a start and an end each.
            depth += isinstance(event, events.CollectionStartEvent)
            depth -= isinstance(event, events.CollectionEndEvent)
            if depth > limits.DEPTH:
                return
            if type(event) is events.ScalarEvent:
                yield event


def _mark(text: str, index: int) -> yaml.Mark:
    line, column = text.count("\n", 0, index), index - text.rfind("\n", 0, index) - 1
    return yaml.Mark("", index, line, column, None, 0)
