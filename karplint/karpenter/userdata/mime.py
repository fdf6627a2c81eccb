"""Splits MIME user data as Go does. Python's own parser accepts much that makes a launch fail."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from karplint.system import deferred

NODE_CONFIG, SCRIPT = "application/node.eks.aws", "text/x-shellscript"
_TOKEN = r"[-!#$%&'*+.^_`{|}~0-9A-Za-z]+"
_PARAMETER = deferred(rf'\s*;\s*({_TOKEN})\s*=\s*(?:({_TOKEN})|"((?:[^"\\]|\\.)*)")')


class MimeError(Exception):
    def __init__(self, fault: str, line: str = "") -> None:
        super().__init__(fault)
        self.line = line
        """The text at fault. It may hold credentials, so it is not for showing."""


class Part(NamedTuple):
    content_type: str
    body: str


def is_mime(text: str) -> bool:
    return text.lstrip().startswith(("MIME-Version:", "Content-Type:"))


def parts_of(text: str) -> list[Part]:
    """Raises MimeError, in words that follow "userData"."""
    if text[0].isspace():
        raise MimeError("is MIME, but starts with an empty line or a space")
    lines = iter(text.replace("\r\n", "\n").removesuffix("\n").split("\n"))
    opening = "--" + _boundary(_content_type(lines, "its headers") or "")
    closing = opening + "--"
    last = next((line.rstrip() for line in lines if line.rstrip() in (opening, closing)), None)
    if last is None:
        raise MimeError("is MIME, but no part starts with its boundary", text)
    parts: list[Part] = []
    while last == opening:
        content_type = _content_type(lines, f"the headers of its part {len(parts) + 1}")
        if content_type is None:
            break  # Go takes an opening boundary with nothing after it for the end.
        body, last = _body(lines, opening, closing)
        parts.append(Part(content_type.partition(";")[0].strip().lower(), body))
    return parts


def _content_type(lines: Iterator[str], what: str) -> str | None:
    """Reads headers up to an empty line. None if the text ends first."""
    headers: list[list[str]] = []
    for line in lines:
        if not line:
            return next((" ".join(value) for name, *value in headers if name.lower() == "content-type"), "")
        if line[0] in " \t" and headers:
            headers[-1].append(line.strip())
        elif ":" in line and line[0] not in " \t":
            headers.append(line.split(":", 1))
        else:
            raise MimeError(f"is MIME, but has no empty line after {what}", line)
    return None


def _boundary(content_type: str) -> str:
    media_type, semicolon, rest = content_type.strip().partition(";")
    if not media_type.lower().startswith("multipart/"):
        raise MimeError("starts like MIME, but is not a multipart message", content_type)
    parameters, offset, rest = {}, 0, semicolon + rest
    while match := _PARAMETER.match(rest, offset):
        parameters[match[1].lower()], offset = match[2] or re.sub(r"\\(\W)", r"\1", match[3]), match.end()
    if rest[offset:].strip() not in ("", ";"):
        raise MimeError("is MIME, but its Content-Type cannot be read; put the boundary in double quotes", content_type)
    if not parameters.get("boundary"):
        raise MimeError("is MIME, but its Content-Type names no boundary", content_type)
    return parameters["boundary"]


def _body(lines: Iterator[str], opening: str, closing: str) -> tuple[str, str]:
    """A part's text, and the boundary that ends it."""
    body: list[str] = []
    for line in lines:
        if line.rstrip() in (opening, closing):
            return "\n".join(body), line.rstrip()
        body.append(line)
    last_line = next((line for line in reversed(body) if line.strip()), "")
    raise MimeError(f"is MIME, but lacks the closing line {closing[:80]}", last_line)
