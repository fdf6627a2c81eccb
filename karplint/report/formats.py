"""The formats of `check`. Each is a module of this package, and is loaded when it is used."""

from importlib import import_module

from karplint.report.findings import Report

FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown")


def render(format_name: str, report: Report) -> str:
    return import_module(f"karplint.report.{format_name}").render(report)
