"""Runs a source only if the cache does not know what it gave, when all its questions had today's answers."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple

from karplint.model import Bundle
from karplint.sources.context import Context
from karplint.sources.index.entry import Entry, Summary
from karplint.sources.weighing import weigh_gaps
from karplint.sources.workspace import Question, Workspace

# The work tree, the index, the base, and one more branch.
_RECORDS_FOR_A_KEY = 4


class Record(NamedTuple):
    asked: Mapping[str, list[str]]
    version: str
    """A digest of the key and the answers."""
    result: Any

    @property
    def read(self) -> list[str]:
        return [*self.asked.get(Question.CONTENT, ()), *self.asked.get(Question.KIND, ())]


class SourceJob(NamedTuple):
    recipe: Any
    """As JSON, all that its result depends on, apart from what it asks its context."""
    run: Callable[[Context], list[Bundle]]
    """Gives a bundle, and those below it."""
    context: Context
    parent: Entry | None = None


def key_of(recipe: Any, workspace: Workspace) -> str:
    return (
        _digest([recipe, workspace.prefix, workspace.options, workspace.conventions.version], workspace)
        + workspace.root
    )


def _digest(value: Any, workspace: Workspace) -> str:
    """The same in a copy of the repository, such as a folder that --base names."""
    return sha256(json.dumps(value).replace(json.dumps(workspace.root)[1:-1], "\0").encode()).hexdigest()[:40]


def recalled(key: str, context: Context) -> Record | None:
    records = map(Record._make, context.workspace.session.cache.get(key) or ())
    found = next((record for record in records if _version(key, record.asked, context) == record.version), None)
    context.workspace.asked.clear()
    return found


def record_of(key: str, context: Context, result: Any = None) -> Record:
    """Records what has been asked of a context so far."""
    questions = dict(context.workspace.asked)
    # A digest tells the kind too.
    questions[Question.KIND] = questions.get(Question.KIND, set()) - questions.get(Question.CONTENT, set())
    asked = {str(question): sorted(subjects) for question, subjects in sorted(questions.items())}
    return Record(asked, _version(key, asked, context), result)


def remembered(key: str, context: Context, result: Any) -> Record:
    record, cache = record_of(key, context, result), context.workspace.session.cache
    cache.put(key, [record, *(cache.get(key) or ())][:_RECORDS_FOR_A_KEY])
    return record


def _version(key: str, asked: Mapping[str, list[str]], context: Context) -> str:
    answers = [list(map(context.answerer(Question(name)), subjects)) for name, subjects in asked.items()]
    return _digest([key, answers], context.workspace)


def entries_of(sources: Sequence[SourceJob], workspace: Workspace) -> list[Entry]:
    keys = [key_of(source.recipe, workspace) for source in sources]
    workspace.session.cache.get_all(keys)
    records = [recalled(key, source.context) for key, source in zip(keys, sources, strict=True)]

    def run(index: int) -> None:
        source = sources[index]
        bundles = _bundles_of(source)
        read = source.context.workspace.asked.get(Question.CONTENT, ())
        summaries = [Summary.of(bundle, read) for bundle in bundles]
        records[index] = remembered(keys[index], source.context, summaries)

    workspace.session.in_parallel(run, [index for index, record in enumerate(records) if record is None])
    entries = []
    for source, record in zip(sources, filter(None, records), strict=True):
        top, read = None, record.read
        for index, summary in enumerate(record.result):
            load = partial(_bundle_of, source, index)
            entries.append(Entry(Summary._make(summary), load, top or source.parent, record.version, read))
            entries[-1].reads_the_clock = Question.CLOCK in record.asked
            top = top or entries[-1]
    return entries


def _bundle_of(source: SourceJob, index: int) -> Bundle:
    return _bundles_of(source)[index]


def _bundles_of(source: SourceJob) -> list[Bundle]:
    workspace = source.context.workspace

    def run() -> list[Bundle]:
        bundles = source.run(source.context)
        for bundle in bundles:
            weigh_gaps(bundle, workspace)
        return bundles

    return workspace.session.once(source.context, run)
