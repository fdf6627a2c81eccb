"""Writes a report, one module a format. Each has `render(report) -> str`."""

from collections.abc import Callable

from karplint.findings import Report
from karplint.report import concise, full, github, gitlab, json, junit, markdown, sarif

FORMATS: dict[str, Callable[[Report], str]] = {
    "full": full.render,
    "concise": concise.render,
    "json": json.render,
    "sarif": sarif.render,
    "github": github.render,
    "gitlab": gitlab.render,
    "junit": junit.render,
    "markdown": markdown.render,
}
