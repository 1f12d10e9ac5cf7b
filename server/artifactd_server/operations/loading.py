"""What InspectArtifact and ListRegistry share: parsing a body in memory, and a load error as a reply."""

from collections.abc import Callable

from artifactd.v1.common_pb2 import ToolError

from ..call import Call, Result, Work
from ..errors import LOAD_FAILURES, Failure
from ..formats.documents.document import Document


async def in_memory(document: Document, use: Callable[[Document], Result], call: Call) -> Result:
    def step() -> Result:
        call.hold(len(document.content))
        # Parse a copy, so that the parsed value is freed when the step ends.
        return use(Document(document.content, document.origin, document.is_yaml))

    return await call.run(Work.READ, (), step)


def load_error(failure: Failure, call: Call) -> ToolError:
    """The artifact's failure as a reply's `error`. A failure of the request or the server is raised again."""
    if failure.code not in LOAD_FAILURES:
        raise failure
    call.reason = failure.code
    return failure.as_tool_error()
