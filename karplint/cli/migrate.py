from typing import Any

import click

from karplint.cli import console, options


@click.command("migrate")
@options.sources
@options.live
@click.option("--write", is_flag=True, help="Write the files, all or none, instead of printing a diff.")
def command(write: bool, **given: Any) -> None:
    """Migrate pools and classes from v1beta1 to v1, keeping what they do.

    Exits 1 if something needs a person; the rest is still migrated.
    """
    from karplint.edit import files
    from karplint.edit.migration import migrate
    from karplint.plan.render import as_text

    migration = migrate(options.request(**given), options.session())
    console.end_progress()
    if write:
        files.write_all(migration.changes)
        console.emit_lines(f"wrote {change.name}" for change in migration.changes)
    else:
        console.emit("".join(map(files.diff, migration.changes)).encode())
    if not migration.changes and not migration.refusals:
        console.emit_lines(["Nothing to migrate."])
    for title, lines in (
        ("Notes:", migration.notes),
        ("Once the change has synced, remove the annotations that only the cluster has:", migration.commands),
    ):
        console.emit_lines(["", title, *(f"  {line}" for line in dict.fromkeys(lines))] if lines else [])
    if migration.changes:
        console.emit("\n" + as_text(migration.plans, []))
    if migration.refusals:
        console.emit_lines(
            ["", "Needs a person, and was left as it is:", *(f"  {line}" for line in migration.refusals)]
        )
    if migration.changes and not write:
        console.note("nothing was written; add --write")
    raise click.exceptions.Exit(int(bool(migration.refusals)))
