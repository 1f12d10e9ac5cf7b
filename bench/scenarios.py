"""What is measured. Each scenario yields rows of the table."""

import itertools
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import grpc
import trustme

from harness import request

from .inputs import form, slug
from .lab import calling
from .measuring import IN_FLIGHT, latencies, load, medians, peak_memory, seconds
from .report import Row

REF = {"pack": "PACK_INCIDENT", "slug": slug(0)}
PEER_REF = {"pack": "incident_pack", "slug": slug(0)}
PEER, EMPTY = "the peer", "empty handler"


def json_path(store, number=0):
    return store / "incident" / f"{slug(number)}.json"


def exports(lab, ours, peer):
    targets = (
        {"target_path": f"{lab.out}/{os.urandom(8).hex()}.md", "allowed_roots": [str(lab.out)]}
        for _ in itertools.count()
    )
    requests = iter([request("ExportToPath", **REF, **next(targets)) for _ in range(2000)])
    return calling(ours, "ExportToPath", requests), lambda: peer.call(
        "export_to_path", **PEER_REF, **next(targets)
    )


def by_identity(lab):
    for count, calls, read_target, export_target in ((10, 200, 4, 2), (1000, 10, 300, 100)):
        ours, peer = lab.ours(lab.store(count)), lab.peer(lab.store(count))
        reads = calling(ours, "ReadArtifact", **REF), partial(peer.call, "read", **PEER_REF)
        yield Row(f"read by identity, {count:,} packs", PEER, *latencies(*reads, calls=calls), read_target)
        times = latencies(*exports(lab, ours, peer), calls=calls)
        yield Row(f"durable export, {count:,} packs", PEER, *times, export_target)
        if count == 10:
            diffs = (
                calling(ours, "DiffArtifacts", before=REF, after={**REF, "slug": slug(1)}),
                partial(peer.call, "diff", a=PEER_REF, b={**PEER_REF, "slug": slug(1)}),
            )
            yield Row("diff, 10 packs", PEER, *latencies(*diffs, calls=50))
            yield Row(
                "peak memory, 10 packs", PEER, peak_memory(ours.process), peak_memory(peer.process), 2, "MiB"
            )


def by_path(lab):
    store = lab.store(10)
    ours, peer, path = lab.ours(store, "--workers", 2), lab.peer(store), json_path(store)
    rates = medians(
        lambda: load(ours, "ReadArtifact", request("ReadArtifact", json_path=path), connections=16)[0],
        lambda: peer.rate("read", 3000, IN_FLIGHT, json_path=path),
    )
    yield Row("reads by path, `--workers 2`", PEER, *rates, 2, "calls/s")
    reads = calling(ours, "ReadArtifact", json_path=path), partial(peer.call, "read", json_path=path)
    yield Row("read by path, one caller", PEER, *latencies(*reads))


def listing(lab):
    store = lab.store(10_000)
    time.sleep(2)  # Until then the files are too young to be remembered.

    def lists():
        return calling(lab.ours(store), "ListArtifacts"), partial(lab.peer(store).call, "list")

    fresh = [lists() for _ in range(3)]
    firsts = [iter([seconds(pair[side]) for pair in fresh]).__next__ for side in (0, 1)]
    yield Row("list of 10,000, first call", PEER, *medians(*firsts, rounds=3), 2)
    yield Row("list of 10,000, later calls", PEER, *latencies(*fresh[0], calls=2, rounds=4), 20)


def ceiling(lab):
    ours, empty = lab.ours(lab.store(10_000)), lab.empty()
    for name, method, fields in (
        ("read", "ReadArtifact", REF),
        ("inspect of a 43 KB form", "InspectArtifact", {"artifact_json": form(64)}),
    ):
        rates = medians(
            *(
                lambda side=side, m=method, f=fields: load(side, m, request(m, **f))[0]
                for side in (ours, empty)
            )
        )
        yield Row(f"repeated {name}", EMPTY, *rates, 0.65, "calls/s")
    tails = medians(
        *(
            lambda side=side: load(side, "ReadArtifact", request("ReadArtifact", **REF))[1]
            for side in (ours, empty)
        )
    )
    yield Row(f"p99 of reads, {IN_FLIGHT} in flight", EMPTY, *tails)
    for name, method, target, fields in (
        ("read", "ReadArtifact", 0.55, lambda n: {**REF, "slug": slug(n + 1)}),
        ("inspect of that form", "InspectArtifact", 0.3, lambda n: {"artifact_json": form(64, n + 1)}),
        (
            "inspect of a 600-field form",
            "InspectArtifact",
            None,
            lambda n: {"artifact_json": form(600, n), "max_items": 500},
        ),
    ):
        calls = 200 if target else 10
        requests = [request(method, **fields(n)) for n in range(calls * 8)]
        times = latencies(*(calling(side, method, iter(requests)) for side in (ours, empty)), calls=calls)
        yield Row(f"first-time {name}", EMPTY, *times, target)


