"""Wording that the formats share."""

from collections import Counter

from karplint.report.findings import Finding, FixKind, Report, Severity

_MOST_PLACES = 8


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number} {noun}{ending}"


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_namespace(name: str, namespace: str) -> str:
    return f"{name} in {namespace}" if namespace else name


def dollars(amount: float) -> str:
    return f"${amount:,.0f}" if abs(amount) >= 10 or not amount else f"${amount:.2f}"


def signed(amount: float) -> str:
    return ("-" if amount < 0 else "+") + dollars(abs(amount))


def duration(minutes: int) -> str:
    """Rounded, as it is an estimate."""
    if minutes < 50:
        return f"about {minutes} minutes"
    hours = max(round(minutes / 60), 1)
    return (
        "about an hour" if hours == 1 else f"about {hours} hours" if hours < 48 else f"about {round(hours / 24)} days"
    )


def context(finding: Finding) -> list[str]:
    places = [f"{place.file}:{place.line}: {place.message}" for place in finding.related]
    if len(places) > _MOST_PLACES + 1:
        places[_MOST_PLACES:] = [f"and {len(places) - _MOST_PLACES} more places, which --format json lists"]
    lines = [*finding.notes, *places]
    if finding.silenced_by:
        lines.insert(0, f"This change silences it, by {finding.silenced_by}.")
    if finding.chain:
        lines.append(f"through {' > '.join(finding.chain)}")
    if len(finding.clusters) > 1:
        more = ", ..." if len(finding.clusters) > 5 else ""
        lines.append(f"in {len(finding.clusters)} clusters: {', '.join(finding.clusters[:5])}{more}")
    return lines


def advice(finding: Finding) -> str:
    if finding.fix is FixKind.UNSAFE:
        return f"fix (karplint check --fix --unsafe-fixes): {finding.help}"
    return f"fix: {finding.help}{' (karplint check --fix)' if finding.fix else ''}"


def headline(finding: Finding) -> str:
    return f"{finding.level}: {finding.message}" if finding.silenced_by else finding.message


def in_full(finding: Finding) -> list[str]:
    return [headline(finding), *context(finding), advice(finding)]


def closing_lines(report: Report) -> list[str]:
    """The line that stands for the folded infos, if there are any, and the summary."""
    folded = Counter(finding.rule for finding in report.findings if finding.is_aside)
    if not folded:
        return [summary(report)]
    rules = ", ".join(f"{count} {rule}" for rule, count in sorted(folded.items()))
    infos = counted(folded.total(), "info")
    return [f"{infos} on input that is not about Karpenter ({rules}); --verbose lists each.", summary(report)]


def summary(report: Report) -> str:
    totals = report.summary
    found = [counted(totals[f"{severity}s"], severity) for severity in reversed(Severity) if totals[f"{severity}s"]]
    aside = [f"{totals[key]} {key}" for key in ("suppressed", "baselined") if totals[key]]
    aside += [f"{totals['existing']} already in the base"] if totals.get("existing") else []
    aside += [f"{counted(totals['skipped'], 'source')} not checked"] if totals["skipped"] else []
    nouns = {"pools": "pool", "classes": "class", "objects": "object", "files": "file"}
    read = ", ".join(counted(totals[key], noun) for key, noun in nouns.items())
    read += f", {totals['clusters']} clusters" if totals["clusters"] > 1 else ""
    nothing = "No other findings" if report.silenced else "No new findings" if totals.get("existing") else "No findings"
    blind = " Karpenter is installed, but no pool was checked." if totals.get("installs_without_pools") else ""
    if unjoined := totals.get("unjoined"):
        blind += f" The aws rules left out {counted(unjoined, 'pool')}; name the cluster with eks-cluster."
    rest = "".join(f"; {count}" for count in aside)
    return f"{_on_what_is_silenced(report)}{', '.join(found) or nothing} in {read}{rest}.{blind}"


def _on_what_is_silenced(report: Report) -> str:
    counts = Counter(finding.severity for finding in report.silenced)
    listed = ", ".join(counted(counts[severity], severity) for severity in reversed(Severity) if counts[severity])
    return listed and f"This change silences {listed}. "
