"""Each Application that delivers to a cluster, with its Argo CD, and what that says of each of its objects."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from karplint.clusters.argocd.instances import Instance
from karplint.clusters.argocd.kinds import Kinds
from karplint.clusters.cluster import Cluster
from karplint.kube import KeyPath, has_placeholder, mapping
from karplint.kube.deviations import Way
from karplint.kube.updates import Method
from karplint.model import Bundle, Cause, Manifest, Reach, SourceKind
from karplint.sources.argocd import diff, ignoring, release
from karplint.sources.argocd.diff import Diff, Fault, Mode, Verdict
from karplint.sources.argocd.validity import faults_of_spec
from karplint.sources.deployers import argocd_marks as marks
from karplint.sources.deployers.argocd import Application


@dataclass(eq=False)
class Delivery:
    bundle: Bundle
    application: Application | None
    """None in the plugin, which Argo CD does not give its Application."""
    argo_cd: Instance
    cluster: Cluster

    @cached_property
    def objects(self) -> list[Manifest]:
        """Those that a sync applies. None do if the Application is invalid, or was not read as it is written."""
        bundle, settings = self.bundle, self.argo_cd.settings
        if not self.is_shown:
            return []
        written = (one for one in bundle.manifests if not one.origin.is_generated and _is_as_applied(one))
        applied = (one for one in written if marks.phase_of(one) and not marks.is_skipped(one))
        # Of two copies in one Application, the last wins.
        latest = {one.identity if one.name else one: one for one in applied if not settings.excludes(one)}
        return list(latest.values())

    @cached_property
    def is_shown(self) -> bool:
        """Whether the Application syncs what karplint has read, with the options that karplint has read."""
        if self.application is None:
            return True
        manifest = self.application.manifest
        options = [
            mapping(manifest.obj, "spec", "syncPolicy"),
            mapping(manifest.obj, "metadata", "annotations").get(marks.COMPARE_OPTIONS),
        ]
        is_open = has_placeholder(options) or self.bundle.is_in_doubt(Reach.SETTINGS) or not _is_as_applied(manifest)
        return not is_open and not any(faults_of_spec(manifest))

    @cached_property
    def ignored(self) -> list[ignoring.Entry]:
        return [*(self.application.ignored if self.application else ()), *self.argo_cd.settings.ignored]

    def ignores(self, manifest: Manifest, path: KeyPath) -> bool:
        return ignoring.covered(self.ignored, manifest, path)

    def has_option(self, option: str, manifest: Manifest | None = None) -> bool:
        """On the Application, or on the object."""
        is_own = manifest is not None and option in marks.sync_options(manifest)
        return is_own or (self.application is not None and option in self.application.sync_options)

    def mode_of(self, manifest: Manifest) -> Mode:
        """In the plugin, that is only what the object's own marks say."""
        is_server_side = self.has_option("ServerSideApply=true", manifest)
        if self.application is None:
            return diff.MODES["server-side" if is_server_side else "client-side"]
        local = Diff.STRUCTURED if is_server_side else Diff.THREE_WAY
        # A hook is never compared.
        compared = Diff.SERVER_SIDE if self.has_server_side_diff else local
        method = self.application.method_for(manifest, manifest)
        if marks.is_a_hook(manifest):
            compared = Diff.STRUCTURED if method is Method.SERVER_SIDE else Diff.THREE_WAY
        return Mode(method, compared)

    @cached_property
    def has_server_side_diff(self) -> bool:
        options = marks.compare_options(self.application.manifest) if self.application else set()
        is_on = self.argo_cd.settings.has_server_side_diff or "ServerSideDiff=true" in options
        return is_on and "ServerSideDiff=false" not in options

    @cached_property
    def verdicts(self) -> dict[Manifest, Verdict]:
        """For each object that has a schema or is too large, less the differences that are ignored."""
        found = ((one, self._verdict(one)) for one in self.objects if not one.origin.is_sketch)
        return {manifest: verdict for manifest, verdict in found if verdict}

    def _verdict(self, manifest: Manifest) -> Verdict | None:
        mode, releases = self.mode_of(manifest), self.argo_cd.releases or [release.ASSUMED]
        if not (shape := self.cluster.derived(Kinds).shape_of(manifest)):
            return Verdict([], is_too_large=True) if diff.is_too_large(manifest.obj, mode) else None
        # Of several releases, the one that gives the fewest differences.
        argo_cd = max(releases) if manifest.kind == "Application" else min(releases)
        verdict = diff.verdict_on(manifest.obj, shape, mode, argo_cd)
        verdict.faults = list(self._not_ignored(manifest, verdict.faults))
        return verdict

    def _may_fill_a_blank(self, manifest: Manifest) -> bool:
        """A template can use the defaults of a dependency that was left out, or a value that the installer gives."""
        lacks_a_chart = self.bundle.unfetched_charts or any(one.origin.is_sketch for one in self.bundle.manifests)
        return manifest.origin.is_templated and bool(lacks_a_chart or manifest.origin.doubt_on(Reach.BLANKS))

    def _not_ignored(self, manifest: Manifest, faults: list[Fault]) -> Iterator[Fault]:
        resource = self.cluster.derived(Kinds).resource_of(manifest)
        for fault in faults:
            if fault.cause.way is Way.UNKNOWN and resource and resource.may_really_have(fault.cause.path):
                continue
            if fault.cause.way in (Way.NULL, Way.KEYLESS) and self._may_fill_a_blank(manifest):
                continue
            if not fault.paths:
                yield fault
            elif not marks.is_a_hook(manifest) and not self.ignores(manifest, fault.cause.path):
                paths = tuple(path for path in fault.paths if not self.ignores(manifest, path))
                yield from [fault._replace(paths=paths)] if paths else []


def deliveries_to(cluster: Cluster) -> list[Delivery]:
    return cluster.derived(_deliveries)


def _deliveries(cluster: Cluster) -> list[Delivery]:
    instances, found = cluster.view.surroundings.argo_cd, []
    for entry in (entry for entry in cluster.entries if entry.summary.kind == SourceKind.ARGOCD):
        root, bundle = entry.lineage()[0], entry.bundle
        if instances and instances.is_applied(root) and not any(map(_may_not_exist, bundle.lineage())):
            found.append(Delivery(bundle, Application.of(bundle), instances.of(root), cluster))
    return found


def _may_not_exist(bundle: Bundle) -> bool:
    """An Application with a status, in a file that nothing delivers, is a saved copy of one that once ran."""
    declarer = bundle.declared_by
    is_a_dump = declarer and not declarer.bundle.is_delivered and mapping(declarer.obj, "status", "sync")
    return bool(is_a_dump or (declarer and declarer.origin.is_optional(declarer)))


def _is_as_applied(manifest: Manifest) -> bool:
    """False if a value, a patch or a decryption that karplint lacks may change the object."""
    origin, is_encrypted = manifest.origin, "sops" in manifest.obj
    is_unpatched = (origin.is_templated or origin.is_sketch) and manifest.bundle.has_a_doubt(Cause.UNPATCHED)
    return not (origin.doubt_on(Reach.VALUES) or is_unpatched or is_encrypted or manifest.may_be_absent)
