"""Follows Applications and Flux objects to what they deliver, in parallel, and without looping."""

import json
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from karplint import parallel
from karplint.sources.context import Context
from karplint.sources.deployers import DEPLOYERS, Deployer
from karplint.sources.manifest import Bundle, Manifest, objects_in
from karplint.sources.workspace import Workspace

MAX_NESTING = 10
MAX_BUNDLES = 20_000

_Item = TypeVar("_Item")


class _Pending(NamedTuple):
    """A bundle that has been declared, and not yet filled."""

    deployer: Deployer
    declared_by: Manifest
    bundle: Bundle


class Expansion:
    def __init__(self, workspace: Workspace, not_manifests: Container[str] = ()) -> None:
        self._session, self._context = workspace.session, Context(workspace, not_manifests)
        self._threads = ThreadPoolExecutor(parallel.cores() + 1)
        self._seen: set[tuple[Bundle, str, str]] = set()
        self._done = 0
        # Flux sources may be in an overlay that is built later, or never.
        for source in map(workspace.source, filter(workspace.sources.__contains__, workspace.files)):
            if any(obj["apiVersion"].startswith("source.toolkit.fluxcd.io") for obj, _ in objects_in(source)):
                self._context.remember(Bundle.of_file(source))

    def __enter__(self) -> "Expansion":
        return self

    def __exit__(self, *_error: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._session.programs.stop_all()
        self._threads.shutdown()

    def in_parallel(self, render: Callable[[_Item], None], items: Sequence[_Item]) -> None:
        total = self._done + len(items)
        for _ in self._threads.map(render, items):
            self._done += 1
            self._session.progress(f"rendering {self._done}/{total} sources")

    def grow(self, filled: list[Bundle]) -> list[list[Bundle]]:
        """For each root among these bundles, itself and all the bundles that it leads to."""
        trees: dict[Bundle, list[Bundle]] = {}
        for bundle in filled:
            trees.setdefault(bundle.lineage()[0], []).append(bundle)
        waiting: list[_Pending] = []
        while filled:
            declared = [pending for parent in filled for pending in self._declared_in(parent)]
            for pending in declared:
                trees[pending.bundle.lineage()[0]].append(pending.bundle)
            waiting += declared
            turns = [pending.deployer.turn(pending.declared_by, self._context) for pending in waiting]
            first = min(turns, default=0)
            ready = [pending for pending, turn in zip(waiting, turns, strict=True) if turn == first]
            waiting = [pending for pending, turn in zip(waiting, turns, strict=True) if turn != first]
            self.in_parallel(self._fill, ready)
            filled = [pending.bundle for pending in ready]
        return list(trees.values())

    def _declared_in(self, parent: Bundle) -> Iterator[_Pending]:
        self._context.remember(parent)
        for manifest in list(parent.manifests):
            if deployer := DEPLOYERS.get((manifest.group, manifest.kind)):
                for child in deployer.declare(manifest, self._context):
                    if child.declared_by and self._is_new(child, child.declared_by, parent):
                        if child.declared_by.origin.is_generated:
                            parent.manifests.append(child.declared_by)
                        yield _Pending(deployer, child.declared_by, child)

    def _is_new(self, child: Bundle, declared_by: Manifest, parent: Bundle) -> bool:
        lineage = parent.lineage()
        if len(lineage) > MAX_NESTING or len(self._seen) > MAX_BUNDLES:
            why = "Applications are nested too deeply, or are too many"
            parent.skip(declared_by.locate(), str(declared_by), why, may_hide_pools=True)
            return False
        content = declared_by.obj if declared_by.origin.is_generated else declared_by.obj.get("spec")
        key = (lineage[0], child.destination, json.dumps([declared_by.identity, content]))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _fill(self, pending: _Pending) -> None:
        pending.deployer.fill(pending.declared_by, pending.bundle, self._context)
