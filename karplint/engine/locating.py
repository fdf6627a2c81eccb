"""Turns problems and gaps into findings, with a position."""

import re

from karplint.checks.problem import Problem
from karplint.engine.rules import Rule
from karplint.kube import as_text, dig, spell
from karplint.kube.yaml.patches import Put
from karplint.model import Cause, Doubt, Manifest, Position, Reach, Relevance, SourceKind, severity_of
from karplint.report.findings import Finding, Location, Severity
from karplint.report.public_lines import Exposure, exposures
from karplint.system import deferred

_LONGEST_LINE = 2000
_ONLY_A_KEY = deferred(r"""[ \t-]*["']?[\w.-]+["']? *[:=] *([|>][-+\d]*|<<-?\w+)? *""")
_KEY = deferred(r"""[ \t-]*+["']?[\w./-]++["']?:""")
_KEY_OF_NOTHING = deferred(r"""[ \t-]*+["']?[\w./-]++["']?: *+(null|~|false|0|["']{2}|\[\]|\{\})? *""")
_ASSIGNMENT = deferred(r"=|: | --\w[\w-]* ")
_USER_DATA_KEY = deferred(r"""user_?data["']? *[:=]""", re.I)


def from_problem(rule: Rule, problem: Problem, position: Position, template: Position | None) -> Finding:
    """`template` is the line that rendered the value, where `position` is the one that gave it."""
    manifest = problem.manifest
    guess = manifest.bundle.doubt_on(Reach.CHOICE)
    doubts = [Doubt.guess(Cause.ASSUMPTION, problem.assumption)] if problem.assumption else []
    # Values that were not read may well fill in what is empty, and may change anything in a sketch.
    if manifest.origin.is_sketch or dig(manifest.obj, *problem.path) in (None, ""):
        doubts += filter(None, (manifest.origin.doubt_on(Reach.VALUES), guess))
    severity = severity_of(problem.severity or rule.severity, Relevance.of(not problem.is_aside), doubts)
    help = "add `| quote` to the template's expression" if _is_for_the_template_to_quote(problem) else problem.help
    finding = _at(position, rule, severity, _message_with_label(problem), help)
    finding.kind, finding.name, finding.namespace = manifest.kind, manifest.name, manifest.namespace or None
    finding.path, finding.title, finding.label = spell(problem.path), problem.message, problem.label
    stated = (doubt.message for doubt in (*doubts, guess) if doubt)
    finding.notes, finding.is_aside = list(filter(None, dict.fromkeys([*problem.notes, *stated]))), problem.is_aside
    finding.related = _related(problem, position, template)
    finding.chain = [bundle.label for bundle in manifest.bundle.lineage() if bundle.kind is not SourceKind.FILE]
    if _is_safe_to_quote(position, manifest) and not _shows_other_user_data(
        problem, position.source.line(finding.line)
    ):
        line = position.source.line(finding.line)
        finding.source_line = _up_to_its_key(line, finding) if problem.hides_its_value else line
    return finding


def _up_to_its_key(line: str, finding: Finding) -> str | None:
    """The whole line if that is known to hold no credentials. None if the marked text would be cut off."""
    if exposures([line]) == [Exposure.PUBLIC] or _KEY_OF_NOTHING.fullmatch(line):
        return line
    key = _KEY.match(line)
    return f"{key[0]} ..." if key and finding.column <= key.end() + 2 else None


def line_to_edit(problem: Problem) -> Position:
    """Where several fields of a rendered object clash, the cluster's own values are edited before the shared ones."""
    manifest = problem.manifest
    if problem.edit_at:
        return problem.edit_at.position
    if _is_for_the_template_to_quote(problem) and (template := manifest.origin.declared_at(manifest, problem.path)):
        return template
    others = [related.path for related in problem.related if related.manifest is manifest]
    if not others or problem.label or problem.fix:
        return manifest.locate(problem.path, problem.at_key)
    path = max([problem.path, *others], key=lambda path: manifest.origin.nearness(manifest, path))
    return manifest.locate(path, problem.at_key and path == problem.path)


def _is_for_the_template_to_quote(problem: Problem) -> bool:
    manifest, patches = problem.manifest, problem.fix.patches if problem.fix else ()
    if not patches or not manifest.origin.is_templated:
        return False
    is_quoting = patches == (Put(problem.path, as_text(dig(manifest.obj, *problem.path))),)
    return is_quoting and manifest.origin.drops_quotes(manifest, problem.path)


def inside_the_value(problem: Problem, key: Position) -> Position:
    """The line that the problem names, if it is written out below the key."""
    if not problem.line_in_value:
        return key
    source, first = key.source, key.line
    last = min(first + str(dig(problem.manifest.obj, *problem.path)).count("\n") + 1, len(source.line_starts))
    for number in range(first + 1, last + 1):
        line = source.line(number)
        if line.strip() == problem.line_in_value:
            start = source.line_starts[number - 1] + line.index(problem.line_in_value)
            return Position(source, start, start + len(problem.line_in_value))
    return key


def from_gap(rule: Rule, gap: Doubt) -> Finding:
    """No text is quoted: what could not be read may be a Secret."""
    finding = _at(gap.position, rule, severity_of(rule.severity, gap.relevance, [gap]), gap.message, gap.help)
    finding.kind, finding.name = gap.subject or (None, None)
    finding.is_aside = gap.is_aside
    if gap.subject and gap.cause is not Cause.EMPTY_APPLICATION:
        finding.notes = [f"In {' '.join(gap.subject)}."]
    return finding


def _message_with_label(problem: Problem) -> str:
    if not problem.label:
        return problem.message
    field = f"{spell(problem.path)} " if problem.label_follows_field else ""
    return f"{problem.message}: {field}{problem.label}"


def _related(problem: Problem, position: Position, template: Position | None) -> list[Location]:
    messages = {related.manifest.locate(related.path): related.message for related in problem.related}
    messages |= {cited.position: cited.message for cited in problem.cites}
    if problem.edit_at:
        messages[problem.manifest.locate(problem.path)] = problem.edit_at.message
    if problem.related and not problem.line_in_value:
        messages.setdefault(problem.manifest.locate(problem.path, problem.at_key), "together with this")
    locations = [_location(place, message) for place, message in messages.items() if place != position]
    if template and not template.is_on_the_line_of(position):
        locations.append(_location(template, "rendered by this template"))
    return locations


def _at(position: Position, rule: Rule, severity: Severity, message: str, help: str) -> Finding:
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
    if not re.search(r"(?<![{$])\{(?!\{)|(?<!\})\}.*\w", line):
        return True
    has_several_values = re.search(r",|\}.*\w", line) is not None
    return not source.mentions_secrets and not (has_several_values and exposures([line]) == [Exposure.PRIVATE])


def _shows_other_user_data(problem: Problem, line: str) -> bool:
    """User data often holds credentials, so a line of it is quoted only if the setting at fault is all that it has."""
    if _ONLY_A_KEY.fullmatch(line):
        return False
    if problem.line_in_value and line.strip() == problem.line_in_value:
        return len(_ASSIGNMENT.findall(line)) > 1
    return "userData" in problem.path or _USER_DATA_KEY.search(line) is not None
