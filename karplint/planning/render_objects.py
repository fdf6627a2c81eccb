"""The objects of a plan, in words."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from karplint.capacity.values import some_of
from karplint.change.objects.fate import ObjectAction
from karplint.planning.result import WHOLE_SOURCE, ObjectPlan
from karplint.report.words import counted
from karplint.sources.index.entry import CLASS_KINDS
from karplint.system import grouped

_SIGNS = dict(zip(ObjectAction, "-!xo?~+ ", strict=True))
_MOST_ALIKE_LISTED = 3


class Section(NamedTuple):
    heading: str
    rows: list[tuple[ObjectAction, str, str]]
    """Each action with its objects and the reason."""


class Source(NamedTuple):
    source: str
    parents: list[str]
    clusters: list[str]
    objects: list[ObjectPlan]


def tally(objects: list[ObjectPlan]) -> str:
    """Empty if only pools and their classes change."""
    shown = list(filter(is_shown, objects))
    counts = Counter(one.action for one in shown if one.kind != WHOLE_SOURCE)
    parts: list[str] = []
    for action in filter(counts.__getitem__, ObjectAction):
        number = str(counts[action]) if parts else counted(counts[action], "object")
        parts.append(f"{number} {'is' if counts[action] == 1 else 'are'} {action.replace('-', ' ')}")
    if unread := sum(one.kind == WHOLE_SOURCE for one in shown):
        parts.append(f"the objects of {counted(unread, 'source')} are not known")
    return f"{', '.join(parts)}." if parts else ""


def text_lines(objects: list[ObjectPlan]) -> Iterator[str]:
    for heading, rows in sections(objects):
        yield heading
        yield from (f"  {_SIGNS[action]} {names}: {action}{why and f': {why}'}" for action, names, why in rows)
        yield ""


def is_shown(one: ObjectPlan) -> bool:
    """The rows of the pools already have the edits of pools, of classes and of Karpenter's release."""
    is_an_edit = one.action in (ObjectAction.CREATED, ObjectAction.UPDATED) or one.kind == WHOLE_SOURCE
    return one.kind != "NodePool" and not (is_an_edit and (one.kind in CLASS_KINDS or one.modelled))


def sections(objects: list[ObjectPlan]) -> Iterator[Section]:
    """The gravest first."""
    groups = alike_sources(list(filter(is_shown, objects)))
    for group in sorted(groups, key=lambda group: list(ObjectAction).index(group.objects[0].action)):
        clusters = f"{'cluster' if len(group.clusters) == 1 else 'clusters'} {some_of(group.clusters)}"
        yield Section(f"{group.source}, in {clusters}", list(_rows(group.objects)))


def alike_sources(objects: list[ObjectPlan]) -> Iterator[Source]:
    """Sources that do the same in several clusters are one, also where an ApplicationSet names each otherwise."""
    by_source = grouped(((one.cluster, one.source), one) for one in objects)
    for twins in grouped((repr(list(map(_anywhere, listed))), listed) for listed in by_source.values()).values():
        first, clusters = twins[0][0], list(dict.fromkeys(listed[0].cluster for listed in twins))
        names = list(dict.fromkeys(listed[0].application or "" for listed in twins))
        source, own = first.source or "files with no known deployer", f"Application {first.application}"
        if len(names) == 1:
            yield Source(source, first.parents[:-1], clusters, twins[0])
        else:
            source = source.replace(own, f"Applications {some_of(names)}", 1)
            yield Source(source, first.parents[:-1], clusters, list(map(_anywhere, twins[0])))


def _anywhere(one: ObjectPlan) -> ObjectPlan:
    def unnamed(text: str) -> str:
        return re.sub(rf"\bApplication {re.escape(one.application or '')}(?![\w.-])", "its Application", text)

    source, why, help = (
        map(unnamed, (one.source, one.why, one.help)) if one.application else (one.source, one.why, one.help)
    )
    return replace(one, cluster="", application=None, source=source, why=why, help=help, parents=one.parents[:-1])


def name_of(one: ObjectPlan) -> str:
    return "its objects" if one.kind == WHOLE_SOURCE else f"{one.kind} {one.namespace}{one.namespace and '/'}{one.name}"


def reason_of(one: ObjectPlan) -> str:
    why = "" if one.action is ObjectAction.CREATED else one.why
    return "; ".join(filter(None, (why, one.help, "accept-deletion allows that" if one.accepted else "")))


def _rows(objects: list[ObjectPlan]) -> Iterator[tuple[ObjectAction, str, str]]:
    for (action, why), listed in grouped(((one.action, one.why), one) for one in objects).items():
        why = "" if action is ObjectAction.CREATED else why
        # What is lost or left is always named, one object to a line.
        if len(listed) > _MOST_ALIKE_LISTED and action in (ObjectAction.CREATED, ObjectAction.UPDATED):
            kinds = Counter(one.kind for one in listed)
            yield action, some_of(f"{count} {kind}" for kind, count in kinds.most_common()), why
            continue
        yield from ((action, name_of(one), reason_of(one)) for one in listed)
