"""Follows Applications and Flux objects to what they deliver, in parallel, and without looping."""

from collections.abc import Callable, Container, Iterator
from concurrent.futures import ThreadPoolExecutor

from karplint import parallel
from karplint.kube.objects import text
from karplint.sources import appset, argocd, flux, programs
from karplint.sources.manifest import Bundle, Manifest, objects_in
from karplint.sources.walk import ancestors
from karplint.sources.workspace import Workspace

MAX_NESTING = 10
MAX_BUNDLES = 20_000


class Expansion:
    def __init__(self, workspace: Workspace, not_manifests: Container[str] = ()) -> None:
        self._workspace, self._not_manifests = workspace, not_manifests
        self._pool = ThreadPoolExecutor(parallel.cores() + 1)
        self._referenced: dict[tuple[str, str], list[Manifest]] = {}
        self._done = 0
        # Flux sources may be in an overlay that is built later, or never.
        for source in list(workspace.sources.values()):
            if any(obj["apiVersion"].startswith("source.toolkit.fluxcd.io") for obj, _ in objects_in(source)):
                unrendered = Bundle("file", source.name, source.path)
                unrendered.add_file(source)
                self._remember(unrendered)

    def __enter__(self) -> "Expansion":
        return self

    def __exit__(self, *_error: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        programs.stop_all()
        self._pool.shutdown()

    def each(self, render: Callable[[Bundle], None], bundles: list[Bundle]) -> None:
        total = self._done + len(bundles)
        for _ in self._pool.map(render, bundles):
            self._done += 1
            self._workspace.options.progress(f"rendering {self._done}/{total} sources")

    def grow(self, roots: list[Bundle]) -> list[list[Bundle]]:
        """For each root, itself and all the bundles that it leads to."""
        trees = {root: [root] for root in roots}
        seen: set[tuple[Bundle, str, str]] = set()
        releases: list[Bundle] = []
        fresh = roots
        while fresh:
            children: list[Bundle] = []
            for parent in fresh:
                self._remember(parent)
                lineage = parent.lineage()
                for child in self._children(parent):
                    declared = child.declared_by
                    assert declared
                    key = (lineage[0], child.destination, f"{declared.identity} {declared.obj.get('spec')}")
                    if len(lineage) > MAX_NESTING or len(seen) > MAX_BUNDLES:
                        parent.skip(
                            declared.locate(), str(declared), "Applications are nested too deeply, or are too many"
                        )
                    elif key not in seen:
                        seen.add(key)
                        trees[lineage[0]].append(child)
                        (releases if declared.kind == "HelmRelease" else children).append(child)
            if not children:
                # A HelmRelease may refer to objects that any Kustomization delivers, so it goes last.
                children, releases = releases, []
            self.each(self._render, children)
            fresh = children
        return list(trees.values())

    def _children(self, parent: Bundle) -> Iterator[Bundle]:
        for manifest in parent.manifests:
            if (manifest.group, manifest.kind) == ("argoproj.io", "Application"):
                yield self._application(manifest, parent, str(manifest))
            elif (manifest.group, manifest.kind) == ("argoproj.io", "ApplicationSet"):
                for application in appset.applications(manifest, parent, self._workspace):
                    yield self._application(application, parent, f"{application} of {manifest}")
            elif manifest.group.endswith(".toolkit.fluxcd.io") and manifest.kind in ("Kustomization", "HelmRelease"):
                namespace = text(manifest.obj, "spec", "targetNamespace")
                namespace = namespace or (manifest.namespace if manifest.kind == "HelmRelease" else "")
                destination = flux.destination_of(manifest) or parent.destination
                yield Bundle("flux", str(manifest), parent.home, parent, namespace, destination, manifest)

    def _application(self, application: Manifest, parent: Bundle, label: str) -> Bundle:
        namespace = text(application.obj, "spec", "destination", "namespace")
        destination = argocd.destination_of(application) or parent.destination
        return Bundle("argocd", label, parent.home, parent, namespace, destination, application)

    def _render(self, bundle: Bundle) -> None:
        declared = bundle.declared_by
        assert declared
        if declared.kind == "Application":
            argocd.render(declared, bundle, self._workspace, self._not_manifests)
        elif declared.kind == "HelmRelease":
            flux.render_release(declared, bundle, self._workspace, self._lookup)
        else:
            flux.render_kustomization(declared, bundle, self._workspace, self._lookup, self._not_manifests)

    def _remember(self, bundle: Bundle) -> None:
        for manifest in bundle.manifests:
            if manifest.kind in flux.REFERENCED_KINDS:
                self._referenced.setdefault((manifest.kind, manifest.name), []).append(manifest)

    def _lookup(self, asker: Manifest, kind: str, name: str) -> Manifest | None:
        """The nearest candidate: in the same bundle, under the same root, or in the closest folder."""
        root = asker.bundle.lineage()[0]

        def nearness(candidate: Manifest) -> tuple[bool, bool, int]:
            shared_path = {*ancestors(candidate.bundle.home)} & {*ancestors(asker.bundle.home)}
            return candidate.bundle is asker.bundle, candidate.bundle.lineage()[0] is root, len(shared_path)

        ranked = sorted(self._referenced.get((kind, name), ()), key=nearness, reverse=True)
        # Another cluster's ConfigMap would give wrong values, so with a tie there is no evidence.
        tied = [each for each in ranked if nearness(each) == nearness(ranked[0])]
        return ranked[0] if ranked and all(each.obj == ranked[0].obj for each in tied) else None
