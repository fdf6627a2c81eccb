"""Looks into the archives of a chart's vendored dependencies."""

import io
import posixpath
import tarfile
from collections.abc import Iterator

from karplint.sources.programs import RenderError

MAX_NESTED_CHARTS = 5
# helm refuses a chart that is larger than this, too.
_MOST_BYTES = 100 * 2**20


def unpacked(chart: dict[str, bytes]) -> dict[str, bytes]:
    """A chart's files, with the files of each archive in its place. Raises RenderError."""
    files, size = {}, 0
    for path, content in chart.items():
        try:
            for name, inner in _files_of(path, content, 0):
                files[name], size = inner, size + len(inner) * (name != path)
                if size > _MOST_BYTES:
                    raise tarfile.TarError
        except (tarfile.TarError, EOFError, OSError):
            raise RenderError(f"{posixpath.basename(path)} is not a chart archive") from None
    return files


def _files_of(path: str, content: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
    if not path.endswith(".tgz") or posixpath.basename(posixpath.dirname(path)) not in ("charts", ""):
        yield path, content
        return
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        for member in archive:
            if member.size > _MOST_BYTES or depth > MAX_NESTED_CHARTS:
                raise tarfile.TarError
            if member.isfile() and (file := archive.extractfile(member)):
                # From the root, no name can climb out of the archive's folder.
                name = posixpath.dirname(path).rstrip("/") + posixpath.normpath("/" + member.name.lstrip("/"))
                yield from _files_of(name, file.read(), depth + 1)
