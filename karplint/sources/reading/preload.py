"""Reads many files at once, on all cores."""

import marshal
import os
from collections.abc import Callable

from karplint.sources.source_text import Signs, SourceText
from karplint.yamlio.faults import ReadError
from karplint.yamlio.reader import Document, read_documents

# Below this many files, starting the workers takes longer than they save.
_FEWEST_FILES = 200
_BATCH = 50
# A worker's result is copied to this process, which for a large dump would double the memory.
_LARGEST = 4_000_000


def preload(sources: list[SourceText], progress: Callable[[str], None]) -> None:
    """Whatever is not loaded here, such as a file with a fault, is read in the usual way when it is needed."""
    pending = [source for source in sources if source.given is None and "documents" not in vars(source)]
    if len(pending) < _FEWEST_FILES:
        return
    from karplint import parallel
    from karplint.yamlio.bulk import read_plain

    def read(index: int) -> bytes | None:
        try:
            if os.path.getsize(pending[index].path) > _LARGEST:
                return None
            text = pending[index].read()
            documents = read_plain(text) or read_documents(text)
        except (ReadError, OSError):
            return None
        is_flawed = any(document.flaws for document in documents)
        return None if is_flawed else marshal.dumps(([document.data for document in documents], tuple(Signs.of(text))))

    for index, result in enumerate(parallel.map_range(read, len(pending), _BATCH)):
        progress(f"reading {index}/{len(pending)} files")
        if result:
            data, signs = marshal.loads(result)
            pending[index].signs = Signs(*signs)
            pending[index].documents = list(map(Document, data))
