"""The answer of `karplint nodes` as text, JSON or Markdown."""

from collections.abc import Iterator, Sequence

from karplint.capacity.values import some_of
from karplint.planning.bill.result import Bill, Cause, Hindrance, NodeReport, Suggestion, Total
from karplint.report import escape, full, markdown
from karplint.report.tables import Row, in_columns, markdown_table
from karplint.report.words import counted, dollars

_FEW_CAUSES, _MOST_CAUSES = 10, 20
_MOST_NODES_NAMED = 3


def as_text(bill: Bill, named: Sequence[NodeReport], unread: list[str]) -> str:
    lines = [*(f"  {line}" for line in in_columns((), _total_rows(bill))), ""]
    if named:
        lines = [line for node in named for line in (*_node_lines(node), "")]
    else:
        for title, causes in _sections(bill):
            lines += [f"{title}:", *(f"  {line}" for line in in_columns((), list(_cause_rows(causes)))), ""]
    lines += suggestion_lines(bill.suggestions) if bill.suggestions is not None else []
    lines += [*(f"not known: {what}" for what in bill.unknown), *(f"not read: {source}" for source in unread)]
    text = "".join(escape.terminal(line) + "\n" for line in (*lines, closing(bill)))
    return text if named else full.headline(headline(bill)) + text


def as_json(bill: Bill, named: Sequence[NodeReport], unread: list[str]) -> str:
    return escape.json_document(
        vars(bill) | {"nodes": named or bill.nodes, "unread": unread, "verdict": headline(bill)}
    )


def as_markdown(bill: Bill, named: Sequence[NodeReport], unread: list[str]) -> str:
    lines = markdown_table(("", "Nodes", "Price", ""), _total_rows(bill))
    for title, causes in _sections(bill):
        lines += [f"#### {title}", "", *markdown_table(("Saving", "Nodes", "Cause"), list(_cause_rows(causes)))]
    for first, *rest in map(_node_lines, named):
        lines += [f"**{escape.markdown(first)}**", "", *(f"- {escape.markdown(line.strip())}" for line in rest), ""]
    lines += suggestions_as_markdown(bill.suggestions) if bill.suggestions is not None else []
    doubts = [*(f"Not known: {what}" for what in bill.unknown), *(f"Not read: {source}" for source in unread)]
    lines += [*(f"- {escape.markdown(doubt)}" for doubt in doubts), ""] if doubts else []
    return markdown.document(headline(bill), [*lines, escape.markdown(closing(bill))])


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def headline(bill: Bill) -> str:
    return " ".join(statements(bill))


def statements(bill: Bill) -> Iterator[str]:
    yield f"Karpenter runs {total(bill.running)}."
    if bill.settled is not None:
        if (by_itself := bill.running.price_per_month - bill.settled.price_per_month) >= 1:
            yield f"Consolidation will save {dollars(by_itself)} of that by itself."
        if worst := next((cause for cause in bill.causes if not cause.is_in_settled and cause.saving >= 1), None):
            yield f"The largest obstacle holds {dollars(worst.saving)}."


def total(one: Total) -> str:
    return f"{counted(one.nodes, 'node')} for {dollars(one.price_per_month)} a month"


def closing(bill: Bill) -> str:
    release = f"Karpenter {bill.karpenter}. " if bill.karpenter else ""
    return release + (f"The export is of {bill.exported_at}. " if bill.exported_at else "") + bill.basis


def suggestion_lines(suggestions: list[Suggestion]) -> list[str]:
    lines = ["What would save most, each by itself:" if suggestions else "No edit that was tried saves anything."]
    for one in suggestions:
        lines.append(f"  {dollars(one.saving)} a month  {_suggested(one)}")
        lines += [f"      {line}" for line in (*one.diff, *(f"risk: {risk}" for risk in one.risks))]
    return [*lines, ""]


def suggestions_as_markdown(suggestions: list[Suggestion]) -> list[str]:
    lines = [f"#### {suggestion_lines(suggestions[:1])[0].rstrip(':.')}", ""]
    for one in suggestions:
        lines += [f"**{escape.markdown(f'{dollars(one.saving)} a month: {_suggested(one)}')}**", ""]
        lines += [*(f"    {escape.visible(line)}" for line in one.diff), ""]
        lines += [*(f"- Risk: {escape.markdown(risk)}" for risk in one.risks), ""]
    return lines


def _suggested(one: Suggestion) -> str:
    return f"NodePool {one.pool}: {one.title}" + (f" ({one.file}:{one.line})" if one.file else "")


def totals(bill: Bill) -> list[tuple[str, Total, str]]:
    """Each with its name and a remark."""
    rows = [
        ("running", bill.running, ""),
        ("settled", bill.settled, "once consolidation has done what it can"),
        ("packed afresh", bill.repacked, "the same pods, in an empty cluster"),
        ("other nodes", bill.other_nodes if bill.other_nodes.nodes else None, "not Karpenter's"),
    ]
    return [(name, one, remark) for name, one, remark in rows if one]


def _total_rows(bill: Bill) -> list[Row]:
    return [
        (name, counted(one.nodes, "node"), f"{dollars(one.price_per_month)} a month", remark)
        for name, one, remark in totals(bill)
    ]


def _sections(bill: Bill) -> Iterator[tuple[str, list[Cause]]]:
    for title, is_in_settled in (("What lifting each cause would save", False), ("What comes by itself", True)):
        if causes := [cause for cause in bill.causes if cause.is_in_settled is is_in_settled]:
            yield title, causes


def _cause_rows(causes: list[Cause]) -> Iterator[Row]:
    """`causes` are in the order of their savings."""
    shown = causes if len(causes) <= _FEW_CAUSES else [one for one in causes[:_MOST_CAUSES] if one.saving]
    for cause in shown:
        named = f" [{some_of(cause.nodes)}]" if cause.saving and len(cause.nodes) <= _MOST_NODES_NAMED else ""
        text = cause.text + _places(cause.hindrances) + named
        yield f"{dollars(cause.saving)} a month", counted(len(cause.nodes), "node"), text
    if rest := causes[len(shown) :]:
        nodes = counted(len({name for cause in rest for name in cause.nodes}), "node")
        saving = dollars(sum(cause.saving for cause in rest))
        yield f"{saving} a month", nodes, f"{counted(len(rest), 'more cause')}; --format json has all"


def _places(hindrances: list[Hindrance]) -> str:
    places = ", ".join(dict.fromkeys(f"{one.file}:{one.line}" for one in hindrances if one.file))
    return places and f" ({places})"


def _node_lines(node: NodeReport) -> list[str]:
    price = f"{dollars(node.price_per_month)} a month" if node.price_per_month is not None else "price not known"
    use = f"cpu {node.cpu_use:.0%}, memory {node.memory_use:.0%} requested" if node.cpu_use is not None else ""
    facts = (node.pool and f"NodePool {node.pool}", node.type, node.capacity_type, node.zone, price, use)
    lines = [f"{node.name}: {outcome(node)}", f"  {', '.join(filter(None, facts))}"]
    return lines + [f"  {one.reason}: {one.text}{_places([one])}" for one in node.obstacles]


def outcome(node: NodeReport) -> str:
    if node.action != "stays":
        words = {"delete": "Karpenter deletes it", "replace": f"Karpenter replaces it with a {node.replacement}"}
        return words.get(node.action or "", "what Karpenter does with it is not known")
    if node.goes_in_the_end:
        return "stays for now, and goes as consolidation settles"
    return f"stays, although a {node.replacement} would do" if node.replacement else "stays"
