"""A client for artifactd: `Client` blocks, and `AsyncClient` has the same methods for asyncio.

    with Client("127.0.0.1:50051") as client:
        for event in client.watch("incident"):
            print(event.kind, event.metadata.title)

It pages, retries and reconnects by itself, and raises every failure as an `ArtifactError`.
"""

from .asynchronous import AsyncClient
from .blocking import Client
from .errors import ArtifactError, SetupError
from .transport import DEFAULT_SERVER, Transport
from .watching import Event

__all__ = ["DEFAULT_SERVER", "ArtifactError", "AsyncClient", "Client", "Event", "SetupError", "Transport"]
