"""Migrates objects that are rendered rather than written out: the result is printed, and no file is edited."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from karplint.clusters import Resource
from karplint.edit import diff
from karplint.edit.families import Family
from karplint.edit.migration import Migration, migrate
from karplint.kube.yaml import writer
from karplint.loading.config.request import Request
from karplint.model import STDIN, SourceText
from karplint.model.draft import Draft
from karplint.sources.session import Session
from karplint.system import grouped


class Preview(NamedTuple):
    """What the migration would do to the rendered objects of some clusters."""

    clusters: list[str]
    diff: list[str]
    migration: Migration


def as_yaml(resources: list[Resource]) -> str:
    return "".join(map(_document, resources))


def _document(resource: Resource) -> str:
    """A document of its own keeps its text, with the comments."""
    address = resource.manifest.address()
    if address is None or address.path:
        return writer.stream([resource.manifest.obj])
    return "---\n" + Draft().text_at(address).rstrip("\r\n") + "\n"


def previews(families: list[Family], request: Request) -> Iterator[Preview]:
    by_cluster = grouped((family.change, family) for family in families)
    alike: dict[tuple[str, str | None], list[str]] = {}
    for change, listed in by_cluster.items():
        text = writer.stream([member.manifest.obj for family in listed for member in family.members])
        release = str(change.after.release) if change.after.evidence else None
        alike.setdefault((text, release), []).append(change.after.name)
    for (text, release), clusters in alike.items():
        piped = replace(request, paths=("-",), karpenter_version=release, cluster=None, live=None)
        migration = _migrate_text(text, piped)
        for file in migration.changes:
            yield Preview(clusters, "".join(diff.hunks(text, file.after.decode())).splitlines(), migration)


def _migrate_text(text: str, request: Request) -> Migration:
    with Session() as session:
        session.once("pipes", lambda: {"-": SourceText(STDIN, given=text)})
        return migrate(request, session)
