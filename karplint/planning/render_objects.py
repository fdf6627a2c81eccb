"""The objects of a plan, as text and as Markdown."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from karplint.capacity.values import some_of
from karplint.change.objects.fate import ObjectAction
from karplint.planning.result import WHOLE_SOURCE, ObjectPlan
from karplint.report import escape
from karplint.report.words import counted
from karplint.sources.index.entry import CLASS_KINDS
from karplint.system import grouped

_SIGNS = dict(zip(ObjectAction, "-!xo?~+ ", strict=True))
_MOST_ALIKE_LISTED = 3


class _Section(NamedTuple):
    heading: str
    rows: list[tuple[ObjectAction, str, str]]
    """Each action with its objects and the reason."""


def headline(objects: list[ObjectPlan]) -> str:
    """Empty if only pools and their classes change."""
    shown = list(filter(_is_shown, objects))
    counts = Counter(one.action for one in shown if one.kind != WHOLE_SOURCE)
    parts: list[str] = []
    for action in filter(counts.__getitem__, ObjectAction):
        number = str(counts[action]) if parts else counted(counts[action], "object")
        parts.append(f"{number} {'is' if counts[action] == 1 else 'are'} {action.replace('-', ' ')}")
    if unread := sum(one.kind == WHOLE_SOURCE for one in shown):
        parts.append(f"the objects of {counted(unread, 'source')} are not known")
    return f"{', '.join(parts)}." if parts else ""


def text_lines(objects: list[ObjectPlan]) -> Iterator[str]:
    for heading, rows in _sections(objects):
        yield heading
        yield from (f"  {_SIGNS[action]} {names}: {action}{why and f': {why}'}" for action, names, why in rows)
        yield ""


def markdown_lines(objects: list[ObjectPlan]) -> Iterator[str]:
    for heading, rows in _sections(objects):
        yield from (f"#### {escape.markdown(heading)}", "", "| Object | What happens | Why |", "|---|---|---|")
        for action, names, why in rows:
            verdict = f"**{action}**" if action in (ObjectAction.DELETED, ObjectAction.RECREATED) else action
            yield f"| {escape.markdown(names)} | {verdict} | {escape.markdown(why)} |"
        yield ""


def _is_shown(one: ObjectPlan) -> bool:
    """The rows of the pools already have the edits of pools, of classes and of Karpenter's release."""
    is_an_edit = one.action in (ObjectAction.CREATED, ObjectAction.UPDATED) or one.kind == WHOLE_SOURCE
    return one.kind != "NodePool" and not (is_an_edit and (one.kind in CLASS_KINDS or one.modelled))


def _sections(objects: list[ObjectPlan]) -> Iterator[_Section]:
    """The gravest first. A source that does the same in several clusters is shown once."""
    by_source = grouped(((one.cluster, one.source), one) for one in objects if _is_shown(one))
    alike = grouped((repr([replace(one, cluster="") for one in listed]), listed) for listed in by_source.values())
    for twins in sorted(alike.values(), key=lambda twins: list(ObjectAction).index(twins[0][0].action)):
        clusters = f"{'cluster' if len(twins) == 1 else 'clusters'} {some_of(listed[0].cluster for listed in twins)}"
        yield _Section(
            f"{twins[0][0].source or 'files with no known deployer'}, in {clusters}",
            list(_rows(twins[0])),
        )


def _rows(objects: list[ObjectPlan]) -> Iterator[tuple[ObjectAction, str, str]]:
    for (action, why), listed in grouped(((one.action, one.why), one) for one in objects).items():
        why = "" if action is ObjectAction.CREATED else why
        # What is lost or left is always named, one object to a line.
        if len(listed) > _MOST_ALIKE_LISTED and action in (ObjectAction.CREATED, ObjectAction.UPDATED):
            kinds = Counter(one.kind for one in listed)
            yield action, some_of(f"{count} {kind}" for kind, count in kinds.most_common()), why
            continue
        for one in listed:
            name = (
                "its objects"
                if one.kind == WHOLE_SOURCE
                else f"{one.kind} {one.namespace}{one.namespace and '/'}{one.name}"
            )
            accepted = "accept-deletion allows that" if one.accepted else ""
            yield action, name, "; ".join(filter(None, (why, one.help, accepted)))
