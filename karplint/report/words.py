"""Wording that the formats share."""

from karplint.findings import Finding, Report


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def context(finding: Finding) -> list[str]:
    lines = [*finding.notes, *(f"{each.file}:{each.line}: {each.message}" for each in finding.related)]
    if finding.chain:
        lines.append(f"through {' > '.join(finding.chain)}")
    if len(finding.clusters) > 1:
        more = ", ..." if len(finding.clusters) > 5 else ""
        lines.append(f"in {len(finding.clusters)} clusters: {', '.join(finding.clusters[:5])}{more}")
    return lines


def advice(finding: Finding) -> str:
    if finding.fix == "unsafe":
        return f"fix (karplint check --fix --unsafe-fixes): {finding.help}"
    return f"fix: {finding.help}{' (karplint check --fix)' if finding.fix else ''}"


def in_full(finding: Finding) -> list[str]:
    return [finding.message, *context(finding), advice(finding)]


def summary(report: Report) -> str:
    totals = report.summary
    found = [
        counted(totals[f"{severity}s"], severity) for severity in ("error", "warning", "info") if totals[f"{severity}s"]
    ]
    aside = [f"{totals[key]} {key}" for key in ("suppressed", "baselined") if totals[key]]
    aside += [f"{counted(totals['skipped'], 'source')} not checked"] if totals["skipped"] else []
    read = f"{counted(totals['objects'], 'object')}, {counted(totals['files'], 'file')}"
    read += f", {totals['clusters']} clusters" if totals["clusters"] > 1 else ""
    return f"{', '.join(found) or 'No findings'} in {read}" + "".join(f"; {each}" for each in aside) + "."
