"""Turns problems and gaps into findings, with a position."""

import re

from karplint.engine.problem import Problem
from karplint.engine.rules import Rule
from karplint.findings import Finding, Location
from karplint.kube.objects import spell
from karplint.sources.gaps import Gap
from karplint.sources.manifest import Manifest
from karplint.sources.text import Position

_LONGEST_LINE = 2000


def from_problem(rule: Rule, problem: Problem, position: Position) -> Finding:
    manifest = problem.manifest
    assumptions = [each for each in (problem.assumption, manifest.origin.assumption * manifest.origin.modelled) if each]
    severity = "info" if problem.is_aside else problem.severity or rule.severity
    finding = _at(
        position, rule, "warning" if assumptions and severity == "error" else severity, problem.message, problem.help
    )
    finding.kind, finding.name, finding.namespace = manifest.kind, manifest.name, manifest.namespace or None
    finding.path, finding.label, finding.notes = spell(problem.path), problem.label, [*problem.notes, *assumptions]
    if problem.label:
        subject = f"{finding.path} " if problem.label.startswith(("is ", "has ")) else ""
        finding.message += f": {subject}{problem.label}"
    finding.title = problem.message
    related = {each.manifest.locate(each.path): each.message for each in problem.related}
    finding.related = [_location(place, message) for place, message in related.items() if place != position]
    declared = manifest.origin.declared_at(manifest, problem.path)
    if declared and str(declared) != str(position):
        finding.related.append(_location(declared, "rendered by this template"))
    finding.chain = [bundle.label for bundle in manifest.bundle.lineage() if bundle.kind != "file"]
    if _is_safe_to_quote(position, manifest):
        finding.source_line = position.source.line(finding.line)
    finding.is_aside = problem.is_aside
    return finding


def from_gap(rule: Rule, gap: Gap) -> Finding:
    """No text is quoted: what could not be read may be a Secret."""
    severity = "info" if gap.is_aside else gap.severity or rule.severity
    finding = _at(gap.position, rule, severity, gap.message, gap.help)
    finding.kind, finding.name = gap.subject or (None, None)
    finding.is_aside = gap.is_aside
    if gap.subject and gap.subject[1] not in gap.message:
        finding.notes = [f"In {' '.join(gap.subject)}."]
    return finding


def _at(position: Position, rule: Rule, severity: str, message: str, help: str) -> Finding:
    source = position.source
    line, column = source.line_and_column(position.start)
    width = len(re.split(r"[\r\n]", source.text[position.start : min(position.end, position.start + _LONGEST_LINE)])[0])
    return Finding(
        rule.id,
        severity,
        message,
        help or rule.help.fix,
        source.name,
        line,
        column,
        repository_file=source.repository_name,
        width=max(width, 1),
    )


def _location(position: Position, message: str) -> Location:
    source = position.source
    return Location(source.name, *source.line_and_column(position.start), message, source.repository_name)


def _is_safe_to_quote(position: Position, manifest: Manifest) -> bool:
    """In flow style one line can hold several objects, or several of a chart's values."""
    source = position.source
    number = source.line_and_column(position.start)[0]
    end = source.line_starts[number] if number < len(source.line_starts) else len(source.text)
    if manifest.kind == "Secret" or end - source.line_starts[number - 1] > _LONGEST_LINE:
        return False
    line = source.line(number)
    return not re.search(r"(?<![{$])\{(?!\{)|(?<!\})\}.*\w", line) or not source.mentions_secrets
