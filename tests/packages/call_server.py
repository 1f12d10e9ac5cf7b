"""What each Python install runs: python call_server.py SERVER EXPORT_DIR

It calls every RPC, and some again with asyncio. The store must hold one incident: "probe", titled "Restarts".
"""

import asyncio
import sys
from contextlib import aclosing, closing
from datetime import UTC, datetime

from artifactd.client import ArtifactError, AsyncClient, Client

server, folder = sys.argv[1:]


def call() -> None:
    with Client(server) as client:
        assert client.read("incident", "probe").metadata.title == "Restarts"
        [pack] = client.list("incident", created_after=datetime(2000, 1, 1, tzinfo=UTC))
        found, absent = client.read_many([pack, ("incident", "absent")])
        assert not isinstance(found, ArtifactError)
        assert isinstance(absent, ArtifactError)
        assert client.inspect(stored=pack).title == "Restarts"
        assert not client.diff(pack, pack).sections
        assert client.export("incident", "probe", target_path=f"{folder}/a.md", allowed_roots=[folder])
        with closing(client.watch("incident")) as events:
            assert next(events).metadata == pack
        try:
            client.read("incident", "absent")
        except ArtifactError as error:
            print(error.reason)


async def call_with_asyncio() -> None:
    async with AsyncClient(server) as client:
        [pack] = [one async for one in client.list("incident")]
        assert (await client.read(json_path=pack.json_path)).metadata.title == "Restarts"
        async with aclosing(client.watch("incident")) as events:
            assert (await anext(events)).metadata == pack
        try:
            await client.export("incident", "probe", target_path=f"{folder}/a.md", allowed_roots=[folder])
        except ArtifactError as error:
            print(error.reason)


call()
asyncio.run(call_with_asyncio())
