"""Who a mesh proxy says is calling. Anyone can send these headers, so they need --trust-network."""

import re
from collections.abc import Mapping

from ..text import clip

# Envoy's header is elements between commas, each of pairs between semicolons. A quoted value may hold either.
_PAIR = re.compile(r'([^=,;]*+)(?:=(?:"((?:[^"\\]|\\.)*+)"|([^,;]*+)))?+[^,;]*+([,;]|\Z)')


def forwarded_identity(metadata: Mapping[str, str]) -> str:
    uri = ""
    for key, quoted, plain, ending in _PAIR.findall(metadata.get("x-forwarded-client-cert", "")):
        if key.strip().lower() == "uri":
            uri = uri or quoted or plain
        if ending == ",":  # Only the last element is from our own proxy.
            uri = ""
    return clip(uri or metadata.get("l5d-client-id", ""), 1000)
