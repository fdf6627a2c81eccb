import os
from dataclasses import replace
from typing import Any

import click

from karplint.cli import console, options, outputs
from karplint.cli.review import Review
from karplint.engine.pipeline import check
from karplint.loading import pipes
from karplint.loading.config.request import Request
from karplint.loading.survey import survey
from karplint.report.findings import NEVER, Severity
from karplint.report.formats import FORMATS
from karplint.report.words import counted
from karplint.sources.session import Session
from karplint.system import KarplintError


def _rules_option(name: str, help: str) -> options.Decorator:
    def split(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(part.strip() for value in values for part in value.split(",") if part.strip())

    complete = options.complete_rule
    return click.option(name, multiple=True, metavar="RULE", callback=split, shell_complete=complete, help=help)


@click.command("check")
@options.sources
@click.option(
    "--stdin-filename",
    type=options.FILE,
    help="Take standard input (-) for the content of this file, and check it with the rest of its cluster.",
)
@options.base
@options.live
@_rules_option("--select", "Run only these rule ids or families.")
@_rules_option("--ignore", "Do not run these rule ids or families.")
@options.rule_folders
@click.option(
    "--fail-on",
    type=click.Choice([*map(str, reversed(Severity)), NEVER]),
    help="The least severity that exits 1 (warning).",
)
@options.formats(*FORMATS, "html")
@options.output
@click.option("--summary", type=options.FILE, help="Also write the report here as Markdown, for a job summary.")
@click.option("--page", type=options.FILE, help="Also write the report here as HTML.")
@options.verbose
@click.option(
    "--quiet",
    is_flag=True,
    help="If the run passes, print only the verdict of a change that deletes or replaces something.",
)
@click.option("--baseline", type=options.FILE, help="Report only the findings that are not in this file.")
@click.option(
    "--write-baseline",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Accept today's findings (.karplint-baseline.json).",
)
@click.option("--only-new", is_flag=True, help="Report only the findings that the base does not have.")
@click.option("--staged", is_flag=True, help="Check what is staged, and compare it with HEAD.")
@click.option("--fix", is_flag=True, help="Apply the fixes that keep the meaning.")
@click.option(
    "--unsafe-fixes",
    is_flag=True,
    help="With --fix or --diff: also those that change behaviour or could replace nodes.",
)
@click.option("--diff", is_flag=True, help="Print the fixes instead of applying them.")
def command(
    format_name: str,
    output: str | None,
    summary: str | None,
    page: str | None,
    quiet: bool,
    write_baseline: str | None,
    fix: bool,
    unsafe_fixes: bool,
    diff: bool,
    stdin_filename: str | None,
    **given: Any,
) -> None:
    """Check files, folders, or standard input (-).

    Exits 0 if nothing reaches --fail-on, 1 if something does, and 2 if it could not do the job.
    """
    if unsafe_fixes and not (fix or diff):
        raise click.UsageError("--unsafe-fixes goes with --fix or --diff")
    if (fix or diff) and ("-" in given["paths"] or write_baseline is not None):
        raise click.UsageError("--fix and --diff go with neither standard input nor --write-baseline")
    if given["only_new"] and write_baseline is not None:
        raise click.UsageError("--only-new does not go with --write-baseline")
    session = options.session()
    if stdin_filename is not None:
        session = _with_standard_input_as(stdin_filename, given, session)
        given["paths"] = tuple(stdin_filename if path == "-" else path for path in given["paths"])
    if write_baseline is not None:
        _write_baseline(write_baseline, given, session)
        return

    request, is_sarif = options.request(**given), format_name == "sarif"
    files = [output, summary, page]
    if fix and any(files):
        outputs.refuse_inputs(files, request, survey(request, session))
    review = _fix(request, session, unsafe_fixes, diff) if fix or diff else _check(request, session, is_sarif)
    result = review.outcome
    if result.survey and any(files):
        outputs.refuse_inputs(files, request, result.survey)
    is_quiet = quiet and not result.failed
    console.notes(() if is_quiet else result.notes)
    for path, its_format in zip(files, (format_name, "markdown", "html"), strict=True):
        if path:
            outputs.write(path, review.render(its_format))
    shown = "full" if output else format_name
    if is_quiet and shown in ("full", "concise"):
        console.emit_lines(filter(None, [review.alarm]))
    else:
        console.emit(review.render(shown))
    raise click.exceptions.Exit(int(result.failed))


def _with_standard_input_as(name: str, given: dict[str, Any], session: Session) -> Session:
    if "-" not in given["paths"] or given["live"] == "-" or name in ("", "-"):
        raise click.UsageError("--stdin-filename names the file that - stands for: check - --stdin-filename FILE")
    if not (content := pipes.standard_input()):
        raise KarplintError(f"{name}: {pipes.NOTHING_WAS_PIPED}")
    return session.with_edits({os.path.abspath(name): content})


def _check(request: Request, session: Session, with_replacements: bool) -> Review:
    outcome = check(replace(request, needs_edits=with_replacements), session)
    if with_replacements:
        from karplint.edit.fixes import add_replacements

        add_replacements(outcome.targets)
    return Review(outcome, request)


def _fix(request: Request, session: Session, unsafe: bool, only_show: bool) -> Review:
    from karplint.edit import diff, files, fixes

    fixed = fixes.fix(request, session, unsafe)
    review = Review(fixed.outcome, request)
    if not only_show:
        review.plan_now()
        files.write_all(fixed.changes)
    for target, reason in fixed.withheld:
        console.note(f"{target.finding.file}:{target.finding.line}: {target.finding.rule} was not fixed: {reason}")
    for target in fixed.applied:
        if target.risk:
            console.note(
                f"{target.finding.file}:{target.finding.line}: unsafe fix of {target.finding.rule}: {target.risk}"
            )
    console.note(
        f"{'would fix' if only_show else 'fixed'} {counted(len(fixed.applied), 'finding')} "
        f"in {counted(len(fixed.changes), 'file')}"
    )
    if only_show:
        console.emit("".join(map(diff.of_file, fixed.changes)).encode())
        raise click.exceptions.Exit(int(bool(fixed.changes) or fixed.outcome.failed))
    return review


def _write_baseline(path: str, given: dict[str, Any], session: Session) -> None:
    from karplint.edit import accepting

    if os.path.isdir(path):  # As in `karplint check --write-baseline .`
        given, path = given | {"paths": (*given["paths"], path)}, ""
    console.notes(accepting.write_baseline(path or given["baseline"], options.request(**given), session))
