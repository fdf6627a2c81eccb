"""The text that `karplint init` writes. What was only inferred is commented out, so the file changes no finding."""

import json
import os
import re
from collections.abc import Iterator

from karplint.clusters import Cluster
from karplint.loading.survey import Survey
from karplint.model import Doubt
from karplint.system import ancestors, is_within

_HEAD = """\
# karplint's configuration. To use a setting, take the # off its line and off the keys above it.
version: 1

# With the version of Kubernetes, karplint checks that Karpenter and the AMI family support it.
# kubernetes-version: "1.33"
"""


def text_for(surveyed: Survey, folder: str) -> str:
    clusters = [cluster for cluster in surveyed.clusters if cluster.has_pools or cluster.has_install]
    shown = [cluster for cluster in clusters if _servers_of(cluster)]
    lines = [*_HEAD.splitlines(), ""]
    lines += ["clusters:" if shown else "# clusters:"] if clusters else ["# No pool and no install was found."]
    owners = _owners_of_folders(surveyed.clusters)
    for cluster in [*shown, *(cluster for cluster in clusters if cluster not in shown)]:
        lines += _about_a_cluster(cluster, _paths_of(cluster, folder, owners))
    lines += _about_unread_sources(surveyed.gaps(), folder)
    # A line break in a name must not end a comment.
    return "".join("".join(one if one.isprintable() else "?" for one in line) + "\n" for line in lines)


def _servers_of(cluster: Cluster) -> list[str]:
    """The servers that a Secret gives a cluster. Only such a cluster is certain to be what its name says."""
    return sorted(name for name in cluster.all_names - {cluster.name} if "://" in name)


def _about_a_cluster(cluster: Cluster, paths: list[str]) -> Iterator[str]:
    servers, pools = _servers_of(cluster), sorted({pool.name for pool in cluster.pools})
    off = "" if servers else "# "
    is_selected = any(bundle.selected_as for bundle in cluster.bundles) and not servers
    origin = "Its deployers name it." if cluster.is_named else "It was inferred from folders."
    yield f"  ## {'A cluster generator selects it.' if is_selected else origin} Pools: {', '.join(pools) or 'none'}."
    yield f"  {off}{json.dumps(cluster.name)}:"
    if is_selected:
        yield "    ## Give each real cluster an entry under its name in Argo CD, with the labels of its Secret."
        yield f"    # labels: {json.dumps(_labels_of(cluster))}"
        yield "    # annotations: {}"
    elif cluster.is_named:
        yield f"    {off}destinations: {json.dumps(servers or [cluster.name])}"
    else:
        yield f"    # paths: {json.dumps(paths)}"
    if evidence := cluster.evidence:
        yield f"    ## Found at {evidence.source}. Stating it here would hide an upgrade of that install."
    elif not cluster.resources_with_facts:
        return
    else:
        yield "    ## No release was found, so this one is assumed. State the one that runs."
    yield f'    # karpenter-version: "{cluster.release}"'


def _labels_of(cluster: Cluster) -> dict[str, str]:
    selections = [cluster.name, *(bundle.selected_as for bundle in cluster.bundles)]
    return dict(pair for selection in selections for pair in re.findall(r"([\w./-]+)=([\w.-]*)", selection))


def _owners_of_folders(clusters: list[Cluster]) -> dict[str, set[Cluster]]:
    owners: dict[str, set[Cluster]] = {}
    for cluster in clusters:
        for path in (path for entry in cluster.entries if not entry.parent for path in ancestors(entry.home)):
            owners.setdefault(path, set()).add(cluster)
    return owners


def _paths_of(cluster: Cluster, folder: str, owners: dict[str, set[Cluster]]) -> list[str]:
    """For each of its sources, the highest folder that holds no other cluster."""
    paths = set()
    for entry in (entry for entry in cluster.entries if not entry.parent and is_within(entry.home, folder)):
        own = [path for path in ancestors(entry.home) if owners[path] == {cluster} and is_within(path, folder)]
        paths.add(own[-1] if own else entry.home)
    return sorted(_pattern(path, folder) for path in paths)


def _pattern(path: str, folder: str) -> str:
    relative = os.path.relpath(path, folder).replace(os.sep, "/")
    return "/**" if relative == "." else "/" + re.sub(r"[*?[\\]", r"\\\g<0>", relative)


def _about_unread_sources(gaps: list[Doubt], folder: str) -> Iterator[str]:
    unread = {gap.key: gap for gap in gaps if gap.leaves_input_unchecked and not gap.is_aside}
    if unread:
        yield from ("", "## These sources were not read. Get each read, or exclude its file.", "# excludes:")
    for gap in unread.values():
        yield f"  ## {gap.position}: {gap.message}" + (f". To get it read: {gap.help}." if gap.help else "")
        if not gap.is_a_skip and is_within(path := gap.position.source.path, folder):
            yield f"  # - {json.dumps(_pattern(path, folder))}"
