"""Puts off the sources that cannot matter to some files. engine/focusing.py decides when enough has been read."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from karplint.snapshot.listing import is_within
from karplint.sources.manifest import Bundle, SourceKind
from karplint.sources.reading import clues
from karplint.sources.reading.clues import Scanner


@dataclass(eq=False)
class Focus:
    files: frozenset[str]
    """Those that were asked about."""
    is_nearby: Callable[[Bundle], bool]
    """Whether a bundle may go to the same cluster as one of them."""
    is_a_nearby_file: Callable[[str], bool]
    is_wide: bool
    """Everything that concerns Karpenter is read, in any cluster."""
    scanner: Scanner

    def touches(self, bundle: Bundle) -> bool:
        """Whether one of the files goes into the bundle, or into what delivers it."""
        return any(
            step.home in self.files
            or not self.files.isdisjoint(step.consumed)
            or any(not self.files.isdisjoint(origin.inputs()) for origin in step.origins())
            or any(gap.position.source.path in self.files or not self.files.isdisjoint(gap.inputs) for gap in step.gaps)
            or any(is_within(path, step.home) for path in self.deleted_files)
            for step in bundle.lineage()
        )

    @cached_property
    def deleted_files(self) -> list[str]:
        return [path for path in self.files if not os.path.lexists(path)]

    def may_put_off(self, bundle: Bundle, inputs: Collection[str], settings: str = "") -> bool:
        """`settings` is whatever a deployer adds to the `inputs`."""
        if not self.files.isdisjoint(inputs) or self.touches(bundle) or self.is_nearby(bundle):
            return False
        wanted = [clues.delivers, clues.names_karpenter] if self.is_wide else [clues.delivers]
        return not any(clue(settings.encode(errors="replace")) or self.scanner.finds(clue, inputs) for clue in wanted)

    def must_read(self, path: str, is_plain: bool) -> bool:
        """A file that is not `plain` is the input of a renderer, which reads it if need be."""
        if path in self.files:
            return True
        if self.is_wide:
            return self.scanner.finds(clues.may_name_an_object, [path])
        if is_plain and self.is_a_nearby_file(path):
            return self.scanner.finds(clues.may_hold_objects, [path])
        return self.scanner.finds(clues.delivers, [path])

    def stand_ins(self, unread: Iterable[str]) -> Iterator[Bundle]:
        """One empty bundle for each folder of plain files that were put off, to show where more could be read."""
        by_folder: dict[str, list[str]] = {}
        for path in () if self.is_wide else unread:
            by_folder.setdefault(path.rpartition(os.sep)[0], []).append(path)
        for folder, paths in by_folder.items():
            if far := [path for path in paths if not self.is_a_nearby_file(path)]:
                yield Bundle(SourceKind.FILE, folder, far[0], put_off=far)
