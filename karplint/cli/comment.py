import json
import os

import click

from karplint.cli import console
from karplint.cli.github_comment import PullRequest, publish
from karplint.model import SourceText
from karplint.system import KarplintError


@click.command("comment")
@click.argument("report", type=click.Path(exists=True, dir_okay=False))
@click.option("--key", default="", help="Tells this comment from those of other karplint runs on the pull request.")
def command(report: str, key: str) -> None:
    """Post a Markdown report on a GitHub pull request, or update the one that is there.

    It runs in a GitHub workflow, and reads GITHUB_TOKEN, GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_EVENT_PATH.
    """
    pull_request = PullRequest(_variable("GITHUB_API_URL"), _variable("GITHUB_REPOSITORY"), _pull_request_number())
    is_new = publish(SourceText.of_named_file(report).text, key, pull_request, _variable("GITHUB_TOKEN"))
    console.note(f"{'posted' if is_new else 'updated'} the comment on pull request {pull_request.number}")


def _variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise KarplintError(f"{name} is not set")


def _pull_request_number() -> int:
    try:
        with open(_variable("GITHUB_EVENT_PATH"), "rb") as event:
            return int(json.load(event)["pull_request"]["number"])
    except (ValueError, LookupError, TypeError):
        raise KarplintError("this workflow was not started by a pull request") from None
