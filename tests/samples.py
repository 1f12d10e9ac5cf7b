"""Packs to test with, made from the ones in examples/."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from harness import EXAMPLES

STORE = EXAMPLES / "store"
FORM = EXAMPLES / "definitions/equipment-loan.json"


def pack(kind="incident", brief=(), **changes):
    sample = json.loads(max((STORE / kind).glob("*.json")).read_text())
    return {**sample, "brief": {**sample["brief"], **dict(brief)}, **changes}


def pack_of_size(size):
    """An incident whose long log makes its JSON about `size` bytes."""
    excerpt = pack()["brief"]["evidence"][0]["excerpt"]
    evidence = [
        {"id": f"e{n}", "kind": "log", "ref": f"log:{n}", "excerpt": excerpt} for n in range(size // 340)
    ]
    return pack(brief={"evidence": evidence})


def producers_markdown(content, body="A finding.\n"):
    """Markdown that has the marks which the producer's has: a heading, the run's time, and its steps."""
    kind = content["pack"].removesuffix("_pack").capitalize()
    rows = "".join(
        f"| {number} | `{step['tool']}` | ✓ | {step['elapsed_ms']} |  |\n"
        for number, step in enumerate(content["steps"], 1)
    )
    return (
        f"# {kind} — {content['title']}\n\n"
        f"_Generated {content['generated_at']} · profile {content['hardware_profile']}_\n\n{body}\n"
        f"## Step trace\n\n| # | Tool | OK | Elapsed (ms) | Notes |\n|---|---|---|---|---|\n{rows}"
    )


def write(folder, slug, content, markdown=b"# Brief\n"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{slug}.md").write_bytes(markdown)
    os.utime(folder / f"{slug}.md", (0, 0))  # Or each export would wait to see that it is finished.
    (folder / f"{slug}.json").write_bytes(
        content if isinstance(content, bytes) else json.dumps(content).encode()
    )
    return folder / f"{slug}.json"


@dataclass
class Site:
    """A store, a read root, an export root, and a folder that is granted to nobody."""

    top: Path

    def __post_init__(self):
        self.store, self.extra, self.out, self.secret = (
            self.top / n for n in ("store", "extra", "out", "secret")
        )
        self.flags = ["--artifact-root", self.store, "--read-root", self.extra, "--export-root", self.out]
        for folder in (self.store, self.extra, self.out, self.secret):
            folder.mkdir(parents=True, exist_ok=True)

    def put(self, slug="probe", kind="incident", folder=None, markdown=b"# Brief\n", **changes):
        """Write a pair, and return the fields that name it in a request."""
        write(folder or self.store / kind, slug, pack(kind, **changes), markdown)
        return {"pack": f"PACK_{kind.upper()}", "slug": slug}

    def to(self, name="a.md", **more):
        return {"target_path": f"{self.out}/{name}", "allowed_roots": [str(self.out)], **more}
