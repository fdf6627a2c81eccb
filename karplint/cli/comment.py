import json
import os
import re

import click

from karplint.cli import console
from karplint.cli.forges import Forge, GitHub, GitLab
from karplint.model import SourceText
from karplint.system import KarplintError


@click.command("comment")
@click.argument("report", type=click.Path(exists=True, dir_okay=False))
@click.option("--key", default="", help="Tells this comment from those of other karplint runs.")
def command(report: str, key: str) -> None:
    """Post a Markdown report on a pull request or a merge request, or update the one that is there.

    In a GitHub workflow, it reads GITHUB_TOKEN, GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_EVENT_PATH. In GitLab CI,
    it reads GITLAB_TOKEN, CI_API_V4_URL, CI_MERGE_REQUEST_PROJECT_ID and CI_MERGE_REQUEST_IID.
    """
    forge = _gitlab() if os.environ.get("GITLAB_CI") or os.environ.get("CI_MERGE_REQUEST_IID") else _github()
    is_new = forge.publish(SourceText.of_named_file(report).text, key)
    console.note(f"{'posted' if is_new else 'updated'} the comment on {forge.noun} {forge.number}")


def _github() -> Forge:
    api_url, repository = _variable("GITHUB_API_URL"), _variable("GITHUB_REPOSITORY")
    return GitHub(api_url, repository, _pull_request_number(), _variable("GITHUB_TOKEN"))


def _gitlab() -> Forge:
    if not re.fullmatch("[0-9]{1,18}", number := os.environ.get("CI_MERGE_REQUEST_IID", "")):
        raise KarplintError("this pipeline was not started by a merge request")
    # In the pipeline of a fork, CI_PROJECT_ID is the fork.
    project = os.environ.get("CI_MERGE_REQUEST_PROJECT_ID") or _variable("CI_PROJECT_ID")
    return GitLab(_variable("CI_API_V4_URL"), project, int(number), _variable("GITLAB_TOKEN"))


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
