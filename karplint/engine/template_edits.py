"""Turns a fix into an edit of the literal text of a template."""

from itertools import takewhile

from karplint.checks.problem import Fix
from karplint.kube import dig
from karplint.kube.yaml.surgery import CannotEdit
from karplint.model import Manifest, Splice
from karplint.model.draft import Draft, bounds_of, piece_of


def splice_for(fix: Fix, manifest: Manifest) -> Splice | None:
    """None if the fix would touch an expression."""
    result = manifest.origin.template_result()
    if not result:
        return None
    address = result.address
    if any(dig(address.value, *patch.path) != dig(manifest.obj, *patch.path) for patch in fix.patches):
        return None
    start, end, padding = bounds_of(piece_of(address))
    try:
        old, new = address.source.text[start:end], Draft().patched(address, list(fix.patches))[padding:]
    except CannotEdit:
        return None
    # Whole lines are the safer unit. Only a line that also holds an expression needs a finer one.
    for split in (lambda text: text.splitlines(keepends=True), list):
        head, tail = shared_ends(split(old), split(new))
        if splice := result.splice(start + head, end - tail, new[head : len(new) - tail]):
            return splice
    return None


def shared_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many characters the parts that two texts share have, at their start and at their end."""
    head = _shared_start(old, new)
    tail = _shared_start(old[len(head) :][::-1], new[len(head) :][::-1])
    return sum(map(len, head)), sum(map(len, tail))


def _shared_start(one: list[str], other: list[str]) -> list[str]:
    return [part for part, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]
