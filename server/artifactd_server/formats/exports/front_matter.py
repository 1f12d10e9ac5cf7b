"""Writing an export's header as YAML front matter, merged with any that the markdown already has."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import yaml
from yaml import events

from ... import limits
from ...errors import Failure
from ..documents.yaml_events import libyaml_events
from ..documents.yaml_text import parse
from .export_header import yaml_string

_BLOCK = re.compile(rb"---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.S | re.M)


class _OwnBlock(NamedTuple):
    text: str = ""  # Without its `artifact` key, which we write ourselves.
    indent: int = 0
    has_title: bool = False


def with_front_matter(values: dict[str, str], markdown: bytes) -> bytes:
    own, body = _OwnBlock(), markdown
    if (block := _BLOCK.match(markdown)) and (mapping := _own_block(block[1])):
        own, body = mapping, markdown[block.end() :]
    lines = [] if own.has_title else [f"title: {yaml_string(values['title'] or values['slug'])}"]
    lines += [
        "artifact:",
        *(f"  {key}: {yaml_string(value)}" for key, value in values.items() if key != "title"),
    ]
    ours = "".join(f"{' ' * own.indent}{line}\n" for line in lines)
    return f"---\n{ours}{own.text}---\n".encode() + body


def _own_block(block: bytes) -> _OwnBlock | None:
    """The markdown's own front matter, or None if we cannot add keys to it: it is not a block mapping."""
    with suppress(yaml.YAMLError, ValueError, Failure):
        text = block.decode()
        keys = _top_keys(text)
        starts = [text.rfind("\n", 0, key.start_mark.index) + 1 for key in keys]
        names = [getattr(key, "value", None) for key in keys]
        entries = zip(names, starts, [*starts[1:], len(text)], strict=True)
        kept = "".join(text[start:end] for name, start, end in entries if name != "artifact")
        if "artifact" in names:
            parse(kept, "")  # It fails if an alias needs an anchor from the entry that was dropped.
        from_first_key = text[starts[0] :]
        indent = len(from_first_key) - len(from_first_key.lstrip(" "))
        return _OwnBlock(text[: starts[0]] + kept, indent, "title" in names)
    return None


def _top_keys(text: str) -> list[Any]:
    nodes: list[Any] = []
    depth = 0
    for event in libyaml_events(text):
        if isinstance(event, events.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, events.NodeEvent):
            is_plain_mapping = isinstance(event, events.MappingStartEvent) and not (
                event.flow_style or event.anchor or event.tag
            )
            if depth > limits.DEPTH or (depth == 0 and (nodes or not is_plain_mapping)):
                raise ValueError
            if depth == 1:
                nodes.append(event)
            depth += isinstance(event, events.CollectionStartEvent)
    if not nodes:
        raise ValueError
    return nodes[::2]
