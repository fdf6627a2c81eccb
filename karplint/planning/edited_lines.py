"""Finds the line that the author of a change edited, for a field that the change affects."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from karplint.change.changed_files import ChangedFile
from karplint.change.difference import Difference
from karplint.kube import KeyPath, dig
from karplint.kube.objects import differing_paths
from karplint.model import Manifest, Position

_MOST_VALUES_TRACED = 8
# Comparing lines takes quadratic time at worst.
_MOST_LINES_COMPARED = 2000


class Place(NamedTuple):
    file: str
    line: int

    @staticmethod
    def of(position: Position) -> "Place":
        return Place(position.source.name, position.line)


class _Hunk(NamedTuple):
    """The numbers of some lines that differ, in each state."""

    before: range
    after: range
    place: Place
    text: str


class EditedLines:
    def __init__(self, difference: Difference | None) -> None:
        self._difference = difference
        self._hunks: dict[ChangedFile, list[_Hunk]] = {}

    def place_of(self, old: Manifest | None, new: Manifest, path: KeyPath) -> Place:
        """Where no edited line is seen to cause it, the place that gives the field."""
        if self._difference is None or old is None:
            return Place.of(new.locate(path))
        values = list(islice(_differing(dig(old.obj, *path), dig(new.obj, *path), path), _MOST_VALUES_TRACED))
        for is_new, at in sorted(values, reverse=True, key=lambda value: value[0]):
            position = (new if is_new else old).locate(at, at_key=type(at[-1]) is str)
            line = position.line
            for hunk in (one for file in self._difference.among([position.source.path]) for one in self._of(file)):
                if line in (hunk.after if is_new else hunk.before):
                    return Place.of(position) if is_new else hunk.place
        usual = new.locate(path)
        if not values or (not new.origin.is_templated and self._difference.among([usual.source.path])):
            return Place.of(usual)
        words = [str(dig((new if is_new else old).obj, *at))[:80] for is_new, at in values]
        return self._likeliest([*old.origin.inputs(), *new.origin.inputs()], words) or Place.of(usual)

    def _likeliest(self, inputs: list[str], words: list[str]) -> Place | None:
        """For a value that a template computes: the only edit of its inputs, or the only one with that value."""
        assert self._difference
        hunks = [hunk for file in sorted(self._difference.among(inputs)) for hunk in self._of(file)]
        hunks = [hunk for hunk in hunks if any(word in hunk.text for word in words)] or hunks
        return hunks[0].place if len(hunks) == 1 else None

    def _of(self, file: ChangedFile) -> list[_Hunk]:
        if file not in self._hunks:
            self._hunks[file] = list(self._compare(file))
        return self._hunks[file]

    def _compare(self, file: ChangedFile) -> Iterator[_Hunk]:
        assert self._difference
        earlier = self._difference.before.workspace.source(file.earlier_path)
        later = self._difference.after.workspace.source(file.path)
        old, new = ([one.line(n + 1) for n in range(len(one.line_starts))] for one in (earlier, later))
        for start, end, new_start, new_end in _differing_ranges(old, new):
            place = Place(later.name, min(new_start + 1, len(new))) if later.text else Place(earlier.name, start + 1)
            text = "\n".join(old[start:end] + new[new_start:new_end])
            yield _Hunk(range(start + 1, end + 1), range(new_start + 1, new_end + 1), place, text)


def _differing_ranges(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    if max(len(old), len(new)) <= _MOST_LINES_COMPARED:
        return [code[1:] for code in SequenceMatcher(None, old, new).get_opcodes() if code[0] != "equal"]
    head, tail = (
        next((at for at, (one, other) in enumerate(zip_longest(old[::step], new[::step])) if one != other), 0)
        for step in (1, -1)
    )
    return [(head, max(head, len(old) - tail), head, max(head, len(new) - tail))]


def _differing(old: Any, new: Any, path: KeyPath) -> Iterator[tuple[bool, KeyPath]]:
    """The paths of the values that one side lacks or has otherwise, each with whether that side is the new one."""
    for at in differing_paths(old, new):
        before, after = dig(old, *at), dig(new, *at)
        if type(before) is type(after) is list:
            for is_new, items, others in (
                (True, after, set(map(repr, before))),
                (False, before, set(map(repr, after))),
            ):
                yield from (
                    (is_new, (*path, *at, index)) for index, item in enumerate(items) if repr(item) not in others
                )
        else:
            yield after is not None, (*path, *at)