def scale(lab):
    reads = (calling(lab.ours(lab.store(count)), "ReadArtifact", **REF) for count in (100_000, 10))
    yield Row("read with 100,000 packs", "10 packs", *latencies(*reads), 0.85)


def large_packs(lab):
    for name, size, count in (("1 MB", 10**6, 40), ("30 MB", 30 * 10**6, 4)):
        store = lab.store(count, size)
        ours, peer = lab.ours(store), lab.peer(store)
        for when, numbers in (("first-time", range(count)), ("repeated", [0] * count)):
            paths = [json_path(store, number) for number in numbers]
            reads = (
                calling(
                    ours, "ReadArtifact", iter([request("ReadArtifact", json_path=path) for path in paths])
                ),
                lambda each=iter(paths), peer=peer: peer.call("read", json_path=next(each)),  # noqa: B008
            )
            yield Row(f"{when} read of a {name} pack", PEER, *latencies(*reads, calls=count // 4, rounds=3))


def options(lab):
    store, ca = lab.store(10), trustme.CA()
    extra_dirs = [lab.top / "extra" / str(n) for n in range(64)]
    for folder in extra_dirs:
        folder.mkdir(parents=True)
    ours, peer = lab.ours(store, "--read-root", lab.top / "extra"), lab.peer(store)
    reads = (
        calling(ours, "ReadArtifact", **REF, extra_artifact_dirs=extra_dirs),
        partial(peer.call, "read", **PEER_REF, extra_artifact_dirs=extra_dirs),
    )
    yield Row("read with 64 extra dirs", PEER, *latencies(*reads, calls=50))

    ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := lab.top / "tls.pem")
    (tokens := lab.top / "tokens").write_text("".join(f"caller{n} read token-{n}\n" for n in range(20)))
    trust = grpc.ssl_channel_credentials(ca.cert_pem.bytes())
    secure = lab.ours(store, "--tls-cert", pem, "--tls-key", pem, "--token-file", tokens, credentials=trust)
    secure.metadata = [("authorization", "Bearer token-7")]
    yield Row(
        "read with TLS and tokens",
        "with neither",
        *latencies(*(calling(side, "ReadArtifact", **REF) for side in (secure, ours))),
    )

    index = {"items": [{"name": f"form{n}"} for n in range(50)]}
    lab.origin.routes |= {"/registry.json": json.dumps(index).encode(), "/form49.json": form(64).encode()}
    inspects = (
        calling(
            ours, "InspectArtifact", registry={"registry_url": lab.origin.url, "artifact_name": "form49"}
        ),
        calling(ours, "InspectArtifact", artifact_json=form(64)),
    )
    yield Row("inspect from a registry on loopback", "inline", *latencies(*inspects, calls=50))


def start_up(lab):
    store = lab.store(10)
    starts = (
        lambda: calling(lab.ours(store), "ReadArtifact", **REF)(),
        lambda: lab.peer(store).call("read", **PEER_REF),
    )
    yield Row("server start to first answer", PEER, *latencies(*starts, calls=1, rounds=5))
    command = [
        Path(sys.executable).with_name("artifactd"),
        "read",
        "incident_pack",
        slug(0),
        "--server",
        lab.ours(store).address,
    ]
    runs = (
        partial(subprocess.check_output, line) for line in (command, [sys.executable, "-c", "import grpc"])
    )
    yield Row("`artifactd read`, whole command", "`import grpc`", *latencies(*runs, calls=2))


ALL = [by_identity, by_path, listing, ceiling, scale, large_packs, options, start_up]
