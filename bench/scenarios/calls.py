"""Single calls through the stubs."""

import json
from functools import partial

import grpc
import trustme

from harness import memory, request

from ..inputs import form, slug
from ..lab import calling
from ..measuring import IN_FLIGHT, latencies, medians, rate, tail
from ..references import pipelined_rate
from ..report import Row
from .common import EMPTY, PEER, PEER_REF, REF, exports, json_path


def by_identity(lab):
    for count, calls, read_target, export_target in ((10, 200, 5.8, 2.5), (1000, 10, 360, 150)):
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
            yield Row("peak memory, 10 packs", PEER, ours.memory(), memory(peer.process), 2, "MiB")


def by_path(lab):
    store = lab.store(10)
    ours, peer, path = lab.ours(store, "--workers", 2), lab.peer(store), json_path(store)
    rates = medians(
        lambda: rate(ours, "ReadArtifact", request("ReadArtifact", json_path=path), connections=16),
        lambda: pipelined_rate(peer, "read", 3000, IN_FLIGHT, json_path=path),
    )
    yield Row("reads by path, `--workers 2`", PEER, *rates, 2, "calls/s")
    reads = calling(ours, "ReadArtifact", json_path=path), partial(peer.call, "read", json_path=path)
    yield Row("read by path, one caller", PEER, *latencies(*reads))


def ceiling(lab):
    ours, empty = lab.ours(lab.store(10_000)), lab.empty()
    for name, method, fields in (
        ("read", "ReadArtifact", REF),
        ("inspect of a 43 KB form", "InspectArtifact", {"artifact_json": form(64)}),
    ):
        rates = medians(*(partial(rate, side, method, request(method, **fields)) for side in (ours, empty)))
        yield Row(f"repeated {name}", EMPTY, *rates, 0.55, "calls/s")
    read = request("ReadArtifact", **REF)
    tails = medians(*(partial(tail, side, "ReadArtifact", read) for side in (ours, empty)))
    yield Row(f"p99 of reads, {IN_FLIGHT} in flight", EMPTY, *tails)
    for name, method, target, fields in (
        ("read", "ReadArtifact", 0.55, lambda n: {**REF, "slug": slug(n + 1)}),
        ("inspect of that form", "InspectArtifact", 0.4, lambda n: {"artifact_json": form(64, n + 1)}),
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
            yield Row(
                f"{when} read of a {name} pack", PEER, *latencies(*reads, calls=count // 4, rounds=3), 2
            )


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
    listing = calling(ours, "ListRegistry", registry_url=lab.origin.url)
    yield Row("list of a registry of 50", "an inspect from it", *latencies(listing, inspects[0], calls=50))
    reads = (calling(ours, "ReadArtifact", **REF, include_page=wanted) for wanted in (True, False))
    yield Row("read with its page", "without", *latencies(*reads))
