"""Generated stores and forms."""

import json
import os
from datetime import UTC, datetime, timedelta

import yaml

from samples import pack_of_size, producers_markdown

PACK_BYTES = 5000


def slug(number):
    return f"2026-11-03-0915-worker-restarts-{number}"


def store(folder, count, size=PACK_BYTES):
    """`count` incidents of about `size` bytes, indented as the producer writes them."""
    sample, began = pack_of_size(int((size - 1900) * 0.9)), datetime(2026, 1, 1, tzinfo=UTC)
    (incidents := folder / "incident").mkdir(parents=True)
    (folder / "repo").mkdir()
    (folder / "change").mkdir()
    body = "A finding, as a line of text.\n" * (size // 50)
    for number in range(count):
        path = incidents / f"{slug(number)}.json"
        made = (began + timedelta(minutes=number * 7919 % count)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
        paths = {"markdown_path": str(path.with_suffix(".md")), "json_path": str(path)}
        content = {
            **sample,
            "slug": slug(number),
            "title": f"Restart {number}",
            "generated_at": made,
            "artifact": paths,
        }
        path.write_text(json.dumps(content, indent=2))
        if count <= 10_000:
            path.with_suffix(".md").write_text(producers_markdown(content, body))
    os.sync()  # Or the first exports would wait for all of this to reach the disk.
    return folder


def form(fields, version=0):
    """A form shaped like a government one: with 64 fields it has 43 KB, much of it PDF bindings."""
    described = {}
    for n in range(fields):
        field = {
            "type": "text",
            "label": f"Line {n} of the return",
            "description": f"Enter what line {n} asks for. " * 4,
        }
        if n % 8 == 0:
            field |= {"type": "enum", "enum": [{"value": f"v{k}", "label": f"Choice {k}"} for k in range(4)]}
        described[f"line{n}"] = field | (
            {"required": True, "maxLength": 80} if n % 2 else {"visible": "isFiler"}
        )
    boxes = {
        f"box{n}": {"page": 1, "x": n, "y": 2 * n, "width": 200, "path": f"fields.line{n}"}
        for n in range(fields * 12 // 5)
    }
    definition = {
        "kind": "form",
        "name": "annual-return",
        "version": f"1.0.{version}",
        "fields": described,
        "parties": {role: {"label": role, "signature": {"required": True}} for role in ("filer", "preparer")},
        "layers": {
            "pdf": {"kind": "file", "mimeType": "application/pdf", "path": "return.pdf", "bindings": boxes}
        },
    }
    return json.dumps(definition, indent=2)


def as_yaml(json_text):
    return yaml.dump(json.loads(json_text), Dumper=yaml.CSafeDumper, sort_keys=False)
