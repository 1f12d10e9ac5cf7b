"""Reading YAML 1.2, core schema, as the value of its JSON twin.

Values are built from the C parser's events, and counted as they come. `yaml.load` reads YAML 1.1,
where `no` is false, and it crashes on deep nesting.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml
from yaml import events

from ... import limits
from ...errors import Failure, Reason, too_deep, too_many_values
from ...text import clip, quoted, well_formed

_CORE = "tag:yaml.org,2002:"
_TYPES = {"null": type(None), "bool": bool, "int": int, "float": int | float}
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
# The parser takes these three for line breaks, as YAML 1.1 does, and refuses an escaped surrogate,
# which is how JSON can spell an emoji. Noncharacters stand in for them, and for that backslash.
_MISREAD = re.compile(r"[\x85\u2028\u2029]|\\\\|\\(?=u[dD][89a-fA-F][\da-fA-F]{2})", re.ASCII)
_STAND_INS = {"\x85": "\ufdd0", "\u2028": "\ufdd1", "\u2029": "\ufdd2", "\\": "\ufdd3"}
_RESTORE = str.maketrans({stand_in: real for real, stand_in in _STAND_INS.items()})
_HIDDEN_ESCAPE = re.compile("\ufdd3u([0-9a-fA-F]{4})")
# The parser compares each with all those before it.
_MAX_TAG_DIRECTIVES = 32
_LOOKAHEAD = 1024
_NO_KEY: Any = object()


@dataclass(slots=True)
class _Node:
    value: Any
    count: int = 1  # Of the values in it, itself included, with aliases expanded.
    height: int = 0
    is_open: bool = False
    key: str = _NO_KEY  # In an open mapping, the key whose value comes next.


def parse(text: str, origin: str) -> Any:
    hidden = text
    if any(sign in text for sign in ("\x85", "\u2028", "\u2029", "\\u")):
        hidden = _MISREAD.sub(lambda match: _STAND_INS.get(match[0], match[0]), text)
    try:
        return _build(parse_events(hidden), origin, has_stand_ins=hidden != text)
    except yaml.MarkedYAMLError as error:
        problem = error.problem
        if mark := error.problem_mark:
            # The parser looks ahead along a line, and can meet a limit of its own before we meet ours.
            ahead = text[max(mark.index - _LOOKAHEAD, 0) : mark.index]
            if sum(map(ahead.count, "[{")) - sum(map(ahead.count, "]}")) > limits.DEPTH:
                raise too_deep(origin) from None
            problem = f"{problem} at line {mark.line + 1}, column {mark.column + 1}"
    except yaml.reader.ReaderError as error:  # Its position counts bytes.
        line = well_formed(text).encode().count(b"\n", 0, error.position) + 1
        problem = f"{error.reason} at line {line}"
    raise Failure(Reason.MALFORMED_ARTIFACT, f"{quoted(origin)} is not YAML: {problem}.", "Correct it.")


def parse_events(text: str) -> Iterator[Any]:
    if text.count("\n%TAG") + text.count("\r%TAG") > _MAX_TAG_DIRECTIVES:
        raise yaml.MarkedYAMLError(problem=f"it has more than {_MAX_TAG_DIRECTIVES} %TAG lines")
    return iter(yaml.CSafeLoader(well_formed(text)).get_event, None)


def _build(stream: Iterator[Any], origin: str, has_stand_ins: bool) -> Any:
    stack, total = [top := _Node([])], 0
    anchors: dict[str, _Node] = {}
    for event in stream:
        kind = type(event)
        if kind is events.ScalarEvent:
            node = _Node(_scalar(event, _restored(event) if has_stand_ins else event.value))
        elif kind is events.MappingStartEvent or kind is events.SequenceStartEvent:
            node = _collection(event)
        elif kind is events.AliasEvent:
            node = _aliased(event, anchors)
        elif kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
            closed = stack.pop()
            closed.is_open, closed.count = False, total - closed.count
            stack[-1].height = max(stack[-1].height, closed.height + 1)
            continue
        elif kind is events.DocumentStartEvent and top.value:
            raise _error(event, "a second document starts")
        else:
            continue
        if event.anchor and kind is not events.AliasEvent:
            anchors[event.anchor] = node

        parent = stack[-1]
        if type(parent.value) is list:
            parent.value.append(node.value)
        elif parent.key is _NO_KEY:
            parent.key = _key(event, node.value, parent.value)
            continue
        else:
            parent.value[parent.key], parent.key = node.value, _NO_KEY
        total += node.count
        if total > limits.VALUES:
            raise too_many_values(origin)
        if node.height:
            if len(stack) - 1 + node.height > limits.DEPTH:
                raise too_deep(origin)
            parent.height = max(parent.height, node.height + 1)
            if node.is_open:
                node.count = total - 1  # Until it closes: how many values came before it.
                stack.append(node)
    return top.value[0] if top.value else None


def _restored(event: Any) -> str:
    text: str = event.value
    if event.style == '"':
        text = well_formed(_HIDDEN_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text))
    return text.translate(_RESTORE)


def _scalar(event: Any, text: str) -> Any:
    tag = event.tag
    if tag in ("!", f"{_CORE}str") or (tag is None and event.style):  # A style is quotes or a block.
        return text
    value = _CONSTANTS.get(text, text)
    if value is text and text[0] in "+-.0123456789" and (number := _NUMBER.fullmatch(text)):
        try:
            value = float(text) if number["float"] else int(text, 10 if number["decimal"] else 0)
        except ValueError:
            raise _error(event, "a number has too many digits") from None
    if tag is not None and not isinstance(value, _TYPES.get(tag.removeprefix(_CORE), ())):
        raise _error(event, f"the tag {quoted(tag)} is unknown or does not fit its value")
    return value


def _collection(event: Any) -> _Node:
    is_mapping = type(event) is events.MappingStartEvent
    if event.tag not in (None, "!", _CORE + ("map" if is_mapping else "seq")):
        raise _error(event, f"the tag {quoted(event.tag)} is unknown or does not fit its value")
    return _Node({} if is_mapping else [], height=1, is_open=True)


def _aliased(event: Any, anchors: dict[str, _Node]) -> _Node:
    node = anchors.get(event.anchor)
    if node is None or node.is_open:
        raise _error(event, f"the alias *{clip(event.anchor, 100)} names no finished anchor")
    return node


def _key(event: Any, value: Any, mapping: dict[str, Any]) -> str:
    """As JavaScript spells it, since that is what writes the JSON twin."""
    match value:
        case str():
            key = value
        case None:
            key = ""
        case bool():
            key = str(value).lower()
        case int() | float() if abs(value) < 1e21:
            key = repr(value).removesuffix(".0")
        case _:
            raise _error(event, "a key is a list, a mapping or a vast number")
    if key in mapping:
        raise _error(event, f"the key {quoted(key)} is repeated")
    return key


def _error(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
