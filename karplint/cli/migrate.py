from collections.abc import Iterator
from typing import Any

import click

from karplint.cli import console, options
from karplint.edit import diff, files, rendered
from karplint.edit.migration import Migration, migrate
from karplint.loading.config.request import Request
from karplint.loading.pipes import is_a_pipe
from karplint.planning import render


@click.command("migrate")
@options.sources
@options.live
@click.option("--write", is_flag=True, help="Write the files, all or none, instead of printing a diff.")
def command(write: bool, **given: Any) -> None:
    """Migrate pools and classes from v1beta1 to v1, keeping what they do.

    With standard input (-), it prints the migrated objects. Exits 1 if something needs a person; the rest is still
    migrated.
    """
    request = options.request(**given)
    is_piped = any(map(is_a_pipe, request.paths))
    if is_piped and (write or len(request.paths) > 1):
        raise click.UsageError("piped input goes with neither --write nor other paths")
    migration = migrate(request, options.session())
    console.end_progress()
    if is_piped:
        console.emit(rendered.as_yaml(migration.migrated).encode())
    elif write:
        files.write_all(migration.changes)
        console.emit_lines(f"wrote {change.name}" for change in migration.changes)
    else:
        console.emit("".join(map(diff.of_file, migration.changes)).encode())
    console.emit_lines(_explanation(migration, request), to_stderr=is_piped)
    if migration.changes and not write and not is_piped:
        console.note("nothing was written; add --write")
    raise click.exceptions.Exit(int(bool(migration.refusals)))


def _explanation(migration: Migration, request: Request) -> Iterator[str]:
    if not migration.changes and not migration.refusals:
        yield "Nothing to migrate."
    yield from _notes_and_commands(migration)
    if migration.changes:
        yield from ["", *render.as_lines(migration.plan)]
    yield from _section("Needs a person, and was left as it is:", migration.refusals)
    for preview in rendered.previews(migration.not_editable, request):
        yield from ["", f"To carry over by hand, the change of the rendered objects in {', '.join(preview.clusters)}:"]
        yield from (f"  {line}" for line in preview.diff)
        yield from _notes_and_commands(preview.migration)


def _notes_and_commands(migration: Migration) -> Iterator[str]:
    yield from _section("Notes:", migration.notes)
    title = "Once the change has synced, remove the annotations that only the cluster has:"
    yield from _section(title, migration.commands)


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", title, *(f"  {line}" for line in dict.fromkeys(lines))] if lines else []
