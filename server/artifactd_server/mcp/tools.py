"""The original tools' names and arguments, as calls to the service. An argument grants nothing."""

import json
from abc import abstractmethod
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from pydantic import BaseModel, Field, PlainValidator

from artifactd.client import ArtifactError, AsyncClient
from artifactd.v1.inspect_pb2 import RegistrySource

from .. import limits
from ..errors import LOAD_FAILURES
from ..formats.documents.document import decode
from ..formats.documents.times import typed_time
from ..formats.packs.kinds import KINDS, SECTIONS
from . import results

PackName: TypeAlias = Literal[tuple(KINDS)]  # type: ignore[valid-type]
SectionName: TypeAlias = Literal[tuple(SECTIONS)]  # type: ignore[valid-type]
Slug = Annotated[str, Field(description="The pack's file name less .json, as a listing gives it.")]
Time = Annotated[datetime, PlainValidator(lambda text: typed_time(str(text)), json_schema_input_type=str)]
ExtraDirs = Annotated[
    list[str],
    Field(default_factory=list, description="More folders to look in, within those that are granted."),
]


def invalid(cause: str, hint: str) -> ArtifactError:
    return ArtifactError("INVALID_REQUEST", cause, hint)


class Tool(BaseModel, extra="forbid"):  # Or a misspelled filter would seem to match everything.
    writes: ClassVar[bool] = False
    fetches: ClassVar[bool] = False

    @abstractmethod
    async def run(self, client: AsyncClient) -> dict[str, Any]: ...


class Read(Tool):
    """Read one stored incident, repo or change pack, whole. Give pack and slug, or else json_path."""

    pack: PackName | None = None
    slug: Slug = ""
    json_path: str = Field("", description="The absolute path of a pack's JSON file.")
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        reply = await client.read(**self.model_dump(), include_raw_json=True)
        artifact = json.loads(decode(reply.raw_json, reply.metadata.json_path))
        return results.enveloped(reply, {"metadata": results.metadata(reply.metadata), "artifact": artifact})


class List(Tool):
    """List stored packs, newest first, or search their text. Use it to find a slug."""

    pack: PackName | None = None
    date_after: Time | None = Field(None, description="Made at or after this ISO time.")
    date_before: Time | None = Field(None, description="Made at or before this ISO time.")
    weak_only: bool = Field(False, description="Only briefs that rest on little evidence.")
    strong_only: bool = Field(False, description="Only the others.")
    content_query: str = Field("", description="Words that must all be somewhere in the pack, in any case.")
    limit: int = Field(limits.DEFAULT_PAGE, ge=1, le=limits.MAX_PAGE)
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        if self.weak_only and self.strong_only:
            raise invalid("weak_only and strong_only are both set.", "Set one at most.")
        pages = client.pages(
            self.pack,
            limit=self.limit,
            content_query=self.content_query,
            created_after=self.date_after,
            created_before=self.date_before,
            weak=self.weak_only if self.weak_only or self.strong_only else None,
            extra_artifact_dirs=self.extra_artifact_dirs,
        )
        reply, *later = [page async for page in pages]
        for page in later:
            reply.artifacts.extend(page.artifacts)
        items = list(map(results.metadata, reply.artifacts))
        return results.enveloped(reply, {"items": items, "total_matches": reply.total_size})


class Identity(BaseModel):
    pack: PackName
    slug: Slug


class Diff(Tool):
    """Compare two stored packs of one kind, from a to b. Only the sections that differ are returned."""

    a: Identity
    b: Identity
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        reply = await client.diff(
            **self.model_dump(include={"extra_artifact_dirs"}),
            before=self.a.model_dump(),
            after=self.b.model_dump(),
        )
        return results.enveloped(reply, results.diff(reply))


