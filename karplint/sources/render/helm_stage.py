"""Makes the copy of a chart that helm gets, with its dependencies, so that helm never sees the user's folder."""

import os
import re

from karplint.files.snapshot import Kind
from karplint.kube import KeyPath, Object, dig, entries, sequence, string
from karplint.kube.yaml.writer import stream
from karplint.model import Address, Bundle
from karplint.sources.programs import RenderError
from karplint.sources.render import output, remote_chart
from karplint.sources.render.helm_archives import MAX_NESTED_CHARTS
from karplint.sources.render.helm_values import Layer, combined, file_layers, first_mapping
from karplint.sources.render.recipes import LocalChart, RemoteChart
from karplint.sources.render.tools import CHART_FILE
from karplint.sources.workspace import Workspace
from karplint.system import is_within

COPY = "/chart"
_READ_BY_HELM = re.compile(r"(templates|charts|crds)/|(Chart|requirements|values)\.yaml$|values\.schema\.json$")


class StagedChart:
    def __init__(self, chart: LocalChart, bundle: Bundle, workspace: Workspace) -> None:
        self.chart, self.bundle, self.workspace = chart, bundle, workspace
        self.files = {*chart.settings.files, *workspace.files_in(chart.folder)}
        """The files that shape its objects, with those of its local dependencies."""
        self.layers: list[Layer] = []
        """All of its values, weakest first. Known once it has been staged."""
        self.vendored_karpenter: tuple[RemoteChart, KeyPath] | None = None
        """Karpenter's chart as a dependency, with the keys of its values."""
        self.absent_dependencies: dict[KeyPath, RemoteChart] = {}
        """The dependencies that are not in the copy, by the place of their values."""
        self._copied: dict[str, bytes] = {}

    def stage(self) -> dict[str, bytes]:
        """The files of the copy, by their paths below the scratch folder. Raises RenderError."""
        folder, settings = self.chart
        output.require_inside(folder, self.workspace)
        self.layers = [*(self._defaults(folder) if settings.defaults is None else settings.defaults), *settings.layers]
        self._stage(folder, COPY, ())
        self.bundle.spare_files |= self._spare_files()
        if settings.defaults is not None:
            self._copied[f"{COPY}/values.yaml"] = stream([combined(settings.defaults)]).encode()
        return self._copied

    def _spare_files(self) -> set[str]:
        """A pipeline may pass these to helm. Without that, only a template that uses .Files reads them."""
        folder, settings = self.chart
        reads_files = any(b".Files" in content for content in self._copied.values())
        names = (os.path.relpath(file, folder) for file in set(self.workspace.files_in(folder)) - settings.files)
        spare = (name for name in names if not _READ_BY_HELM.match(name) and ("values" in name or not reads_files))
        return {os.path.join(folder, name) for name in spare}

    def _stage(self, folder: str, target: str, under: KeyPath) -> None:
        """`under` is where this chart's values are among those of the outermost one."""
        if len(under) > MAX_NESTED_CHARTS:
            raise RenderError("its file:// dependencies form a loop")
        self._copy(folder, target, ())
        for name in (CHART_FILE, "requirements.yaml"):
            declared = self._read(folder, name)
            if not declared.get("dependencies"):
                continue
            source = self.workspace.source(os.path.join(folder, name))
            kept = [
                dependency
                for path, dependency in entries(declared, "dependencies")
                if self._supply(dependency, Address(source, 0, path), target, under)
            ]
            self._copied[f"{target}/{name}"] = stream([{**declared, "dependencies": kept}]).encode()

    def _copy(self, path: str, target: str, above: tuple[str, ...]) -> None:
        workspace, kind = self.workspace, self.workspace.kind(path)
        if kind is Kind.FOLDER and not any(is_within(folder, workspace.real(path)) for folder in above):
            for name in workspace.entries(path):
                self._copy(os.path.join(path, name), f"{target}/{name}", (*above, workspace.real(path)))
        elif kind is Kind.FILE or (kind is Kind.OUTSIDE and not self._is_ignored(path)):
            self._copied[target] = output.content_of(workspace.source(path))

    def _is_ignored(self, link: str) -> bool:
        """A link that Git ignores, as those of a virtual environment, never reaches a deployer."""
        workspace, top, folder = self.workspace, self.chart.folder, os.path.dirname(link)
        is_behind_no_link = workspace.real(folder) == workspace.real(top) + folder.removeprefix(top)
        return is_within(folder, top) and is_behind_no_link and link not in workspace.all_files_in(top)

    def _supply(self, dependency: Object, address: Address, target: str, under: KeyPath) -> bool:
        """Returns whether the dependency is in the copy afterwards."""
        name, repository = string(dependency, "name"), string(dependency, "repository")
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise RenderError("a dependency has no valid name")
        vendored = os.path.join(target, "charts", name)
        is_vendored = any(map(re.compile(re.escape(vendored) + r"(/|-[0-9v][^/]*\.tgz$)").match, self._copied))
        if not repository or (is_vendored and (name != "karpenter" or repository.startswith("file://"))):
            return True
        if not self._is_enabled(dependency, under):
            return is_vendored
        folder, inner = os.path.dirname(address.source.path), (*under, string(dependency, "alias") or name)
        if repository.startswith("file://"):
            local = os.path.normpath(os.path.join(folder, repository.removeprefix("file://")))
            self._supply_local(local, vendored, inner)
            return True
        version = address.under(("version",))
        wanted = self._locked_version(folder, name) or str(dependency.get("version", ""))
        # A new version would no longer match the lock file.
        editable = None if self.workspace.exists(os.path.join(folder, "Chart.lock")) else version
        remote = RemoteChart(repository, name, wanted, version.locate(), editable, self.chart.settings)
        if is_vendored:
            self.vendored_karpenter = remote, inner
            return True
        return self._supply_remote(remote, os.path.dirname(vendored), inner)

    def _supply_local(self, folder: str, target: str, under: KeyPath) -> None:
        output.require_inside(folder, self.workspace)
        self.bundle.consumed.add(folder)
        if self.workspace.contains(folder):
            self.files.update(self.workspace.files_in(folder))
        self.layers[:0] = [layer.nested_under(under) for layer in self._defaults(folder)]
        self._stage(folder, target, under)

    def _supply_remote(self, chart: RemoteChart, charts_folder: str, under: KeyPath) -> bool:
        options = self.workspace.options
        if remote_chart.is_karpenters(chart, self.layers, under) and not options.for_cluster:
            remote_chart.sketch(chart, self.bundle, self.layers, under)
        elif folder := remote_chart.published_from(chart, self.workspace):
            self._supply_local(folder, f"{charts_folder}/{chart.name}", under)
            return True
        elif options.fetch_charts:
            name, archive = remote_chart.fetch(chart, self.workspace)
            self._copied[f"{charts_folder}/{name}"] = archive
            return True
        elif options.for_cluster:
            raise RenderError(
                f"its dependency {chart.name} is not in charts/, and the sidecar does not allow fetch-charts"
            )
        else:
            remote_chart.skip(chart, self.bundle, self.layers, under)
        self.absent_dependencies[under] = chart
        return False

    def _is_enabled(self, dependency: Object, under: KeyPath) -> bool:
        """The first condition that is set decides; failing that, the tags."""
        values = combined(self.layers)
        for condition in string(dependency, "condition").split(","):
            if type(value := dig(values, *under, *condition.strip().split("."))) is bool:
                return value
        tags = [dig(values, "tags", tag) for tag in sequence(dependency, "tags") if type(tag) is str]
        return True in tags or False not in tags

    def _locked_version(self, folder: str, name: str) -> str:
        """The version in Chart.lock, where Chart.yaml gives only a range."""

        def version_in(file: str) -> str:
            listed = entries(self._read(folder, file), "dependencies")
            return next((string(one, "version") for _, one in listed if one.get("name") == name), "")

        return "" if re.fullmatch(r"v?\d+\.\d+\.\d+", version_in(CHART_FILE)) else version_in("Chart.lock")

    def _read(self, folder: str, name: str) -> Object:
        path = os.path.join(folder, name)
        return first_mapping(self.workspace.source(path)) if self.workspace.exists(path) else {}

    def _defaults(self, folder: str) -> list[Layer]:
        path = os.path.join(folder, "values.yaml")
        return file_layers(self.workspace.source(path)) if self.workspace.exists(path) else []
