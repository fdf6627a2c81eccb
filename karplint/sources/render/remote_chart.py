"""Charts that are not in the repository. Karpenter's own are sketched; the others are fetched only on request."""

import os
from collections.abc import Collection
from pathlib import Path

from karplint.karpenter import Release, charts, constraints, releases
from karplint.kube import KeyPath, dig, entries, is_placeholder, mapping, walk
from karplint.model import Address, Bundle, Cause, Doubt, Hidden, Manifest, Position, UnfetchedChart
from karplint.sources import programs, subject
from karplint.sources.render.helm_values import Layer, combined, data_of, locate_value
from karplint.sources.render.recipes import RemoteChart
from karplint.sources.render.tools import CHART_FILE
from karplint.sources.sketches import CHART_ADDRESS, CHART_VERSION, Sketch, SketchedChart
from karplint.sources.workspace import Question, Workspace
from karplint.system import scratch
from karplint.system.cache import digest_of

IMAGE: KeyPath = ("spec", "template", "spec", "containers", 0, "image")


def is_karpenters(chart: RemoteChart, layers: list[Layer], under: KeyPath = ()) -> bool:
    """Whether it is one of the two charts of the AWS provider."""
    return chart.name in charts.CHARTS and not charts.is_another_providers(
        chart.repository, mapping(combined(layers), *under)
    )


def published_from(chart: RemoteChart, workspace: Workspace) -> str | None:
    """The folder of the only chart in the repository that has this name and version, and is no wrapper of it."""
    if workspace.options.fetch_charts or workspace.options.for_cluster:
        return None
    found = []
    for folder in workspace.charts_named(chart.name):
        documents = workspace.source(os.path.join(folder, CHART_FILE)).documents
        about = mapping(documents[0].data) if documents else {}
        wraps_it = any(dependency.get("name") == chart.name for _, dependency in entries(about, "dependencies"))
        if about.get("name") == chart.name and not wraps_it:
            found += [folder] if constraints.allows(chart.version, str(about.get("version"))) else []
    return found[0] if len(found) == 1 else None


class SketchOrigin(Sketch):
    def __init__(self, chart: RemoteChart, release: Release, layers: list[Layer], under: KeyPath) -> None:
        settings = chart.settings
        self.chart, self._layers, self._under = chart, layers, under
        self._files = {*settings.files, chart.declared_at.source.path}
        self.values = mapping(combined(layers), *under)
        self.doubts = settings.doubts
        # The other chart has the CRDs among its templates.
        self.is_in_crds_folder = chart.name == "karpenter"
        self.is_never_upgraded = settings.keeps_old_crds and self.is_in_crds_folder
        is_a_tag = constraints.is_exact(chart.version) and not chart.repository.startswith(("http://", "https://"))
        tag = chart.version if is_a_tag and not chart.is_a_range else ""
        is_whole = bool(chart.whole_address)
        self.sketched_chart = SketchedChart(chart.name, release, tag, chart.address, is_whole, bool(under))
        if any(is_placeholder(value) for _, value in walk(dig(self.values, "webhook"))):
            assumption = "A webhook value is a placeholder, so the chart's default is assumed."
            self.doubts = (Doubt.guess(Cause.UNREAD_VALUES, assumption), *self.doubts)

    def inputs(self) -> Collection[str]:
        return self._files

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        if path == CHART_ADDRESS:
            return self.chart.address_at or self.chart.declared_at
        if path == IMAGE:
            path = ("values", "controller", "image", "tag")
        found = locate_value(self._layers, self._under + path[1:]) if path[:1] == ("values",) else None
        return found or self.chart.declared_at

    def address(self, manifest: Manifest, path: KeyPath) -> Address | None:
        has_its_own_tag = dig(self.values, "controller", "image", "tag")
        is_chart_version = path == CHART_VERSION or (path == IMAGE and not has_its_own_tag)
        return self.chart.version_address if is_chart_version and constraints.is_exact(self.chart.version) else None


def sketch(chart: RemoteChart, bundle: Bundle, layers: list[Layer], under: KeyPath = ()) -> None:
    """Adds what one of Karpenter's charts would render. In an umbrella chart, its values are `under` its alias."""
    version = constraints.resolve(chart.version)
    is_old = charts.ABANDONED_REPOSITORY in chart.repository and chart.version in ("", "*")
    if version is None or version < releases.OLDEST or is_old:
        why = f"its version {chart.version!r} is not one of the releases {releases.OLDEST} to {releases.NEWEST}"
        why = f"{charts.ABANDONED_REPOSITORY} has no release since {releases.OLDEST}" if is_old else why
        message = f"the chart {chart.name} was not checked: {why}"
        bundle.note_unseen(f"the version of the chart {chart.name}", chart.version)
        help = "state the release with --karpenter-version"
        bundle.doubts.append(Doubt(Cause.UNKNOWN_CHART_VERSION, chart.declared_at, message, help, what=chart.name))
        return
    origin, settings = SketchOrigin(chart, version, layers, under), chart.settings
    alias = str(under[-1]) if under else ""
    install = charts.ChartInstall(
        chart.name, version, settings.name, settings.namespace, origin.values or {}, settings.skip_crds, alias
    )
    for obj in charts.render(install._replace(layers=[mapping(data, *under) for data in data_of(layers)])):
        bundle.add(obj, origin)


def skip(chart: RemoteChart, bundle: Bundle, layers: list[Layer], under: KeyPath = ()) -> None:
    values = mapping(combined(layers), *under)
    has_pools = subject.makes_pools(chart.name, values)
    may_hide_pools = has_pools or (subject.names_pools(chart.name) and chart.name not in charts.CHARTS)
    has_all_values = not chart.settings.doubts
    unfetched = UnfetchedChart(chart.name, values, chart.declared_at, has_all_values, chart.address, chart.version)
    bundle.unfetched_charts.append(unfetched._replace(skips_crds=chart.settings.skip_crds))
    if may_hide_pools:
        given = [chart.repository, chart.version, values, [layer.flag for layer in layers]]
        bundle.note_unseen(f"the chart {chart.name}", digest_of(given))
    why = "it makes pools or classes, and is not in this repository" if has_pools else "it is not in this repository"
    hidden = Hidden.of(may_hide_pools, has_pools)
    bundle.skip(chart.declared_at, f"the chart {chart.name}", why, "pass --fetch-charts", hidden)


def fetch(chart: RemoteChart, workspace: Workspace) -> tuple[str, bytes]:
    """Downloads a chart, and returns the name and the content of its archive."""
    workspace.note(Question.CHANCE)
    if chart.repository.startswith(("http://", "https://")):
        where = [f"--repo={chart.repository}", "--", chart.name]
    else:
        where = ["--", f"oci://{chart.repository.removeprefix('oci://').rstrip('/')}/{chart.name}"]
    with scratch.folder() as folder:
        arguments = ["pull", f"--destination={folder}", f"--version={chart.version or '*'}", *where]
        workspace.session.programs.run("helm", arguments, workspace.options.timeout, workspace.options.memory)
        archives = list(Path(folder).iterdir())
        if len(archives) != 1:
            raise programs.RenderError("helm pull left no chart")
        return archives[0].name, archives[0].read_bytes()