class Export(Tool, Identity):
    """Write a pack's markdown to a .md file, under a header that says where it came from.
    An existing file is refused, unless one of the two overwrite arguments allows it."""

    writes = True

    target_path: str = Field(description="An absolute path that ends in .md, under a granted export root.")
    allowed_roots: list[str] = Field(
        min_length=1, description="Absolute folders that the write must stay in."
    )
    overwrite_unedited: bool = Field(
        False, description="Refresh an earlier export unless someone has edited it."
    )
    overwrite: bool = Field(False, description="Replace an existing file, even one that a person has edited.")
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        reply = await client.export(**self.model_dump())
        return results.enveloped(reply, results.export(reply))


class Snippet(Tool):
    pack: ClassVar[str]
    slug: Slug
    extra_artifact_dirs: ExtraDirs

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        reply = await client.read(self.pack, **self.model_dump(), include_snippet=True)
        return results.enveloped(
            reply, {"rendered": reply.snippet, "metadata": results.metadata(reply.metadata)}
        )


class IncidentNote(Snippet):
    """A short markdown note on an incident pack: likely causes, what was affected, and what to check."""

    pack = "incident_pack"


class OnboardingSection(Snippet):
    """A markdown section on a repo pack, for a handbook: what the repository is, and what to read first."""

    pack = "repo_pack"


class ReleaseNote(Snippet):
    """A change pack's release note, as markdown that is marked as a draft."""

    pack = "change_pack"


class Inspect(Tool):
    """Outline an Asterdoc form, document, bundle or checklist: its fields, parties, annexes and rules."""

    fetches = True

    source: Literal["artifact", "url", "registry"]
    artifact: dict[str, Any] | None = Field(None, description="With source artifact: the definition itself.")
    base_url: str = Field("", description="Not used: layer files are not fetched.")
    url: str = Field("", description="With source url: a JSON or YAML file, at an allowed origin.")
    registry_url: str = Field("", description="With source registry: the folder that holds registry.json.")
    artifact_name: str = Field("", description="With source registry: the item's name.")
    edition: str = Field("", description="With source registry. The default is the current one.")
    version: str = Field("", description="With source registry. The default is the latest.")
    bundle_item: str = Field("", description="Outline this inline member of a bundle; a/b if it is nested.")
    sections: list[SectionName] = Field(default_factory=list, description="The default is all of them.")
    max_items: int = Field(
        limits.DEFAULT_ITEMS, ge=1, le=limits.MAX_ITEMS, description="Entries in a section."
    )

    async def run(self, client: AsyncClient) -> dict[str, Any]:
        named: dict[str, Any]
        if self.source == "registry":
            named = {"registry": self.model_dump(include=set(RegistrySource.DESCRIPTOR.fields_by_name))}
        elif self.edition or self.version:
            raise invalid("edition and version go with the source registry.", "Leave them out.")
        elif self.source == "url":
            named = {"url": self.url}
        elif self.artifact is not None:
            named = {"artifact_json": json.dumps(self.artifact)}
        else:
            raise invalid("artifact is missing.", "Give the definition, as an object.")
        sections = [SECTIONS[name] for name in self.sections]
        try:
            return results.outline(
                await client.inspect(
                    **named, sections=sections, max_items=self.max_items, bundle_item=self.bundle_item
                )
            )
        except ArtifactError as error:
            if error.reason not in LOAD_FAILURES:
                raise
            reason = {"code": error.reason, "message": f"{error.cause} {error.hint}", "hint": error.hint}
            return {"sections": {}, "truncated": False, "error": {**reason, "retryable": error.retryable}}


TOOLS: dict[str, type[Tool]] = {
    "ollama_artifact_list": List,
    "ollama_artifact_read": Read,
    "ollama_artifact_diff": Diff,
    "ollama_artifact_export_to_path": Export,
    "ollama_artifact_incident_note_snippet": IncidentNote,
    "ollama_artifact_onboarding_section_snippet": OnboardingSection,
    "ollama_artifact_release_note_snippet": ReleaseNote,
    "inspect_artifact": Inspect,
}
