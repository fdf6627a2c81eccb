"""JUnit XML. A finding below --fail-on is a skipped test, so the report fails exactly when the run does."""

from karplint.report import escape, words
from karplint.report.findings import Report


def render(report: Report) -> str:
    from xml.etree import ElementTree

    failures = sum(finding.reaches(report.fail_on) for finding in report.listed)
    counts = {"tests": str(len(report.listed) or 1), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", {"name": "karplint", **counts})
    suite = ElementTree.SubElement(
        root, "testsuite", {"name": "karplint", **counts, "skipped": str(len(report.listed) - failures)}
    )
    for finding in report.listed:
        file = escape.visible(finding.repository_file)
        case = ElementTree.SubElement(
            suite, "testcase", name=f"{finding.rule} {file}:{finding.line}:{finding.column}", classname=file
        )
        attributes = {"message": escape.visible(words.headline(finding))}
        fails = finding.reaches(report.fail_on)
        outcome = ElementTree.SubElement(
            case, "failure" if fails else "skipped", attributes | ({"type": finding.severity} if fails else {})
        )
        outcome.text = "\n".join(map(escape.visible, words.in_full(finding)))
    if not report.listed:
        ElementTree.SubElement(suite, "testcase", name=words.summary(report), classname="karplint")
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
