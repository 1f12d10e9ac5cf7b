"""The original tools' names and arguments, as calls to the service. An argument grants nothing."""

import json
from datetime import datetime
from itertools import accumulate
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from google.protobuf.json_format import MessageToDict
from pydantic import BaseModel, Field, PlainValidator

from artifactd.client import AsyncClient
from artifactd.v1.inspect_pb2 import RegistrySource

from .. import limits
from ..formats.documents.document import decode
from ..formats.documents.times import typed_time
from ..formats.packs.kinds import KINDS, SECTIONS
from . import results
from .arguments import BoundedTool, Tool, invalid, or_json_text
from .bounding import size_of

PackName: TypeAlias = Literal[tuple(KINDS)]  # type: ignore[valid-type]
SectionName: TypeAlias = Literal[tuple(SECTIONS)]  # type: ignore[valid-type]
Slug = Annotated[str, Field(description="The pack's file name less .json, as a listing gives it.")]
Time = Annotated[datetime, PlainValidator(lambda text: typed_time(str(text)), json_schema_input_type=str)]
Texts = Annotated[list[str], or_json_text]
ExtraDirs = Annotated[
    Texts, Field(default_factory=list, description="More folders to look in, within those that are granted.")
]

_SMALLEST_ITEM_BYTES = 200


class Identity(BaseModel):
    """A stored pack."""

    pack: PackName
    slug: Slug


