"""Looks into a chart's values schemas before helm does: it would fetch, or read from anywhere, what they refer to."""

import io
import os
import re
import tarfile
from collections.abc import Iterator

from karplint.sources.programs import RenderError

MAX_NESTED_CHARTS = 5
_OUTSIDE_REFERENCE = re.compile(
    rb'"\$(ref|id|dynamicRef)"\s*:\s*"[^#"]|"\$schema"\s*:\s*"(?!https?://json-schema\.org/)'
)


def refer_to_other_files(chart: dict[str, bytes]) -> bool:
    return any(map(_OUTSIDE_REFERENCE.search, _schemas(chart)))


def _schemas(chart: dict[str, bytes]) -> Iterator[bytes]:
    for path, content in chart.items():
        if path.endswith("values.schema.json"):
            yield _unescaped(content)
        elif path.endswith(".tgz"):
            try:
                with tarfile.open(fileobj=io.BytesIO(content)) as archive:
                    yield from _archived_schemas(archive, 0)
            except (tarfile.TarError, EOFError, OSError):
                raise RenderError(f"{os.path.basename(path)} is not a chart archive") from None


def _archived_schemas(archive: tarfile.TarFile, depth: int) -> Iterator[bytes]:
    for member in archive:
        if not member.isfile() or not (file := archive.extractfile(member)):
            continue
        if member.size > 20_000_000 or depth > MAX_NESTED_CHARTS:
            raise tarfile.TarError
        if member.name.endswith("values.schema.json"):
            yield _unescaped(file.read())
        elif member.name.endswith(".tgz"):
            with tarfile.open(fileobj=file) as inner:
                yield from _archived_schemas(inner, depth + 1)


def _unescaped(schema: bytes) -> bytes:
    return re.sub(rb"\\u00([0-7][0-9a-fA-F])", lambda match: bytes([int(match[1], 16)]), schema)
