"""Runs a renderer on a scratch copy of its input, unless the cache knows what it would print."""

import json
import os
import tempfile
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from karplint.cache import digest_of
from karplint.kube import secrets
from karplint.snapshot.snapshot import blob_id
from karplint.sources import programs
from karplint.sources.programs import MissingProgram, ProgramFailed, RenderError
from karplint.sources.workspace import Question, Workspace

SCRATCH = "\0scratch"
"""In an argument, it stands for the scratch folder."""


class Job(NamedTuple):
    program: str
    arguments: list[str]
    files: Mapping[str, bytes]
    """All of its input, by its path below the scratch folder, which starts with a slash."""
    shown_as: Mapping[str, str] = {}
    """For error messages: the user's names for some of those folders."""


def is_installed(program: str, workspace: Workspace) -> bool:
    workspace.note(Question.PROGRAM, program)
    return programs.find(program) is not None


def result_of(
    job: Job, read: Callable[[bytes], Any], workspace: Workspace, is_secret: Callable[[Any], bool] = secrets.may_be_in
) -> Any:
    """What `read` makes of the program's output. It is shared, and must not be changed. Raises RenderError."""
    workspace.note(Question.PROGRAM, job.program)
    contents = sorted((path, blob_id(content)) for path, content in job.files.items())
    # Without the root, a copy of the repository in another folder gives the same key.
    key = digest_of(json.dumps([job.program, job.arguments, contents]).replace(workspace.root + os.sep, "\0"))

    def recall_or_run() -> Any:
        version, result = workspace.session.cache.get(key) or (None, None)
        if version is not None and version == workspace.version_of(job.program):
            return result
        try:
            result = read(_run(job, workspace))
        except RenderError as error:
            return error
        if workspace.session.cache.folder and not is_secret(result):
            workspace.session.cache.put(key, [workspace.version_of(job.program), result])
        return result

    result = workspace.session.once(key, recall_or_run)
    if not isinstance(result, RenderError):
        return result
    if not isinstance(result, ProgramFailed | MissingProgram):
        workspace.note(Question.CHANCE)
    for path, name in job.shown_as.items():
        result = result.with_path(SCRATCH + path, name)
    raise result.with_path(SCRATCH, "")


def _run(job: Job, workspace: Workspace) -> bytes:
    with tempfile.TemporaryDirectory(prefix="karplint-") as folder:
        scratch = os.path.realpath(folder)
        for path, content in job.files.items():
            try:
                os.makedirs(os.path.dirname(scratch + path), exist_ok=True)
                with open(scratch + path, "wb") as file:
                    file.write(content)
            except OSError as error:
                raise RenderError(f"{os.path.basename(path)[:80]} cannot be read: {error.strerror}") from None
        arguments = [argument.replace(SCRATCH, scratch) for argument in job.arguments]
        try:
            return workspace.session.programs.run(job.program, arguments, workspace.options.timeout)
        except RenderError as error:
            raise error.with_path(scratch, SCRATCH) from None
