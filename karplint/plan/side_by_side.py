"""An object as it was written, beside what the cluster reads back."""

from typing import Any

from karplint.clusters import Resource
from karplint.karpenter import releases, roundtrip
from karplint.kube import KeyPath, show, spell, walk
from karplint.system import ConversionError

_WIDEST = 40


def compare(resource: Resource) -> tuple[list[str], bool]:
    """The lines to show, and whether the object is accepted and stays as written."""
    heading = f"{resource} ({resource.manifest.locate()}), written as {resource.manifest.version}"
    if not resource.provider.converts or resource.manifest.version.startswith("v1alpha"):
        return [f"{heading}: its conversion is not modelled"], True
    heading += f", stored as {releases.stored_version(resource.release)} by {resource.karpenter}"
    try:
        result = roundtrip.reapply(resource.manifest.obj, resource.release, trust_placeholders=True)
    except ConversionError as error:
        return [heading, f"  refused: {error}"], False
    written, read_back = _leaves(resource.manifest.obj), _leaves(result.read_back)
    looping = [difference.path for difference in result.differences]
    rows = [(" ", "field", "you wrote", "read back")]
    for path in {**written, **read_back}:
        loops = any(path[: len(looped)] == looped for looped in looping)
        mark = "!" if loops else "+" if path not in written else "-" if path not in read_back else " "
        rows.append((mark, spell(path), written.get(path, ""), read_back.get(path, "(gone)")))
    field_width, value_width = (max(len(row[column]) for row in rows) for column in (1, 2))
    table = [f"{mark} {field:{field_width}}  {before:{value_width}}  {after}" for mark, field, before, after in rows]
    verdict = "stable: a second apply changes nothing" if result.idempotent else "changes on every apply (!)"
    return [heading, *table, f"  {verdict}"], result.idempotent


def _leaves(obj: Any) -> dict[KeyPath, str]:
    values = walk(obj.get("spec"), ("spec",))
    return {
        path: f"({len(value)} characters)" if path[-1] == "userData" else show(value, _WIDEST)
        for path, value in values
        if type(value) not in (dict, list) or not value
    }
