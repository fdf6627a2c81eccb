"""SARIF 2.1.0, for code scanning."""

import json
from typing import Any

from karplint import __version__
from karplint.report import escape, words
from karplint.report.findings import Finding, Report, RuleHelp, Severity

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}


def render(report: Report) -> str:
    ids = sorted(report.rules)
    run = {
        "tool": {
            "driver": {"name": "karplint", "version": __version__, "rules": [_rule(report.rules[id]) for id in ids]}
        },
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, ids.index(finding.rule)) for finding in report.listed],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: RuleHelp) -> dict[str, Any]:
    help = f"{rule.why or rule.summary}\n\nFix: {rule.fix}"
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.why or rule.summary},
        "help": {"text": help},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        **({"helpUri": _quoted(rule.references[0], safe=":/#?=&%")} if rule.references else {}),
    }


def _result(finding: Finding, rule_index: int) -> dict[str, Any]:
    region = {"startLine": finding.line, "startColumn": finding.column, "endColumn": finding.column + finding.width}
    result: dict[str, Any] = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.weight],
        "message": _message(words.in_full(finding)),
        "locations": [_location(finding.repository_file, region)],
        "partialFingerprints": {"karplint/v1": finding.fingerprint},
    }
    if finding.related:
        result["relatedLocations"] = [
            {
                "id": id,
                "message": _message([place.message]),
                **_location(place.repository_file, {"startLine": place.line, "startColumn": place.column}),
            }
            for id, place in enumerate(finding.related)
        ]
    if finding.replacements:
        keys = ("startLine", "startColumn", "endLine", "endColumn")
        replacements = [
            {"deletedRegion": dict(zip(keys, replacement, strict=False)), "insertedContent": {"text": replacement.text}}
            for replacement in finding.replacements
        ]
        change = {"artifactLocation": _artifact(finding.repository_file), "replacements": replacements}
        result["fixes"] = [{"description": _message([finding.help]), "artifactChanges": [change]}]
    return result


def _message(lines: list[str]) -> dict[str, str]:
    """In a SARIF message, [text](target) is a link and {0} an argument."""
    text = "\n".join(map(escape.visible, lines))
    text = text.replace("](", "\\]\\(").replace("{", "{{").replace("}", "}}")
    return {"text": text}


def _location(file: str, region: dict[str, int]) -> dict[str, Any]:
    return {"physicalLocation": {"artifactLocation": _artifact(file), "region": region}}


def _artifact(file: str) -> dict[str, str]:
    return {"uri": _quoted(file), "uriBaseId": "%SRCROOT%"}


def _quoted(text: str, safe: str = "/") -> str:
    from urllib.parse import quote

    return quote(text, safe=safe, errors="surrogateescape")
