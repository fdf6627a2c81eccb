"""Installs whose chart is never pulled, or whose deployer's own object is refused."""

import re
from collections.abc import Iterator

from karplint.checks.install.chart_values import sketched_charts
from karplint.checks.problem import Fix, Problem
from karplint.clusters import Cluster
from karplint.karpenter import releases
from karplint.karpenter.charts import ABANDONED_REPOSITORY
from karplint.kube import is_placeholder, show, spell
from karplint.kube.yaml.patches import Put
from karplint.model import Bundle, Manifest, Reach
from karplint.sources.deployers.argocd import Application
from karplint.sources.index.entry import KARPENTER_GROUPS
from karplint.sources.installs import install_in
from karplint.sources.sketches import CHART_ADDRESS, CHART_VERSION, SketchedChart
from karplint.system import closest

# Upstream's own registry, or a cache that mirrors its paths.
_UPSTREAM = re.compile(r"(?:^public\.ecr\.aws|/ecr-public)/karpenter(?=/|$)")


def faults(cluster: Cluster) -> Iterator[Problem]:
    for manifest, chart in sketched_charts(cluster):
        yield from _wrong_address(manifest, chart)
        # Only Argo CD takes an address without a scheme for a registry.
        is_a_registry = chart.address.startswith("oci:") or Application.of(manifest.bundle)
        if is_a_registry and chart.tag and not chart.is_a_dependency:
            yield from _missing_tag(manifest, chart)
    for bundle in cluster.bundles:
        deployer = bundle.declared_by
        if deployer and deployer.kind in ("Application", "HelmRelease") and _is_karpenters(bundle):
            yield from (
                _invalid_sources(deployer, bundle) if deployer.kind == "Application" else _refused_settings(deployer)
            )


def _is_karpenters(bundle: Bundle) -> bool:
    return any(one.group in KARPENTER_GROUPS or one.origin.is_sketch or install_in(one) for one in bundle.manifests)


def _wrong_address(manifest: Manifest, chart: SketchedChart) -> Iterator[Problem]:
    address = chart.address.partition("://")[2] or chart.address
    if is_placeholder(address):
        return
    message, upstream = f"there is no chart {chart.name} at {chart.address}", _UPSTREAM.search(address)
    if address.startswith(ABANDONED_REPOSITORY):
        note = f"{ABANDONED_REPOSITORY} ends at 0.16.3."
        yield Problem(manifest, CHART_ADDRESS, message, notes=(note,), help="use upstream's OCI registry")
    elif upstream and address[upstream.end() :] != f"/{chart.name}":
        wanted = f"{address[: upstream.end()]}/{chart.name}"
        yield Problem(manifest, CHART_ADDRESS, message, notes=_why_short(chart), help=f"make the address {wanted}")
    elif chart.ignores_its_name and not address.endswith(f"/{chart.name}"):
        help = f"add /{chart.name} to repoURL, or remove oci://"
        assumption = "The registry is assumed to keep the chart under its own name."
        yield Problem(manifest, CHART_ADDRESS, message, notes=_why_short(chart), help=help, assumption=assumption)


def _why_short(chart: SketchedChart) -> tuple[str, ...]:
    return ("With oci://, Argo CD pulls repoURL itself, and does not add the chart's name.",) * chart.ignores_its_name


def _missing_tag(manifest: Manifest, chart: SketchedChart) -> Iterator[Problem]:
    tag, message = releases.tag_of(chart.release), f"the chart {chart.name} has no tag {chart.tag}"
    if chart.release in releases.NEVER_PUBLISHED:
        following = next(release for release in releases.KNOWN if release > chart.release)
        help = f"that release was never published; use {releases.tag_of(following)}"
        yield Problem(manifest, CHART_VERSION, message, help=help)
    elif chart.tag != tag and chart.tag.removeprefix("v") == str(chart.release):
        why = "The registry is asked for exactly this tag. Those up to 0.34 start with v, and later ones do not."
        fix = Fix((Put(CHART_VERSION, tag),))
        yield Problem(manifest, CHART_VERSION, message, notes=(why,), help=f"write {tag}", fix=fix)


def _invalid_sources(application: Manifest, bundle: Bundle) -> Iterator[Problem]:
    from karplint.sources.argocd.source import sources_of
    from karplint.sources.argocd.validity import what_it_lacks

    note = "Argo CD marks the Application as invalid, and syncs nothing."
    for source in () if bundle.is_in_doubt(Reach.SETTINGS) else sources_of(application):
        for _, path, why, help, _ in what_it_lacks(source):
            yield Problem(application, path, f"{application} is invalid: {why}", notes=(note,), help=help)


def _refused_settings(release: Manifest) -> Iterator[Problem]:
    from karplint.sources.flux.refusals import refused_in

    for path, value, allowed in refused_in(release.obj):
        meant = closest(str(value), allowed) if allowed else None
        wanted = f"one of {', '.join(allowed)}" if allowed else "a duration such as 10m or 1h"
        yield Problem(
            release,
            path,
            f"the API server refuses {release}: {spell(path)} must be {wanted}, not {show(value)}",
            help=f"write {meant}" if meant else f"write {wanted}",
            fix=Fix((Put(path, meant),)) if meant and meant.lower() == str(value).lower() else None,
        )
