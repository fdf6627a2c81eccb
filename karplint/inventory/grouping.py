"""Puts each bundle in its cluster: by the configuration, by destination, or by folder."""

from typing import NamedTuple

from karplint.inventory import folders
from karplint.inventory.cluster import Cluster
from karplint.inventory.resource import Evidence
from karplint.sources.manifest import Bundle
from karplint.sources.walk import Patterns
from karplint.sources.workspace import Workspace


class ClusterSettings(NamedTuple):
    """What the user says about one cluster, or about all."""

    name: str = ""
    paths: Patterns | None = None
    destinations: tuple[str, ...] = ()
    release: Evidence | None = None
    kubernetes: int | None = None
    deployer: str = ""


def group(bundles: list[Bundle], workspace: Workspace, declared: list[ClusterSettings]) -> list[Cluster]:
    named: dict[str, Cluster] = {}
    trees: dict[Bundle, tuple[list[Bundle], list[Bundle]]] = {}
    for bundle in bundles:
        names = _declared_names(bundle, declared) or list(filter(None, [bundle.destination]))
        for name in names:
            named.setdefault(name, Cluster(name, settled=True, is_named=True)).bundles.append(bundle)
        local, remote = trees.setdefault(bundle.lineage()[0], ([], []))
        if not names:
            local.append(bundle)
        elif bundle.destination in names:
            remote.append(bundle)

    groups = [folders.start_group(root, local, remote) for root, (local, remote) in trees.items() if local]
    inferred = {}
    for each in folders.infer(groups, workspace.root):
        name = workspace.relative(each.home) if each.home.startswith(workspace.root) else "."
        name = name if name != "." else "in-cluster" if each.delivers_with("argocd") else "default"
        while name in named:
            name += "+"
        settled = each.has_install or any(bundle.kind != "file" for bundle in each.bundles)
        named[name] = inferred[each] = Cluster(name, each.bundles, settled)
    for each, cluster in inferred.items():
        lender = named.get(each.lender) if isinstance(each.lender, str) else each.lender and inferred.get(each.lender)
        if lender and lender is not cluster and not each.has_install:
            cluster.lender = lender
            lender.borrowers.append(cluster)
    return sorted(named.values(), key=lambda cluster: cluster.name)


def apply_settings(cluster: Cluster, strongest_first: list[ClusterSettings]) -> None:
    """Settings without a name hold for every cluster."""
    holding = [each for each in strongest_first if each.name in ("", cluster.name)]
    cluster.pinned = next((each.release for each in holding if each.release), None)
    cluster.kubernetes = next((each.kubernetes for each in holding if each.kubernetes), None)
    cluster.deployer = next((each.deployer for each in holding if each.deployer), "")


def _declared_names(bundle: Bundle, declared: list[ClusterSettings]) -> list[str]:
    """A bundle's own path or destination decides; failing that, the path of what delivers it."""
    for each in reversed(bundle.lineage()) if declared else ():
        is_folder = each.kind != "file"
        by_path = [
            settings.name for settings in declared if settings.paths and settings.paths.verdict(each.home, is_folder)
        ]
        by_destination = [
            settings.name for settings in declared if each.destination in (settings.name, *settings.destinations)
        ]
        if by_path or by_destination:
            return by_destination or by_path
    return []
