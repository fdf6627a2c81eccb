"""Keeps users' text from being taken for anything else."""

import json
import re

from karplint.system import deferred

# Controls, line separators, bidirectional overrides, lone surrogates, and what XML cannot hold.
_UNSAFE = deferred("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_USER_IN_A_URL = deferred(r"(?<=://)[^\s/\"']{1,1000}@(?<!://git@)")
_MARKDOWN = deferred(r"[\\`*_\[\]|~$!]|(?<=[a-z]):(?=//)|(?<=www)\.")
# GitHub refuses a comment above 65,536 characters.
LONGEST_COMMENT = 60_000
_HTML = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord("@"): "@\u200b", ord("#"): "#\u200b"}


def without_url_credentials(text: str) -> str:
    """The user of a URL may be a token, so it goes with the password. The length stays, and with it each column."""
    return _USER_IN_A_URL.sub(lambda match: "*" * (len(match[0]) - 1) + "@", text) if "@" in text else text


def visible(text: str) -> str:
    """One line, with each invisible character spelt out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), without_url_credentials(text))


def json_document(data: object) -> str:
    return without_url_credentials(json.dumps(data, indent=2, default=vars)) + "\n"


def terminal(line: str) -> str:
    """CI runners obey lines of a log that start with `::`, or that hold `##[` or `##vso[`."""
    line = re.sub(r"##(?=(vso)?\[)", r"#\\#", visible(line))
    return re.sub(r"^(\s*)::", r"\1\\::", line)


def markdown(text: str) -> str:
    """Escapes Markdown, and breaks mentions, issue numbers and bare links, which a pull request would act on."""
    return _MARKDOWN.sub(r"\\\g<0>", visible(text)).translate(_HTML)


def markdown_document(lines: list[str], longest: int = LONGEST_COMMENT) -> str:
    total, is_folded = 0, False
    for count, line in enumerate(lines):
        if (total := total + len(line) + 1) > longest:
            rest = f"{len(lines) - count} more lines are left out; the other formats have them."
            lines = [*lines[:count], "", *(["</details>", ""] if is_folded else []), rest]
            break
        is_folded = line.startswith("<details>") or (is_folded and line != "</details>")
    return "\n".join(lines).rstrip("\n") + "\n"
