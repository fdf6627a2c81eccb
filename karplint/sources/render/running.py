"""Runs a renderer on a scratch copy of its input, unless the cache knows what it would print."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from karplint.kube import secrets
from karplint.sources import programs
from karplint.sources.programs import MissingProgram, ProgramFailed, RenderError
from karplint.sources.render import helm_clock, sealing
from karplint.sources.workspace import Question, Workspace
from karplint.system.cache import digest_of
from karplint.system.scratch import folder as scratch_folder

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


def result_of(job: Job, read: Callable[[bytes], Any], workspace: Workspace, may_be_kept: bool = True) -> Any:
    """What `read` makes of the program's output. It is shared, and must not be changed. Raises RenderError."""
    workspace.note(Question.PROGRAM, job.program)
    if job.program == "helm" and helm_clock.may_be_read(job.files, job.arguments):
        workspace.note(Question.CHANCE if helm_clock.may_reach_karpenter(job.files, job.arguments) else Question.CLOCK)
        may_be_kept = False
    names, cache = sorted(job.files), workspace.session.cache
    # Without the root, a copy of the repository in another folder gives the same key.
    command = json.dumps([job.program, job.arguments, names]).replace(workspace.root + os.sep, "\0")
    secret = sealing.key_for([command.encode(), *(job.files[name] for name in names)])
    key = digest_of(secret.hex())

    def recall_or_run() -> Any:
        version, kept = cache.get(key) or (None, "")
        is_current = version is not None and version == workspace.version_of(job.program)
        if is_current and (result := sealing.opened(kept, secret)) is not None:
            return result
        try:
            result = read(_run(job, workspace))
        except RenderError as error:
            return error
        if cache.folder and may_be_kept and not secrets.holds_one(result):
            cache.put(key, [workspace.version_of(job.program), sealing.sealed(result, secret)])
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
    options = workspace.options
    with scratch_folder() as scratch:
        for path, content in job.files.items():
            try:
                os.makedirs(os.path.dirname(scratch + path), exist_ok=True)
                with open(scratch + path, "wb") as file:
                    file.write(content)
            except OSError as error:
                raise RenderError(f"{os.path.basename(path)[:80]} cannot be read: {error.strerror}") from None
        arguments = [argument.replace(SCRATCH, scratch) for argument in job.arguments]
        try:
            return workspace.session.programs.run(job.program, arguments, options.timeout, options.memory)
        except RenderError as error:
            raise error.with_path(scratch, SCRATCH) from None
