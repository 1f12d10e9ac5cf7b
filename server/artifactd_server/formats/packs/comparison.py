"""Comparing two packs of one kind.

The descriptors say which keys are sections. The values come from the files themselves, so what the
messages cannot hold is compared like everything else.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from artifactd.v1.brief_pb2 import Evidence
from artifactd.v1.diff_pb2 import DiffArtifactsResponse

from ...text import well_formed
from ..documents.pointer import object_at
from ..documents.values import ValueWriter
from .kinds import LEADING_KEYS

# Clients stop decoding at 100 nested messages, and each level of a Value takes up to three.
MAX_LEVEL = 20

# The keys whose own keys are sections, and what those sections' names start with.
_PARENTS = {"triage": "triage.", "brief": "", "extracted_facts": "extracted_facts."}

Pair = tuple[Any, Any]


class _Section(NamedTuple):
    name: str
    field: FieldDescriptor | None
    before: Any
    after: Any


def compare(
    pack: Descriptor, before: Mapping[str, Any], after: Mapping[str, Any], response: DiffArtifactsResponse
) -> list[str]:
    """Add the sections that differ to `response`. Return warnings."""
    out = ValueWriter(MAX_LEVEL)
    for section in _sections(pack, before, after):
        added, removed, changed = _differences(section)
        if added or removed or changed:
            where = (None, section.name)
            diff = response.sections.add(name=well_formed(section.name))
            out.extend(diff.added, added, where, 1)
            out.extend(diff.removed, removed, where, 1)
            for pair in changed:
                change = diff.changed.add()
                for slot, value in zip((change.before, change.after), pair, strict=True):
                    out.put(slot, value if out.can_hold(value, where, 1) else None, where, 1)
    return out.warnings


def _sections(pack: Descriptor, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[_Section]:
    yield _Section("title", pack.fields_by_name["title"], before.get("title"), after.get("title"))
    for parent, prefix in _PARENTS.items():
        known = pack.fields_by_name.get(parent)
        # A plain dict: the descriptor's own mapping fails on a lone surrogate, and stops at a NUL.
        fields = dict(known.message_type.fields_by_name) if known and known.message_type else {}
        old, new = object_at(before, parent), object_at(after, parent)
        for key in dict.fromkeys([*fields, *old, *new]):
            yield _Section(prefix + key, fields.get(key), old.get(key), new.get(key))
        # Old producers could store anything at all where the object belongs.
        misfits = [None if type(value := side.get(parent)) is dict else value for side in (before, after)]
        yield _Section(parent, None, *misfits)


def _differences(section: _Section) -> tuple[list[Any], list[Any], list[Pair]]:
    _, field, before, after = section
    if all(side is None or type(side) is list for side in (before, after)):
        return _list_differences(before or [], after or [], field.message_type if field else None)
    # As in the message, a plain field that is absent has its type's default.
    absent = field.default_value if field and not field.has_presence and not field.is_repeated else None
    old, new = (absent if side is None else side for side in (before, after))
    return [], [], [] if _identity(old) == _identity(new) else [(old, new)]


def _list_differences(
    before: list[Any], after: list[Any], entry: Descriptor | None
) -> tuple[list[Any], list[Any], list[Pair]]:
    # Evidence IDs, and the references to them, are numbered afresh in each file, so they are ignored.
    ignored = "id" if entry is Evidence.DESCRIPTOR else "evidence_refs"
    lead = LEADING_KEYS.get(entry.name) if entry else None

    def shown(value: Any) -> Any:
        if type(value) is dict and ignored in value:
            return {key: member for key, member in value.items() if key != ignored}
        return value

    def leading_text(value: Any) -> Hashable:
        text = object_at(value).get(lead) if lead else None
        return text if type(text) is str else object()

    # Equal entries cancel out first, so that entries which share a leading text pair up rightly.
    added, removed, _ = _match(list(map(shown, before)), list(map(shown, after)), _identity)
    return _match(removed, added, leading_text)


def _match(
    before: list[Any], after: list[Any], key: Callable[[Any], Hashable]
) -> tuple[list[Any], list[Any], list[Pair]]:
    """What only `after` has, what only `before` has, and the pairs that share a key."""
    waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index in reversed(range(len(before))):
        waiting[key(before[index])].append(index)
    unmatched, added, pairs = dict(enumerate(before)), [], []
    for value in after:
        if indexes := waiting.get(key(value)):
            pairs.append((unmatched.pop(indexes.pop()), value))
        else:
            added.append(value)
    return added, list(unmatched.values()), pairs


def _identity(value: Any) -> Hashable:
    """Equal for equal JSON: a null member is an absent one, 1 is 1.0, and true is not 1."""
    kind = type(value)
    if kind is str:
        return str(value)
    if kind is dict:
        return frozenset([(key, _identity(member)) for key, member in value.items() if member is not None])
    if kind is list:
        return tuple(map(_identity, value))
    return (bool, value) if kind is bool else (float, value if value == value else "NaN")
