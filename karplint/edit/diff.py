"""Shows a change of a file as a unified diff, without any line that may hold credentials."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby, takewhile

from karplint.model import decode
from karplint.model.draft import FileChange
from karplint.report.escape import visible
from karplint.report.public_lines import Exposure, exposures
from karplint.report.words import counted

_MOST_CONTEXT = 3
_ONE_SETTING = re.compile(r"""\s*(\[[\w.-]+\]|["']?[\w.-]+["']? *[:=]( *["']?[\w.%-]+["']?)?)\s*""")
_Edit = tuple[int, int, int, int]
"""The start and the end of the old lines, and of the new lines in their place."""


def of_file(change: FileChange) -> str:
    name = visible(change.name.lstrip("/"))
    encoding = decode(change.before)[1]
    # A byte order mark stays in the text, as a program that applies the diff must find it there.
    lines = hunks(change.before.decode(encoding), change.after.decode(encoding))
    return f"--- a/{name}\n+++ b/{name}\n" + "".join(lines)


def hunks(old_text: str, new_text: str) -> Iterator[str]:
    """The lines of the diff. The context of a hunk ends at the first line that is not known to be public."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old_text, new_text))
    in_old, in_new, kept = exposures(old), exposures(new), set(map(str.strip, new))
    is_public = [exposure is Exposure.PUBLIC for exposure in in_old]
    edits = [opcode[1:] for opcode in SequenceMatcher(None, old, new).get_opcodes() if opcode[0] != "equal"]

    def may_show_removed(index: int) -> bool:
        """The only lines that a fix takes out of user data are settings of the kubelet."""
        is_moved_out = old[index].strip() not in kept and _ONE_SETTING.fullmatch(old[index]) is not None
        return in_old[index] is not Exposure.PRIVATE or is_moved_out

    for group in _groups(edits, is_public):
        (start, _, new_start, _), (_, end, _, new_end) = group[0], group[-1]
        above, below = _context(start, end, is_public)
        yield f"@@ -{_range(start - above, end + below)} +{_range(new_start - above, new_end + below)} @@\n"
        done = start - above
        for first, last, new_first, new_last in group:
            yield from _marked(" ", [(line, True) for line in old[done:first]])
            yield from _marked("-", [(old[index], may_show_removed(index)) for index in range(first, last)])
            added = range(new_first, new_last)
            yield from _marked("+", [(new[index], in_new[index] is not Exposure.PRIVATE) for index in added])
            done = last
        yield from _marked(" ", [(line, True) for line in old[end : end + below]])


def _groups(edits: list[_Edit], is_public: list[bool]) -> list[list[_Edit]]:
    groups: list[list[_Edit]] = []
    for edit in edits:
        between = is_public[groups[-1][-1][1] : edit[0]] if groups else [False]
        if all(between) and len(between) <= 2 * _MOST_CONTEXT:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _context(start: int, end: int, is_public: list[bool]) -> tuple[int, int]:
    """`patch` wants as many lines above as below, except at an end of the file."""
    sides = is_public[max(start - _MOST_CONTEXT, 0) : start][::-1], is_public[end : end + _MOST_CONTEXT]
    above, below = (len(list(takewhile(bool, side))) for side in sides)
    cut_short = [count for count, side in zip((above, below), sides, strict=True) if count < len(side)]
    most = max(min(cut_short, default=_MOST_CONTEXT), 1)
    return min(above, most), min(below, most)


def _range(start: int, end: int) -> str:
    return str(start + 1) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(sign: str, lines: list[tuple[str, bool]]) -> Iterator[str]:
    for is_shown, run in groupby(lines, key=lambda pair: pair[1]):
        texts = [text for text, _ in run]
        if is_shown:
            for text in texts:
                yield sign + (text if text.endswith("\n") else f"{text}\n\\ No newline at end of file\n")
        else:
            # With no sign in front, no program can apply this in place of the real lines.
            what = f"{counted(len(texts), 'line')} {'added' if sign == '+' else 'removed'}"
            yield f"({what}, and not shown: such text may hold credentials)\n"
