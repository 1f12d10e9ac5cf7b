"""Reading YAML 1.2, core schema, into the value that the same document would have as JSON.

Values are built from the C parser's events, and counted as they come. `yaml.load` reads YAML 1.1,
where `no` is false, and it crashes on deep nesting.
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import yaml
from yaml import events

from ... import limits
from ...errors import Failure, Reason, too_deep, too_many_values
from ...text import clip, quoted
from .yaml_events import BLOCK_STYLES, Source, Unreadable

_CORE = "tag:yaml.org,2002:"
_TYPES: dict[str, tuple[type, ...]] = {
    f"{_CORE}null": (type(None),),
    f"{_CORE}bool": (bool,),
    f"{_CORE}int": (int,),
    f"{_CORE}float": (int, float),
}
_CONSTANTS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **{f"{sign}.{word}": float(sign + word) for sign in ("", "+", "-") for word in ("inf", "Inf", "INF")},
    **dict.fromkeys((".nan", ".NaN", ".NAN"), float("nan")),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?\d++)|(?P<prefixed>0o[0-7]++|0x[\da-fA-F]++)"
    r"|(?P<float>[-+]?(?:\.\d++|\d++(?:\.\d*+)?)(?:[eE][-+]?\d++)?)",
    re.ASCII,
)
# A plain scalar that starts with anything else is a string.
_NOT_ALWAYS_TEXT = frozenset(["", *"~nNtTfF+-.0123456789"])
_LOOKAHEAD = 1024
_NO_KEY: Any = object()


class Parsed(NamedTuple):
    """A document's value, and warnings about anything that its author may have meant differently."""

    value: Any
    warnings: tuple[str, ...]


@dataclass(slots=True)
class _Node:
    value: Any
    count: int = 1  # Of the values in it, itself included, with aliases expanded.
    height: int = 0
    is_open: bool = False


def parse(text: str, origin: str) -> Parsed:
    try:
        source = Source(text)
        try:
            return _build(source, origin)
        except yaml.scanner.ScannerError:
            if not source.mend():
                raise
        return _build(source, origin)
    except Unreadable as error:
        problem = str(error)
    except yaml.MarkedYAMLError as error:
        # The parser looks ahead along a line, and can meet a limit of its own before we meet ours.
        mark: Any = error.problem_mark
        ahead = source.text[max(mark.index - _LOOKAHEAD, 0) : mark.index]
        if sum(map(ahead.count, "[{")) - sum(map(ahead.count, "]}")) > limits.DEPTH:
            raise too_deep(origin) from None
        problem = str(Unreadable(str(error.problem), mark))
    except yaml.reader.ReaderError as error:  # Its position counts bytes.
        line = source.text.encode().count(b"\n", 0, error.position) + 1
        problem = f"{error.reason} at line {line}"
    raise Failure(Reason.MALFORMED_ARTIFACT, f"{quoted(origin)} is not YAML: {problem}.", "Correct it.")


def _build(source: Source, origin: str) -> Parsed:
    """Build the value from the events. Most scalars are handled inline: a call each takes a fifth longer."""
    stack, total = [top := _Node([])], 0
    members, key = top.value, _NO_KEY  # The innermost open collection, and the key whose value is next.
    anchors: dict[str, _Node] = {}
    merge_lines: list[int] = []
    for event in source.events():
        kind, node = type(event), None
        if kind is events.ScalarEvent:
            value = event.value
            if event.style in BLOCK_STYLES:
                value = source.block(event)
            if event.tag or (not event.style and value[:1] in _NOT_ALWAYS_TEXT):
                value = _scalar(event, value)
        elif kind is events.MappingStartEvent or kind is events.SequenceStartEvent:
            value = (node := _collection(event)).value
        elif kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
            closed, parent = stack.pop(), stack[-1]
            closed.is_open, closed.count = False, total - closed.count
            members, parent.height = parent.value, max(parent.height, closed.height + 1)
            continue
        elif kind is events.AliasEvent:
            value = (node := _aliased(event, anchors)).value
        else:
            if kind is events.DocumentStartEvent:
                _check_start(event, is_first=not top.value)
            continue
        if event.anchor:
            source.check_name(event)
            anchors[event.anchor] = node or _Node(value)

        if type(members) is list:
            members.append(value)
        elif key is _NO_KEY:
            if value is None:
                source.check_empty_key(event)
            key = value if type(value) is str else _key(event, value)
            if key in members:
                raise Unreadable(f"the key {quoted(key)} is repeated", event.start_mark)
            if key == "<<":
                merge_lines.append(event.start_mark.line + 1)
            continue
        else:
            members[key], key = value, _NO_KEY
        total += node.count if node else 1
        if total > limits.VALUES:
            raise too_many_values(origin)
        if node and node.height:
            if len(stack) - 1 + node.height > limits.DEPTH:
                raise too_deep(origin)
            if node.is_open:
                node.count = total - 1  # Until it closes: how many values came before it.
                stack.append(node)
                members = value
            else:
                stack[-1].height = max(stack[-1].height, node.height + 1)
    return Parsed(top.value[0] if top.value else None, _merge_warnings(merge_lines))


def _check_start(event: Any, is_first: bool) -> None:
    if not is_first:
        raise Unreadable("a second document starts", event.start_mark)
    if event.version == (1, 1):  # There, `no` is false and `010` is 8.
        raise Unreadable("only version 1.2 is read, but %YAML 1.1 is declared", event.start_mark)


def _merge_warnings(lines: list[int]) -> tuple[str, ...]:
    if not lines:
        return ()
    more = f" (and {len(lines) - 1:,} more)" if len(lines) > 1 else ""
    return (f'The "<<" at line {lines[0]}{more} is an ordinary key in YAML 1.2: nothing was merged.',)


def _scalar(event: Any, text: str) -> Any:
    tag = event.tag
    if tag in ("!", f"{_CORE}str"):
        return text
    value = _CONSTANTS.get(text, text)
    if value is text and text[0] in "+-.0123456789" and (number := _NUMBER.fullmatch(text)):
        try:
            value = float(text) if number["float"] else int(text, 10 if number["decimal"] else 0)
        except ValueError:
            raise Unreadable("a number has too many digits", event.start_mark) from None
    if tag is not None and type(value) not in _TYPES.get(tag, ()):
        raise _wrong_tag(event)
    return value


def _collection(event: Any) -> _Node:
    is_mapping = type(event) is events.MappingStartEvent
    if event.tag and event.tag not in ("!", _CORE + ("map" if is_mapping else "seq")):
        raise _wrong_tag(event)
    return _Node({} if is_mapping else [], 1, 1, True)


def _aliased(event: Any, anchors: dict[str, _Node]) -> _Node:
    node = anchors.get(event.anchor)
    if node is None or node.is_open:
        raise Unreadable(f"the alias *{clip(event.anchor, 100)} names no finished anchor", event.start_mark)
    return node


def _key(event: Any, value: Any) -> str:
    """A key that is not a string, spelled as JavaScript would when it converts the document to JSON."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float() if abs(value) < 1e21:
            shortest = Decimal(repr(float(value) or 0.0))
            return format(shortest, "e" if 0 < abs(value) < 1e-6 else "f").removesuffix(".0")
    raise Unreadable("a key is a list, a mapping or a vast number", event.start_mark)


def _wrong_tag(event: Any) -> Unreadable:
    return Unreadable(f"the tag {quoted(event.tag)} is unknown or does not fit its value", event.start_mark)
