"""The command line, and MCP."""

import itertools
import subprocess
import sys
from functools import partial

from ..inputs import slug
from ..lab import calling
from ..measuring import latencies, seconds
from ..report import Row
from .common import PEER, PEER_REF, REF, command, exports, new_target


def start_up(lab):
    store = lab.store(10)
    starts = (
        lambda: calling(lab.ours(store), "ReadArtifact", **REF)(),
        lambda: lab.peer(store).call("read", **PEER_REF),
    )
    yield Row("server start to first answer", PEER, *latencies(*starts, calls=1, rounds=5))
    read = ["read", "incident", slug(0)]
    for name, where in (
        ("", ["--server", lab.ours(store).address]),
        (" --no-server", ["--artifact-root", store]),
    ):
        runs = command(*read, *where), partial(subprocess.check_output, [sys.executable, "-c", "import grpc"])
        yield Row(
            f"`artifactd read{name}`, whole command", "`import grpc`", *latencies(*runs, calls=2), 1 / 1.8
        )
    starts = (
        lambda: lab.our_mcp("--artifact-root", store).call("read", **PEER_REF),
        lambda: lab.peer(store).call("read", **PEER_REF),
    )
    yield Row("`artifactd mcp`, start to first answer", PEER, *latencies(*starts, calls=1, rounds=3))


def over_mcp(lab):
    for count, calls, target in ((10, 200, 3.5), (1000, 10, 200)):
        store = lab.store(count)
        agents = lab.our_mcp("--artifact-root", store, "--export-root", lab.out), lab.peer(store)
        work = {"read": partial(dict, PEER_REF)}
        if count == 10:
            work |= {
                "list": dict,
                "diff": lambda: {"a": PEER_REF, "b": PEER_REF | {"slug": slug(1)}},
                "export_to_path": lambda: PEER_REF | new_target(lab),
                "incident_note_snippet": lambda: {"slug": slug(0)},
            }
        for tool, arguments in work.items():
            actions = [lambda one=one, tool=tool, make=arguments: one.call(tool, **make()) for one in agents]
            times = latencies(*actions, calls=calls if tool == "read" else 40)
            yield Row(f"MCP `{tool}`, {count:,} packs", PEER, *times, target if tool == "read" else None)
    cuts = (
        partial(lab.our_mcp("--artifact-root", lab.store(4, size)).call, "read", **PEER_REF)
        for size in (30 * 10**6, 3 * 10**6)
    )
    yield Row("MCP `read` of a 30 MB pack, cut", "of a 3 MB pack", *latencies(*cuts, calls=1, rounds=3))


def syncing(lab):
    folders = (lab.out / f"sync{n}" for n in itertools.count())
    for count in (1000, 10_000, 100_000):
        ours, folder = lab.ours(store := lab.store(count)), next(folders)
        listing = command("list", "--server", ours.address)
        sync = command("sync", folder, "--server", ours.address)
        listing()
        first = seconds(sync)
        if count == 1000:
            one_export = latencies(exports(lab, ours, lab.peer(store))[1], calls=3, rounds=2)[0]
            yield Row(
                "first `sync` of 1,000 packs", "the peer's export, times 1,000", first, 1000 * one_export
            )
        again, listed = latencies(sync, listing, calls=1, rounds=3)
        yield Row(f"first `sync` of {count:,} packs", "`artifactd list`", first, listed)
        yield Row(f"`sync` of {count:,} packs, nothing changed", "`artifactd list`", again, listed, 0.4)
