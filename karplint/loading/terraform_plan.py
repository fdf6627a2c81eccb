"""Reads both states of a change from one Terraform plan."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace

from karplint.clusters import Cluster, Extent, Group, View, settings_for
from karplint.kube import walk
from karplint.loading.config.config import Config
from karplint.loading.config.request import Request
from karplint.loading.coverage import Coverage
from karplint.loading.state import State, flag_settings
from karplint.model import Bundle, Hidden, Position, SourceText
from karplint.sources.index.discovery import Index
from karplint.sources.index.entry import CLASS_KINDS, Entry
from karplint.sources.weighing import weigh_gaps
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError

_SIGNS = ('"format_version"', '"terraform_version"')


def among(request: Request, pipes: Mapping[str, SourceText], workspace: Workspace) -> SourceText | None:
    """The plan that the paths name, if they name one."""
    for path in request.paths:
        if path in pipes or (not path.endswith((".yaml", ".yml")) and workspace.is_file(os.path.abspath(path))):
            source = pipes.get(path) or workspace.source(os.path.abspath(path))
            if source.text.lstrip().startswith("{") and all(sign in source.text[:500] for sign in _SIGNS):
                if len(request.paths) > 1 or request.base:
                    raise KarplintError(f"{source.name} is a Terraform plan, which holds both states; give it alone")
                if '"resource_changes"' not in source.text and '"planned_values"' not in source.text:
                    raise KarplintError(f"{source.name} is a state, not a plan; use `terraform show -json PLANFILE`")
                return source
    return None


def read_states(source: SourceText, request: Request, config: Config, workspace: Workspace) -> tuple[State, State]:
    """As it is, and as it will be."""
    from karplint.sources.terraform import plan_file

    plan = plan_file.read(source)
    versions = {side: plan_file.kubernetes_versions(plan, side) for side in ("before", "after")}
    is_upgraded = any(versions["before"].get(name, new) != new for name, new in versions["after"].items())

    def state(side: str) -> State:
        bundles = plan_file.bundles_of(plan, source, side, workspace)
        minor = _kubernetes_of(bundles, versions[side])
        has_pools = any(found.kind == "NodePool" for bundle in bundles for found in bundle.manifests)
        if side == "after" and is_upgraded and not (minor and has_pools):
            position, why = Position(SourceText(source.path, source.name, given="")), "its pools are not known"
            bundles[0].skip(
                position, "the EKS cluster that gets a new Kubernetes version", why, hidden=Hidden.MAYBE_POOLS
            )
        for bundle in bundles:
            weigh_gaps(bundle, workspace)
        root, *resources = map(Entry.of, bundles)
        group = Group("default", (root, *(replace(entry, parent=root) for entry in resources)))
        settings = settings_for("default", [flag_settings(request, workspace.session), config.defaults])
        settings = settings._replace(kubernetes=minor or settings.kubernetes)
        cluster = Cluster(group.name, group.entries, False, View(Extent.PART, group), settings)
        if side == "before" and cluster.install:
            cluster = replace(cluster, settings=settings._replace(release=None))
        return State(
            config, Coverage(config.folder), workspace, Index(list(group.entries), [], [source.path]), [cluster]
        )

    return state("before"), state("after")


def _kubernetes_of(bundles: list[Bundle], versions: dict[str, str]) -> int | None:
    """The minor version of the plan's only EKS cluster, or of the only one that Karpenter's objects name."""
    objects = [one.obj for bundle in bundles for one in bundle.manifests if one.kind in ("Deployment", *CLASS_KINDS)]
    texts = {text for _, text in walk(objects) if type(text) is str}
    found = {version for name, version in versions.items() if len(versions) == 1 or name in texts}
    match = re.fullmatch(r"1\.(\d{1,3})", found.pop()) if len(found) == 1 else None
    return int(match[1]) if match else None
