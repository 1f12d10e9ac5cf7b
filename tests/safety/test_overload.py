"""Mixed calls past the backlog, some of them cancelled, while a producer writes and deletes packs."""

import json
import os
import random
import sys
import threading
import time
from collections import Counter
from statistics import median

import grpc
import pytest

from harness import SOAK, Client, error_info, eventually, request
from samples import FORM, pack

SECONDS = 600 if SOAK else 4
BURST = 700


def produce(folder, stop):
    for n in range(10**6):
        if stop.wait(0.005):
            return
        (folder / "next.tmp").write_text(
            json.dumps(pack(title=f"churn{n % 20}", hardware_profile=str(n % 200)))
        )
        (folder / "next.tmp").rename(folder / f"churn{n % 20}.json")
        (folder / f"churn{(n + 10) % 20}.json").unlink(missing_ok=True)


def mix(site, origin):
    """Requests, each with a test of its reply and the failures that are right for it."""
    stable = [site.put(f"stable{n}", title=f"stable{n}") for n in range(30)]

    def slowly(handler):
        time.sleep(0.3)
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + FORM.read_bytes())

    origin.routes["/form"] = slowly

    def is_own_pack(reply):
        return reply.metadata.slug == reply.artifact.incident_pack.title

    def has_all_stable(reply):
        return (
            sum(one.slug.startswith("stable") for one in reply.artifacts) == 30
            and not reply.envelope.warnings
        )

    kinds = [
        *(("ReadArtifact", ref, is_own_pack, ()) for ref in stable[:6]),
        *(
            ("ReadArtifact", {**stable[0], "slug": f"churn{n}"}, is_own_pack, ("ARTIFACT_NOT_FOUND",))
            for n in (3, 13)
        ),
        (
            "InspectArtifact",
            {"artifact_json": FORM.read_text()},
            lambda reply: len(reply.sections.fields) == 5,
            (),
        ),
        ("InspectArtifact", {"url": f"{origin.url}/form"}, lambda reply: len(reply.sections.fields) == 5, ()),
        (
            "ExportToPath",
            {**stable[0], **site.to(overwrite=True)},
            lambda reply: reply.provenance.slug == "stable0",
            (),
        ),
        ("ListArtifacts", {}, has_all_stable, ()),
        (
            "DiffArtifacts",
            {"before": stable[0], "after": stable[1]},
            lambda reply: len(reply.sections) == 1,
            (),
        ),
    ]
    return [
        (method, request(method, **fields), is_right, failures)
        for method, fields, is_right, failures in kinds
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_every_answer_is_right_or_overloaded(start, site, origin):
    server = start("--allow-origin", origin.url, "--metrics-listen", "127.0.0.1:0")
    kinds, chance, stop = mix(site, origin), random.Random(1), threading.Event()
    weights = [5 if getattr(message, "url", "") else 1 for _, message, *_ in kinds]
    answers, waits, memory, descriptors = Counter(), [], [], []

    def probe():
        prober = Client(server.address)
        while not stop.wait(0.1):
            asked = time.monotonic()
            waits.append(time.monotonic() - asked if prober.health() == "SERVING" else float("inf"))

    helpers = [
        threading.Thread(target=probe),
        threading.Thread(target=produce, args=(site.store / "incident", stop)),
    ]
    deadline = time.monotonic() + SECONDS
    try:
        for helper in helpers:
            helper.start()
        while time.monotonic() < deadline:
            burst = [
                (getattr(server.stub, kind[0]).future(kind[1], timeout=60), kind[0], *kind[2:])
                for kind in chance.choices(kinds, weights, k=BURST)
            ]
            for call, *_ in chance.sample(burst, BURST // 10):
                call.cancel()
            for call, method, is_right, failures in burst:
                if call.cancelled():
                    answers["cancelled"] += 1
                elif call.code() is grpc.StatusCode.OK:
                    assert is_right(call.result())
                    answers["right"] += 1
                else:
                    reason = error_info(call).reason
                    assert reason in (*failures, "OVERLOADED")
                    answers[f"{method} shed" if reason == "OVERLOADED" else "right"] += 1
            origin.requests.clear()
            memory.append(server.memory("VmRSS"))
            descriptors.append(len(os.listdir(f"/proc/{server.process.pid}/fd")))
        assert all(helper.is_alive() for helper in helpers)
    finally:
        stop.set()
    fifth = max(len(memory) // 5, 1)
    early, late = (median(part) for part in (memory[fifth : 2 * fifth] or memory, memory[-fifth:]))
    print(
        f"\n{SECONDS} s: {dict(answers)}; health at worst {max(waits):.2f} s; "
        f"memory {early:.0f} then {late:.0f} MiB;",
        end=" ",
    )
    print(f"descriptors {median(descriptors[:fifth]):.0f} then {median(descriptors[-fifth:]):.0f}")
    assert answers["right"]
    assert answers["InspectArtifact shed"]
    assert (site.out / "a.md").read_text().endswith("# Brief\n")
    if SOAK:
        assert max(waits) < 1
        assert late < early * 1.1
        assert max(descriptors) < 150


def test_past_the_backlog_calls_are_refused_and_nothing_else_is(start, site, hang):
    server, ref = start(), site.put()
    stuck = {**ref, "extra_artifact_dirs": [site.extra]}
    hang(site.extra)
    calls = [server.begin("ReadArtifact", **stuck) for _ in range(400)]
    eventually(lambda: sum(call.done() for call in calls) == 400 - 256 - 16)
    assert {error_info(call).reason for call in calls if call.done()} == {"OVERLOADED"}
    assert server.outcome("ReadArtifact", **ref) == "OK"
