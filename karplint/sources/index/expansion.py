"""Follows Applications and Flux objects to what they deliver, without looping."""

import json
from collections.abc import Collection, Container, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from karplint.model import Bundle, Hidden, Manifest, Reach
from karplint.sources.context import REFERENCED_KINDS, Context
from karplint.sources.deployers import ARGOCD, FLUX
from karplint.sources.deployers.deployer import Reader
from karplint.sources.index import recall
from karplint.sources.index.entry import DEPLOYER_KINDS, Entry, Summary
from karplint.sources.index.recall import SourceJob
from karplint.sources.index.registry import Registry
from karplint.sources.weighing import weigh_gaps
from karplint.sources.workspace import Workspace
from karplint.system import ancestors

MAX_NESTING = 10
MAX_BUNDLES = 20_000
_SET = "ApplicationSet"
_OTHER_DEPLOYERS = tuple(kind for kind in DEPLOYER_KINDS if kind != _SET)


class _Pending(NamedTuple):
    """A bundle that has been declared, and not yet filled."""

    source: SourceJob
    turn: partial[int]


class Expansion:
    def __init__(self, workspace: Workspace, not_manifests: Container[str] = (), known: Iterable[Entry] = ()) -> None:
        """A deployer can refer to the objects of the `known` entries, although they may never be delivered."""
        self._workspace, self._not_manifests = workspace, not_manifests
        self._seen: set[tuple[Entry, str, str]] = set()
        self._referenced: dict[tuple[str, str], list[Entry]] = {}
        self._unlisted = list(known)
        self.registry = Registry(workspace)
        self.registry.add(self._unlisted)

    def context(self, near: Entry | None = None) -> Context:
        context = Context(self._workspace.for_one_source(), self._not_manifests)
        if near:
            context.nearest, context.registered = partial(self._nearest, near), partial(self.registry.seen_from, near)
        return context

    def grow(self, filled: list[Entry]) -> list[list[Entry]]:
        """For each root among these entries, itself and all the entries that it leads to."""
        trees: dict[Entry, list[Entry]] = {}
        waiting: list[_Pending] = []
        with_sets: list[Entry] = []
        while filled:
            for entry in filled:
                trees.setdefault(entry.lineage()[0], []).append(entry)
            self._unlisted += filled
            self.registry.add(filled)
            with_sets += [entry for entry in filled if _SET in entry.summary.names]
            waiting += [pending for parent in filled for pending in self._declared_in(parent, _OTHER_DEPLOYERS)]
            if not waiting:
                # They come last, because any Application may deliver the Secret of a cluster.
                waiting = [pending for parent in with_sets for pending in self._declared_in(parent, (_SET,))]
                with_sets.clear()
            if waiting:
                self._list_referenced()
            turns = [pending.turn(self.context(pending.source.parent)) for pending in waiting]
            first = min(turns, default=0)
            ready = [pending.source for pending, turn in zip(waiting, turns, strict=True) if turn == first]
            waiting = [pending for pending, turn in zip(waiting, turns, strict=True) if turn != first]
            filled = recall.entries_of(ready, self._workspace)
        return list(trees.values())

    def _declared_in(self, parent: Entry, kinds: Collection[str]) -> Iterator[_Pending]:
        if parent.summary.names.keys().isdisjoint(kinds):
            return
        readers = _readers_of(parent.summary.names.keys() & kinds)
        bundle, context = parent.bundle, self.context(parent)
        weighed = len(bundle.doubts)
        for manifest in list(bundle.manifests):
            if manifest.kind in kinds and (reader := readers.get((manifest.group, manifest.kind))):
                for child in reader.declare(manifest, context):
                    if (declared_by := child.declared_by) and self._is_new(child, declared_by, parent):
                        bundle.manifests += [declared_by] if declared_by.origin.is_generated else []
                        run = partial(_filled, partial(reader.fill, declared_by), child)
                        source = SourceJob(_recipe_of(child, declared_by), run, self.context(parent), parent)
                        yield _Pending(source, partial(reader.turn, declared_by))
        # An ApplicationSet reads files too, and its gaps are those of the bundle that holds it.
        weigh_gaps(bundle, context.workspace, start=weighed)
        record = recall.record_of(parent.version, context)
        parent.version, parent.read = parent.version and record.version, {*parent.read, *record.read}
        parent.summary = Summary.of(bundle, parent.read)

    def _is_new(self, child: Bundle, declared_by: Manifest, parent: Entry) -> bool:
        lineage = parent.lineage()
        if len(lineage) > MAX_NESTING or len(self._seen) > MAX_BUNDLES:
            why = "Applications are nested too deeply, or are too many"
            parent.bundle.skip(declared_by.locate(), str(declared_by), why, hidden=Hidden.MAYBE_POOLS)
            return False
        content = declared_by.obj if declared_by.origin.is_generated else declared_by.obj.get("spec")
        key = (lineage[0], child.destination, json.dumps([declared_by.identity, content]))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _list_referenced(self) -> None:
        for entry in self._unlisted:
            for _, kind, _, name in entry.identities(*REFERENCED_KINDS):
                self._referenced.setdefault((kind, name), []).append(entry)
        self._unlisted.clear()

    def _nearest(self, near: Entry, kind: str, name: str) -> Manifest | None:
        """In the same bundle, under the same root, or in the closest folder."""
        root, above, holders = near.lineage()[0], set(ancestors(near.home)), self._referenced.get((kind, name), [])
        holders = [entry for entry in holders if entry.lineage()[0] is root] or holders
        nearness = {entry: (entry is near, len(above.intersection(ancestors(entry.home)))) for entry in holders}
        greatest = max(nearness.values(), default=None)
        nearest = (manifest for entry in nearness if nearness[entry] == greatest for manifest in entry.bundle.manifests)
        tied = [manifest for manifest in nearest if (manifest.kind, manifest.name) == (kind, name)]
        # Another cluster's ConfigMap would give wrong values, so with a tie there is no evidence.
        return tied[0] if tied and all(other.obj == tied[0].obj for other in tied) else None


def _readers_of(kinds: Collection[str]) -> dict[tuple[str, str], Reader]:
    is_argo_cds = [kind.startswith("Application") for kind in kinds]
    return {**(ARGOCD.readers() if any(is_argo_cds) else {}), **({} if all(is_argo_cds) else FLUX.readers())}


def _filled(fill: partial[None], bundle: Bundle, context: Context) -> list[Bundle]:
    fill(bundle, context)
    return [bundle]


def _recipe_of(child: Bundle, declared_by: Manifest) -> list[object]:
    origin, guess = declared_by.origin, child.doubt_on(Reach.CHOICE)
    doubts = [(doubt.cause.name, doubt.message) for doubt in filter(None, (*origin.doubts, *child.gaps, guess))]
    place = [child.top_home, child.home, child.namespace, child.destination, child.selected_as]
    return [declared_by.obj, declared_by.namespace, sorted(origin.inputs()), place, doubts]
