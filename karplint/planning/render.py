"""A plan as text, JSON or Markdown."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from karplint.change.objects.fate import ObjectAction
from karplint.planning import render_cost, render_objects, render_pools
from karplint.planning.result import Action, Plan
from karplint.report import escape, full, markdown, verdict
from karplint.report.words import upper_first

_PLAIN_EDITS = (ObjectAction.CREATED, ObjectAction.UPDATED)


def as_text(plan: Plan) -> str:
    return full.headline(plan.verdict) + body_text(plan)


def body_text(plan: Plan) -> str:
    return "".join(escape.terminal(line) + "\n" for line in as_lines(plan))


def as_lines(plan: Plan) -> list[str]:
    lines = []
    for section in render_pools.sections(plan):
        lines.append(section.heading)
        for row in section.rows:
            lines.append(f"  {row.sign} NodePool {row.pool.name}: {row.verdict}")
            lines += [f"      {detail}" for detail in row.details]
        lines += [f"  {'!' if move.stranded else '>'} {render_pools.moved(move)}" for move in section.workloads]
        lines += [*(f"  note: {note}" for note in section.notes), ""]
    lines += render_objects.text_lines(plan.objects)
    for names, fleet in render_cost.fleets(plan):
        lines += [render_cost.title(names, fleet, plan), *(f"      {one}" for one in render_cost.details(fleet)), ""]
    lines += [*doubts(plan), *(verdict.sentence(one) for one in assumptions(plan))]
    return [*lines, f"Plan: {tally(plan)}"]


def as_data(plan: Plan) -> dict[str, Any]:
    counts = Counter(pool.action for pool in plan.pools)
    return asdict(plan) | {"summary": {action: counts[action] for action in Action}}


def as_json(plan: Plan) -> str:
    return escape.json_document(as_data(plan))


def as_markdown(plan: Plan) -> str:
    return markdown.document(plan.verdict, list(markdown_lines(plan)), assumptions=assumptions(plan))


def markdown_lines(plan: Plan) -> Iterator[str]:
    yield from (f"Plan: {escape.markdown(tally(plan))}", "")
    if listed := [f"- {escape.markdown(upper_first(doubt))}" for doubt in doubts(plan)]:
        yield from [*listed, ""] if plan.unknown_files else markdown.folded(f"Not read: {len(listed)}", listed)
    objects = list(render_objects.sections(plan.objects))
    plain = [one for one in objects if all(action in _PLAIN_EDITS for action, _, _ in one.rows)]
    yield from (line for one in objects[: len(objects) - len(plain)] for line in _objects_table(one))
    for section in sorted(render_pools.sections(plan), key=lambda one: not any(row.pool.disrupts for row in one.rows)):
        yield from _pools_table(section)
    if fleets := render_cost.fleets(plan):
        yield from ("#### Cost", "", "| Before and after |", "|---|")
        for names, fleet in fleets:
            title = render_cost.title(names, fleet, plan)
            yield f"| {markdown.cell([upper_first(title)], render_cost.details(fleet))} |"
        yield ""
    yield from markdown.folded("Created and updated objects", [line for one in plain for line in _objects_table(one)])


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def doubts(plan: Plan) -> list[str]:
    files = [f"not accounted for: {account.file}: {account.reason}" for account in plan.unknown_files]
    return [*files, *(f"not read: {source}" for source in plan.unread)]


def assumptions(plan: Plan) -> list[str]:
    return [*render_pools.assumptions(plan), *render_cost.assumptions(fleet for _, fleet in render_cost.fleets(plan))]


def tally(plan: Plan) -> str:
    """The counts, which alone stand for what did not change."""
    objects = render_objects.tally(plan.objects)
    pools = [] if objects and not plan.pools and not plan.unknown_files else [f"{render_pools.tally(plan)}."]
    first, *rest = filter(None, [*pools, objects] if any(pool.disrupts for pool in plan.pools) else [objects, *pools])
    return " ".join([first, *(upper_first(one) for one in rest)])


def _pools_table(section: render_pools.Section) -> Iterator[str]:
    yield from (f"#### {escape.markdown(upper_first(section.heading))}", "")
    yield from ["| NodePool | What happens | Why |", "|---|---|---|"] if section.rows else []
    for pool, _, outcome, details in section.rows:
        main, rest = ([str(one) for one in details if one.is_main is wanted] for wanted in (True, False))
        stressed = f"**{outcome}**" if pool.disrupts else outcome
        yield f"| {escape.markdown(pool.name)} | {stressed} | {markdown.cell(main, rest)} |"
    yield from [""] if section.rows else []
    if remarks := [*map(render_pools.moved, section.workloads), *section.notes]:
        yield from (*(f"- {escape.markdown(remark)}" for remark in remarks), "")


def _objects_table(section: render_objects.Section) -> Iterator[str]:
    yield from (f"#### {escape.markdown(section.heading)}", "", "| Object | What happens | Why |", "|---|---|---|")
    for action, names, why in section.rows:
        stressed = f"**{action}**" if action in (ObjectAction.DELETED, ObjectAction.RECREATED) else action
        yield f"| {escape.markdown(names)} | {stressed} | {escape.markdown(why)} |"
    yield ""
