"""Looks into a chart's values schemas before helm does: it would fetch, or read from anywhere, what they refer to."""

import re

from karplint.sources.render.helm_archives import unpacked

_OUTSIDE_REFERENCE = re.compile(
    rb'"\$(ref|id|dynamicRef)"\s*:\s*"[^#"]|"\$schema"\s*:\s*"(?!https?://json-schema\.org/)'
)


def refer_to_other_files(chart: dict[str, bytes]) -> bool:
    schemas = (content for path, content in unpacked(chart).items() if path.endswith("values.schema.json"))
    return any(_OUTSIDE_REFERENCE.search(_unescaped(schema)) for schema in schemas)


def _unescaped(schema: bytes) -> bytes:
    return re.sub(rb"\\u00([0-7][0-9a-fA-F])", lambda match: bytes([int(match[1], 16)]), schema)
