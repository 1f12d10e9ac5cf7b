"""Who a mesh proxy says is calling. Anyone can send its headers, so they count only with --trust-network."""

import re
from collections.abc import Mapping

from ..text import clip

# In Envoy's header, commas separate elements, and semicolons separate an element's key=value pairs. A quoted
# value may hold either sign.
_PAIR = re.compile(r'([^=,;]*+)(?:=(?:"((?:[^"\\]|\\.)*+)"|([^,;]*+)))?+[^,;]*+([,;]|\Z)')


def forwarded_identity(metadata: Mapping[str, str]) -> str:
    uri = ""
    for key, quoted, plain, ending in _PAIR.findall(metadata.get("x-forwarded-client-cert", "")):
        if key.strip().lower() == "uri":
            uri = uri or quoted or plain
        if ending == ",":  # Only the last element is from our own proxy.
            uri = ""
    return clip(uri or metadata.get("l5d-client-id", ""), 1000)
