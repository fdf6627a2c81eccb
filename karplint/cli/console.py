"""Results go to stdout; notes and progress to stderr."""

import os
import sys
import time
from collections.abc import Callable, Iterable

import click

from karplint.model import Doubt
from karplint.report import escape

_ERASE_LINE = "\r\x1b[K"
_QUIET_SECONDS = 0.5


def emit(text: str | bytes) -> None:
    try:
        click.echo(text, nl=False, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:
        # The reader has seen enough. The exit code should still tell what was found.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def emit_lines(lines: Iterable[str], to_stderr: bool = False) -> None:
    text = "".join(escape.terminal(line) + "\n" for line in lines)
    if to_stderr:
        click.echo(text, nl=False, err=True)
    else:
        emit(text)


def note(message: str) -> None:
    end_progress()
    click.echo(escape.terminal(f"karplint: {message}"), err=True)


def notes(messages: Iterable[str]) -> None:
    """The last words on stderr before the results."""
    for message in messages:
        note(message)
    end_progress()


def listed_gaps(gaps: list[Doubt], verbose: bool) -> list[str]:
    """A line for each gap. Unless `verbose`, those beside the subject are only counted, in a note."""
    folded = {gap.key for gap in gaps if gap.is_aside and not gap.may_hide_pools and not verbose}
    if folded:
        note(f"{len(folded)} info(s) on input that is not about Karpenter; --verbose lists each")
    return list(dict.fromkeys(f"{gap.position}: {gap.message}" for gap in gaps if gap.key not in folded))


def progress() -> Callable[[str], None]:
    """Silent unless stderr is a terminal and the run is a long one."""
    next_time = time.monotonic() + _QUIET_SECONDS

    def show(message: str) -> None:
        nonlocal next_time
        if time.monotonic() >= next_time and sys.stderr.isatty():
            next_time = time.monotonic() + 0.1
            click.echo(f"{_ERASE_LINE}{message}", nl=False, err=True)

    return show


def end_progress() -> None:
    if sys.stderr.isatty():
        click.echo(_ERASE_LINE, nl=False, err=True)
