"""Searching by words, and for similar packs."""

import subprocess
import time
from functools import partial
from statistics import median

from artifactd.client import Client

from .. import corpus
from ..lab import calling
from ..measuring import latencies, seconds
from ..report import Row
from .common import command

RIPGREP = "`rg -l -i -F`, warm"


def searching(lab):
    for count, rounds, has_targets in ((10_000, 7, True), (100_000, 2, False)):
        store = lab.store(count)
        time.sleep(2)  # Until then the files are too young to be remembered.
        # One word that few packs have and one that all have, so that neither side can stop early.
        for word, how_many in (("worker-restarts-777", "few"), ("killed", "all")):
            # The markdown repeats the JSON, and we do not search it, so ripgrep is spared it too.
            ripgrep = partial(subprocess.check_output, ["rg", "-l", "-i", "-F", "-g", "*.json", word, store])
            search = calling(ours := lab.ours(store), "ListArtifacts", content_query=word)
            first = seconds(search)
            again, theirs = latencies(search, ripgrep, calls=3, rounds=rounds)
            if how_many == "few":
                yield Row(
                    f"search of {count:,}, server just started",
                    RIPGREP,
                    first,
                    theirs,
                    0.1 if has_targets else None,
                )
            yield Row(
                f"repeated search of {count:,}, {how_many} match",
                RIPGREP,
                again,
                theirs,
                1 if has_targets else None,
            )
            memory = ours.memory()
            ours.stop()
        yield Row(f"peak memory, searching {count:,}", "the limit", memory, 1536, unit="MiB")


def similar(lab):
    for count, rounds, has_targets in ((10_000, 3, True), (100_000, 1, False)):
        logs = corpus.Logs(seed=1)
        corpus.store(store := lab.top / f"logs{count}", logs, count)
        time.sleep(2)
        firsts = []
        for _ in range(rounds):
            listing = calling(ours := lab.ours(store), "ListArtifacts")
            line, paste = (
                calling(ours, "ListArtifacts", similar_to_text=text, page_size=10)
                for text in (logs.line(7), logs.stretch(7, 30))
            )
            firsts.append((listed := seconds(listing), listed + seconds(line)))
        listed, searched = map(median, zip(*firsts, strict=True))
        yield Row(
            f"first similar search of {count:,}",
            "a first listing",
            searched,
            listed,
            0.25 if has_targets else None,
        )
        listed, *times = latencies(listing, line, paste, calls=2, rounds=3)
        for name, taken in zip(("one line", "a paste of 30"), times, strict=True):
            work = f"repeated similar search of {count:,}, {name}"
            yield Row(work, "a repeated listing", taken, listed, 1 / 3 if has_targets else None)
        if has_targets:
            yield from _through_others(lab, ours, logs.line(7))
        yield Row(f"peak memory, similar search of {count:,}", "the limit", ours.memory(), 1536, unit="MiB")
        ours.stop()


def _through_others(lab, ours, text):
    listing, agent = calling(ours, "ListArtifacts"), lab.our_mcp("--server", ours.address)
    stubs = calling(ours, "ListArtifacts", similar_to_text=text, page_size=10)
    for name, action in (
        ("over MCP", partial(agent.call, "list", similar_to_text=text, limit=10)),
        ("as a whole command", command("similar", text, "--server", ours.address)),
    ):
        yield Row(f"similar search of 10,000 {name}", "the bare stubs", *latencies(action, stubs, calls=1))
    cited = calling(ours, "ListArtifacts", cited_paths=["resize.py"])
    yield Row(
        "repeated search of 10,000 by cited file", "a repeated listing", *latencies(cited, listing, calls=2)
    )


def ranking(lab):
    logs = corpus.Logs(seed=2)
    baseline = corpus.bm25(corpus.store(store := lab.top / "ranking", logs, corpus.TROUBLES))
    with Client(lab.ours(store).address) as client:

        def ours(text):
            return int(next(client.list(similar_to_text=text, limit=1)).slug)

        for name, ask in (("one line", logs.line), ("a paste of 30", partial(logs.stretch, lines=30))):
            queries = [ask(trouble) for trouble in range(corpus.TROUBLES)]
            missed = (
                100 * sum(best(text) != trouble for trouble, text in enumerate(queries)) / len(queries)
                for best in (ours, baseline)
            )
            yield Row(f"the wrong pack first, given {name}", "BM25", *missed, 3, "%")