class List(BoundedTool):
    """Find stored packs, which are briefs on an incident, a repository or a change. Start here: the other
    tools need a pack and slug from it. Returns result.items, newest first, each with its pack, slug, title,
    date and counts but not its content, and result.total_matches. With content_query, each item has matches:
    where the words are, as pointers for ollama_artifact_read. If there is a result.next_page_token, pass it
    as page_token, with the same filters, for more. To ask "have we seen this before?", give similar_to_text:
    the items are then the most alike first, each with a score and matches, and a limit of 5 is usually
    enough."""

    pack: PackName | None = Field(None, description="Only this kind.")
    date_after: Time | None = Field(None, description="Made at or after this ISO time, or an age such as 7d.")
    date_before: Time | None = Field(None, description="Made at or before this ISO time.")
    weak_only: bool = Field(False, description="Only briefs that rest on little evidence.")
    strong_only: bool = Field(False, description="Only the others.")
    content_query: str = Field("", description='Words, or "quoted phrases", that must all be in the pack.')
    cited_paths: Texts = Field(
        default_factory=list, description="Files, such as db/pool.ts: any must be cited."
    )
    similar_to_text: str | None = Field(None, description="An error or a stretch of log, as it is.")
    similar_to_pack: Annotated[Identity | None, or_json_text] = Field(None, description="Or else a pack.")
    limit: int = Field(limits.DEFAULT_PAGE, ge=1, le=limits.MAX_PAGE, description="The most items to return.")
    page_token: str = Field("", description="The next_page_token of the last result.")
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        if self.weak_only and self.strong_only:
            raise invalid("weak_only and strong_only are both set.", "Set one at most.")
        if self.similar_to_text and self.similar_to_pack:
            raise invalid("similar_to_text and similar_to_pack are both set.", "Set one at most.")
        if (
            self.similar_to_text or self.similar_to_pack
        ):  # It has no next page, so it is cut as any result is.
            return await self._page(client, self.limit)
        count = min(self.limit, self.max_bytes // _SMALLEST_ITEM_BYTES)
        # If the page is too large, ask for a shorter one, since only the service can make its page token.
        while True:
            result = await self._page(client, count)
            items = result["result"]["items"]
            if len(items) <= 1 or (excess := size_of(result) - self.max_bytes) <= 0:
                return result
            spared = accumulate(map(size_of, reversed(items)))
            count = max(1, sum(size >= excess for size in spared) - 1)

    async def _page(self, client: AsyncClient, count: int) -> dict[str, Any]:
        pages = client.pages(
            self.pack,
            page_size=count,
            created_after=self.date_after,
            created_before=self.date_before,
            weak=self.weak_only if self.weak_only or self.strong_only else None,
            **self.model_dump(
                include={
                    "content_query",
                    "cited_paths",
                    "similar_to_text",
                    "similar_to_pack",
                    "page_token",
                    "extra_artifact_dirs",
                }
            ),
        )
        reply = await anext(pages)
        await pages.aclose()
        more = {"next_page_token": reply.next_page_token} if reply.next_page_token else {}
        items = list(map(results.metadata, reply.artifacts))
        return results.enveloped(reply, {"items": items, "total_matches": reply.total_size, **more})


class Read(BoundedTool):
    """Read one stored pack. Give pack and slug from ollama_artifact_list, or else json_path. Returns
    result.metadata and result.artifact, the pack's own JSON: its findings are under brief, and the logs and
    code that they cite under brief.evidence. To read one part, give a pointer into the pack, such as
    /brief/next_checks or one from a search's matches. For a short summary, use a snippet tool."""

    pack_at = "/result/artifact"

    pack: PackName | None = None
    slug: Slug = ""
    json_path: str = Field("", description="The absolute path of a pack's JSON file.")
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        if self.slug and not self.pack:
            raise invalid("slug goes with pack.", f"Set pack to one of {', '.join(KINDS)}.")
        reply = await client.read(
            self.pack,
            self.slug,
            json_path=self.json_path,
            extra_artifact_dirs=self.extra_artifact_dirs,
            include_raw_json=True,
        )
        # Python reads NaN and Infinity, but they are not JSON.
        artifact = json.loads(decode(reply.raw_json, reply.metadata.json_path), parse_constant=lambda _: None)
        return results.enveloped(reply, {"metadata": results.metadata(reply.metadata), "artifact": artifact})


class Diff(BoundedTool):
    """Compare two stored packs of one kind, such as two runs on the same incident. Returns result.diff, with
    added, removed and changed entries for each section that differs from a to b. It is empty if none does."""

    a: Annotated[Identity, or_json_text] = Field(description="The earlier pack.")
    b: Annotated[Identity, or_json_text] = Field(description="The later pack.")
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        reply = await client.diff(
            self.a.model_dump(), self.b.model_dump(), extra_artifact_dirs=self.extra_artifact_dirs
        )
        return results.enveloped(reply, results.diff(reply))


class Export(Tool, Identity):
    """Save a stored pack as a .md file: its own markdown, under a header that says where it came from. Use it
    only when a file is wanted. Returns result.target_path and result.bytes_written. An existing file is
    refused with TARGET_EXISTS, unless one of the two overwrite arguments allows it."""

    writes = True

    target_path: str = Field(description="An absolute path that ends in .md, under a granted export root.")
    allowed_roots: Texts = Field(min_length=1, description="Absolute folders that the write must stay in.")
    overwrite_unedited: bool = Field(
        False, description="Refresh an earlier export unless someone has edited it."
    )
    overwrite: bool = Field(False, description="Replace an existing file, even one that a person has edited.")
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        reply = await client.export(**self.model_dump())
        return results.enveloped(reply, results.export(reply))


class Snippet(BoundedTool):
    """What the three snippet tools share."""

    pack: ClassVar[str]
    slug: Slug
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        reply = await client.read(
            self.pack, self.slug, extra_artifact_dirs=self.extra_artifact_dirs, include_snippet=True
        )
        return results.enveloped(
            reply, {"rendered": reply.snippet, "metadata": results.metadata(reply.metadata)}
        )


class IncidentNote(Snippet):
    """Summarize a stored incident pack, for a chat or a ticket, or to see if it is worth reading whole.
    Returns result.rendered: a few lines of markdown with the likely causes, what was affected and what to
    check."""

    pack = "incident_pack"


class OnboardingSection(Snippet):
    """Summarize a stored repo pack, for a handbook or a newcomer. Returns result.rendered: a few lines of
    markdown on what the repository is for, its key parts, what to read first and how to run it."""

    pack = "repo_pack"


class ReleaseNote(Snippet):
    """Get a stored change pack's release note, for a changelog. Returns result.rendered: the note as
    markdown, marked as a draft that a person must review."""

    pack = "change_pack"


class Inspect(BoundedTool):
    """Learn what an Asterdoc form, document, bundle or checklist asks for, before you fill it in or discuss
    it. It may be JSON or YAML. Returns its name, version and sections: metadata, fields, parties, annexes,
    items, layers, defs and rules. If truncated is true, totals has each section's full length: raise
    max_items. To find a registry's names, use get_registry."""

    fetches = True
    empty_result: ClassVar = {"sections": {}, "truncated": False}

    source: Literal["artifact", "file", "url", "registry"] = Field(description="Where the definition is.")
    artifact: Annotated[dict[str, Any] | str | None, or_json_text] = Field(
        None, description="With source artifact: the definition itself, as an object or as JSON or YAML text."
    )
    base_url: str = Field("", description="Not used: layer files are not fetched.")
    path: str = Field("", description="With source file: its absolute path, in a folder that may be read.")
    url: str = Field("", description="With source url: a JSON or YAML file, at an allowed origin.")
    registry_url: str = Field("", description="With source registry: the folder that holds registry.json.")
    artifact_name: str = Field("", description="With source registry: the item's name.")
    edition: str = Field("", description="With source registry. The default is the current one.")
    version: str = Field("", description="With source registry. The default is the latest.")
    bundle_item: str = Field("", description="Outline this inline member of a bundle; a/b if it is nested.")
    sections: Annotated[list[SectionName], or_json_text] = Field(
        default_factory=list, description="The default is all of them."
    )
    max_items: int = Field(
        limits.DEFAULT_ITEMS, ge=1, le=limits.MAX_ITEMS, description="The most entries in a section."
    )

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        sections = [SECTIONS[name] for name in self.sections]
        return results.outline(
            await client.inspect(
                **self._source(), sections=sections, max_items=self.max_items, bundle_item=self.bundle_item
            )
        )

    def _source(self) -> dict[str, Any]:
        if self.source == "registry":
            return {"registry": self.model_dump(include=set(RegistrySource.DESCRIPTOR.fields_by_name))}
        if self.edition or self.version:
            raise invalid("edition and version go with the source registry.", "Leave them out.")
        if self.source == "url":
            return {"url": self.url}
        if self.source == "file":
            if not self.path.startswith("/"):
                raise invalid("path is missing, or is not absolute.", "Give a path that starts with /.")
            return {"json_path": self.path, "extra_artifact_dirs": [self.path.rpartition("/")[0] or "/"]}
        if self.artifact is None:
            raise invalid("artifact is missing.", "Give the definition, as an object or as text.")
        if isinstance(self.artifact, str):
            return {"artifact_yaml": self.artifact}
        return {"artifact_json": json.dumps(self.artifact)}


class GetRegistry(BoundedTool):
    """Learn what an Asterdoc registry holds. Returns items, each with its name, kind and title, and its
    versions or its editions, the default first. Pass a name to inspect_artifact, with source registry."""

    fetches = True
    empty_result: ClassVar = {"items": []}

    registry_url: str = Field(description="The folder that holds registry.json, at an allowed origin.")

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        reply = await client.list_registry(self.registry_url)
        listed = MessageToDict(reply, preserving_proto_field_name=True)
        del listed["envelope"]
        return {"registry_url": self.registry_url, "name": "", "items": []} | listed | results.warnings(reply)


TOOLS: dict[str, type[Tool]] = {
    "ollama_artifact_list": List,
    "ollama_artifact_read": Read,
    "ollama_artifact_diff": Diff,
    "ollama_artifact_export_to_path": Export,
    "ollama_artifact_incident_note_snippet": IncidentNote,
    "ollama_artifact_onboarding_section_snippet": OnboardingSection,
    "ollama_artifact_release_note_snippet": ReleaseNote,
    "inspect_artifact": Inspect,
    "get_registry": GetRegistry,
}
