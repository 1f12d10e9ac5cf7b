"""No call is starved by those that come after it, and work that nobody waits for stops."""

import asyncio
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from artifactd_server.service.quota import Claim, Quota
from artifactd_server.service.turns import Turn, Turns
from harness import MIB, eventually
from samples import pack_of_size, write

counts_reads = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


def bytes_read(server):
    return psutil.Process(server.process.pid).io_counters().read_chars


def test_a_large_pack_and_a_listing_get_through_a_crowd_of_diffs(start, site):
    server, over = start(), threading.Event()
    for slug, size in (("a", MIB), ("b", MIB), ("large", 6 * MIB)):
        write(site.store / "incident", slug, pack_of_size(size))
    before, after, large = ({"pack": "PACK_INCIDENT", "slug": slug} for slug in ("a", "b", "large"))

    def crowd():
        while not over.is_set():
            server.call("DiffArtifacts", before=before, after=after)

    with ThreadPoolExecutor(12) as pool:
        clients = [pool.submit(crowd) for _ in range(12)]
        eventually(lambda: server.events("call"))
        calls = server.begin("InspectArtifact", 20, stored=large), server.begin("ListArtifacts", 20)
        codes = [call.code().name for call in calls]
        over.set()
    assert codes == ["OK", "OK"]
    assert not any(client.exception() for client in clients)


@pytest.fixture
def slow_to_search(start, site):
    """A server that has listed its store, and the store's size."""
    for n in range(40):
        site.put(f"p{n}", title=str(n), notes=["x"] * 150_000)
    server = start()
    time.sleep(2.1)
    server.call("ListArtifacts")
    return server, sum(path.stat().st_size for path in site.store.glob("*/*.json"))


@counts_reads
@pytest.mark.parametrize("field", ["content_query", "similar_to_text"])
def test_searches_read_each_pack_once_and_hold_up_no_listing(slow_to_search, site, field):
    server, size = slow_to_search
    before = bytes_read(server)
    searches = [
        server.begin("ListArtifacts", **{field: f"absent{n}"}, extra_artifact_dirs=[site.extra] * (n % 2))
        for n in range(40)
    ]
    eventually(lambda: bytes_read(server) > before + size / 4)
    assert server.call("ListArtifacts")["total_size"] == 40
    assert not any(search.done() for search in searches)
    assert {search.code().name for search in searches} == {"OK"}
    assert bytes_read(server) - before < 1.2 * size


@counts_reads
@pytest.mark.parametrize("field", ["content_query", "similar_to_text"])
def test_a_search_stops_when_its_caller_leaves(start, site, field):
    for n in range(2000):
        # Too small to take a turn, where it would also be stopped.
        site.put(f"p{n}", title=str(n), notes=["x"] * 2000)
    server, size = start(), sum(path.stat().st_size for path in site.store.glob("*/*.json"))
    time.sleep(2.1)
    server.call("ListArtifacts")
    before, search = bytes_read(server), server.begin("ListArtifacts", **{field: "absent"})
    eventually(lambda: bytes_read(server) > before + size / 50)
    search.cancel()
    time.sleep(2)
    assert bytes_read(server) - before < size * 0.8


@counts_reads
def test_a_scan_of_large_packs_goes_on_past_its_callers_deadline(start, site):
    for n in range(30):
        site.put(f"p{n}", title=str(n), notes=["x"] * 150_000)
    server, size = start(), sum(path.stat().st_size for path in site.store.glob("*/*.json"))
    server.health()
    before = bytes_read(server)
    assert server.begin("ListArtifacts", timeout=0.03).code().name == "DEADLINE_EXCEEDED"
    eventually(lambda: bytes_read(server) - before >= size)


def test_missed_deadlines_log_no_traceback(start, site):
    write(site.store / "incident", "large", pack_of_size(3 * MIB))
    write(site.store / "incident", "cut", b'{"steps": [' + b"[1]," * 500_000)
    server, small = start(), site.put()
    for slug in ("cut", "large", "probe", "absent") * 5:
        calls = [server.begin("ReadArtifact", n / 2000, **small | {"slug": slug}) for n in range(1, 100)]
        assert [call.code() for call in calls]
    server.stop()
    assert "DEADLINE_EXCEEDED" in server.output()
    assert "Traceback" not in server.output()


def test_grpcs_own_traceback_for_a_caller_that_has_left_is_not_logged(start):
    # That race is too rare to provoke, so the failure is raised where gRPC would raise it.
    code = """
import grpc
from artifactd_server.rpc.servicer import Servicer
async def fail(*_):
    raise grpc._cython.cygrpc.ExecuteBatchError
Servicer.ReadArtifact = fail
import artifactd_server.__main__
"""
    server = start(command=[sys.executable, "-c", code])
    server.begin("ReadArtifact", timeout=1).code()
    server.stop()
    assert "Traceback" not in server.output()


class Steps:
    """Threads that each take a turn, and then compute or hang until they are told to leave."""

    def __init__(self):
        self.turns, self.holding = Turns(), []

    def begin(self, name, size, arrived, lane="a", hangs=False):
        def step():
            turn = Turn(arrived, lane)
            self.turns.take(turn, size, lambda: None)
            self.holding.append(name)
            over.wait() if hangs else eventually(over.is_set)
            self.holding.remove(name)
            self.turns.leave(turn)

        over = threading.Event()
        threading.Thread(target=step, daemon=True).start()
        time.sleep(0.05)
        return over.set


def test_the_oldest_call_leads_next_and_small_ones_pass():
    steps = Steps()
    end_first = steps.begin("first", 9 * MIB, arrived=1)
    end_late = steps.begin("late", 9 * MIB, arrived=3)
    end_early = steps.begin("early", 9 * MIB, arrived=2)
    ends_of_small = [steps.begin(f"small{n}", MIB // 2, arrived=4 + n) for n in range(3)]
    assert steps.holding == ["first", "small0", "small1"]
    end_first()
    eventually(lambda: steps.holding == ["small0", "small1", "early"])
    for end in (end_early, end_late, *ends_of_small):
        end()
    eventually(lambda: not steps.holding)


def test_a_step_that_hangs_is_passed_over_but_not_by_its_own_lane():
    steps = Steps()
    ends = [
        steps.begin("hung", 9 * MIB, arrived=1, hangs=True),
        steps.begin("same storage", 9 * MIB, arrived=2),
        steps.begin("other storage", 9 * MIB, arrived=3, lane="b"),
    ]
    assert steps.holding == ["hung"]
    eventually(lambda: steps.holding == ["hung", "other storage"])
    for end in ends:
        end()
    eventually(lambda: not steps.holding)


@pytest.mark.parametrize("from_both_ends, order", [(False, [0, 1, 2, 3]), (True, [0, 3, 1, 2])])
def test_a_quota_starves_neither_a_large_claim_nor_an_old_one(from_both_ends, order):
    async def use(quota, number, size):
        await (claim := Claim(quota)).grow(size)
        served.append(number)
        await asyncio.sleep(0)
        claim.release()

    async def main():
        await (first := Claim(quota := Quota(10, "claims", from_both_ends=from_both_ends))).grow(1)
        users = [asyncio.create_task(use(quota, *one)) for one in enumerate([10, 6, 6, 6])]
        await asyncio.sleep(0)
        first.release()
        await asyncio.gather(*users)

    served = []
    asyncio.run(main())
    assert served == order
