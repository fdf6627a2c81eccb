"""Parses YAML with libyaml, in the dialect of kubectl and Argo CD.

Their parser is a Go port of an older libyaml, and they cut a stream at each `---` before they parse it. Where they
accept more than libyaml, it is given a stand-in of the same length, so that offsets hold. Where they accept less,
the text is still read, and gets a flaw.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from yaml import YAMLError, events
from yaml.cyaml import CParser

from karplint.kube.yaml.faults import TOO_DEEP, Flaw, FlawKind
from karplint.system import ReadError, deferred

# Each pattern starts with a literal, which makes a search many times faster.
_ODD_SEPARATOR = deferred(r"---(?<![^\n]---)(?![ \t]*(#|\r?\n|\Z))")
_COMMENT_TOUCHING_SEPARATOR = deferred(r"---(?<![^\n]---)#.*")
_BOM_AFTER_SEPARATOR = deferred("(?m)^(---.*\n)\ufeff")
_COLON_BEFORE_CLOSER = deferred(r":(?=[,\]}])")
_ESCAPE = deferred(r"\\.")
_PLACEHOLDER_VALUE = deferred(r"(?<=[ \[,])([@%])(?=[A-Z][A-Z0-9_-]{1,80}\1)")
_STAND_INS = {":": "\U0010fff0", "\\": "\U0010fff1", "@": "\U0010fff2", "%": "\U0010fff3"}
_RESTORE = str.maketrans({stand_in: character for character, stand_in in _STAND_INS.items()})
_ANY_STAND_IN = deferred("[\U0010fff0-\U0010fff3]")
_ESCAPED_STAND_IN = deferred("0010fff[0-3]", re.I)

_USUAL_CAUSES = {
    r" *\t": "a line is indented with a tab, which YAML forbids",
    r"[^#]*:\xa0|[ -]*\xa0": "there is a no-break space where YAML needs a plain one",
    "```": "it has a Markdown code fence",
}


@contextmanager
def parse(text: str, flaws: list[Flaw]) -> Iterator[Iterator[Any]]:
    """Gives the parser's events. Going through them adds to `flaws`, and may raise ReadError."""
    if "---" in text and (separator := _ODD_SEPARATOR.search(text)):
        flaws.append(_refused(separator.start(), "anything but a comment after --- on its line"))
    plain = _with_plain_separators(text)
    masked = _with_stand_ins(plain)
    # kubectl ends the last line too, which matters to a block scalar.
    parser = CParser((masked if masked.endswith("\n") else masked + "\n").encode(errors="surrogatepass"))
    parsed: Iterator[Any] = iter(parser.get_event, None)
    if masked != plain:
        parsed = _restored(parsed, flaws)
    if "?" in text or "\\/" in text or "%YAML" in text or "%TAG" in text:
        parsed = _noting_refusals(parsed, text, flaws)
    try:
        yield parsed
    except YAMLError as error:
        raise _syntax_error(error, text) from None
    except UnicodeDecodeError:
        raise ReadError("a tag holds an invalid escape") from None


def _with_plain_separators(text: str) -> str:
    if "---#" in text:
        text = _COMMENT_TOUCHING_SEPARATOR.sub(lambda match: "---".ljust(len(match[0])), text)
    # Files that were joined with `cat` have a byte order mark at the start of each.
    return _BOM_AFTER_SEPARATOR.sub("\\1\n", text) if "\ufeff" in text else text


def _with_stand_ins(text: str) -> str:
    masked = _COLON_BEFORE_CLOSER.sub(lambda colon: _STAND_INS[":"] if _ends_a_word(text, colon.start()) else ":", text)
    if "\\'" in text:
        masked = _ESCAPE.sub(lambda match: _STAND_INS["\\"] + "'" if match[0] == "\\'" else match[0], masked)
    if text.count("@") > 1 or text.count("%") > 1:
        masked = _PLACEHOLDER_VALUE.sub(lambda match: _STAND_INS[match[1]], masked)
    if masked != text and (_ANY_STAND_IN.search(text) or _ESCAPED_STAND_IN.search(text)):
        return text  # The stand-ins could not be told from the text's own characters.
    return masked


def _ends_a_word(text: str, colon: int) -> bool:
    last = colon - 1
    while last >= 0 and text[last] in " \t":
        last -= 1
    if last < 0 or text[last] in ":?":
        return last >= 0 and last == colon - 1
    return not text[last].isspace() and text[last] not in "\"'[]{},"


def _restored(parsed: Iterator[Any], flaws: list[Flaw]) -> Iterator[Any]:
    for event in parsed:
        if type(event) is events.ScalarEvent and not event.value.isascii():
            if not event.style and event.value[0] in (_STAND_INS["@"], _STAND_INS["%"]):
                message = "a placeholder stands where YAML needs a value"
                flaws.append(Flaw(FlawKind.PLACEHOLDER, event.start_mark.index, message))
            value = event.value.replace(_STAND_INS["\\"], "") if event.style == '"' else event.value
            event.value = value.translate(_RESTORE)
        yield event


def _noting_refusals(parsed: Iterator[Any], text: str, flaws: list[Flaw]) -> Iterator[Any]:
    flow_depth = 0
    looks_like_json = text.lstrip().startswith("{")
    for event in parsed:
        if type(event) is events.ScalarEvent:
            start, end = event.start_mark.index, event.end_mark.index
            if flow_depth and not event.style and "?" in event.value:
                flaws.append(_refused(start, "a ? inside [ ] or { }; quote the value"))
            elif event.style == '"' and not looks_like_json and "\\/" in _ESCAPE.findall(text, start, end):
                flaws.append(_refused(start, "the escape \\/; write a plain /"))
        elif isinstance(event, events.CollectionStartEvent):
            flow_depth += bool(event.flow_style)
        elif isinstance(event, events.CollectionEndEvent):
            flow_depth = max(flow_depth - 1, 0)
        elif type(event) is events.DocumentStartEvent and (event.version or event.tags):
            flaws.append(_refused(event.start_mark.index, "a % directive; remove the line"))
        yield event


def _refused(offset: int, what: str) -> Flaw:
    return Flaw(FlawKind.KUBECTL_REFUSES, offset, f"kubectl and Argo CD refuse {what}")


def _syntax_error(error: Any, text: str) -> ReadError:
    if mark := getattr(error, "problem_mark", None):
        if "nesting depth" in error.problem:
            return ReadError(TOO_DEEP, mark.index, over_limit=True)
        nearby = text[max(0, mark.index - 300) : mark.index + 3].split("\n")[-3:]
        causes = (words for sign, words in _USUAL_CAUSES.items() if any(re.match(sign, line) for line in nearby))
        message = next(causes, " ".join(filter(None, (error.problem, error.context))))
        return ReadError(message, min(mark.index, len(text)))
    offset = len(text.encode(errors="surrogatepass")[: error.position].decode(errors="ignore"))
    return ReadError(str(error.reason), offset)
