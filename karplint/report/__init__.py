"""Writes a report, one module a format. Each has `render(report) -> str`."""

from importlib import import_module

from karplint.findings import Report

FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown")


def render(report: Report, format_name: str) -> str:
    return import_module(f"karplint.report.{format_name}").render(report)
