"""What the scenarios share."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import request

from ..inputs import slug
from ..lab import calling

REF = {"pack": "PACK_INCIDENT", "slug": slug(0)}
PEER_REF = {"pack": "incident_pack", "slug": slug(0)}
PEER, EMPTY = "the peer", "empty handler"


def json_path(store, number=0):
    return store / "incident" / f"{slug(number)}.json"


def command(*arguments):
    return partial(subprocess.check_output, [Path(sys.executable).with_name("artifactd"), *arguments])


def new_target(lab):
    return {"target_path": f"{lab.out}/{os.urandom(8).hex()}.md", "allowed_roots": [str(lab.out)]}


def exports(lab, ours, peer):
    requests = iter([request("ExportToPath", **REF, **new_target(lab)) for _ in range(2000)])

    def theirs():
        peer.call("export_to_path", **PEER_REF, **new_target(lab))

    return calling(ours, "ExportToPath", requests), theirs
