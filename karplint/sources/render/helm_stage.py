"""Copies a chart to a scratch folder and supplies its dependencies, so that the user's folder is never written."""

import glob
import os
import re
import shutil
import tempfile

from karplint.kube.objects import KeyPath, Object, dig, entries, sequence, string
from karplint.snapshot.listing import is_within
from karplint.sources.manifest import Bundle
from karplint.sources.programs import RenderError
from karplint.sources.render import remote_chart
from karplint.sources.render.helm_schemas import MAX_NESTED_CHARTS
from karplint.sources.render.helm_values import Layer, combined, file_layers, first_mapping
from karplint.sources.render.recipes import LocalChart, RemoteChart
from karplint.sources.render.tools import CHART_FILE
from karplint.sources.source_text import Address
from karplint.sources.workspace import Workspace
from karplint.yamlio.writer import stream


class StagedChart:
    def __init__(self, chart: LocalChart, bundle: Bundle, workspace: Workspace) -> None:
        self.chart, self.bundle, self.workspace = chart, bundle, workspace
        self.files = {*chart.settings.files, *workspace.files_in(chart.folder)}
        """The files that shape its objects, with those of its local dependencies."""
        self.layers: list[Layer] = []
        """All of its values, weakest first. Known once it has been written."""

    def write_to(self, target: str) -> None:
        """Raises RenderError."""
        folder, settings = self.chart
        self.layers = [*(self._defaults(folder) if settings.defaults is None else settings.defaults), *settings.layers]
        self._stage(folder, target, ())
        if settings.defaults is not None:
            with open(os.path.join(target, "values.yaml"), "w", encoding="utf-8") as file:
                file.write(stream([combined(settings.defaults)]))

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
            with open(os.path.join(target, name), "w", encoding="utf-8") as file:
                file.write(stream([{**declared, "dependencies": kept}]))

    def _copy(self, path: str, target: str, above: tuple[str, ...]) -> None:
        real = os.path.realpath(path)
        if self.workspace.options.for_cluster and not self.workspace.contains(real):
            raise RenderError(f"{self.workspace.shown(path)} leads out of the repository")
        try:
            if path in self.workspace.session.edited:
                with open(target, "wb") as file:
                    file.write(self.workspace.source(path).raw())
            elif os.path.isfile(real):
                shutil.copyfile(real, target)
            elif os.path.isdir(real) and not any(is_within(folder, real) for folder in above):
                os.makedirs(target, exist_ok=True)
                for name in set(os.listdir(real)) - {".git"}:
                    self._copy(os.path.join(path, name), os.path.join(target, name), (*above, real))
        except OSError as error:
            raise RenderError(f"{self.workspace.shown(path)} cannot be read: {error.strerror}") from None

    def _supply(self, dependency: Object, address: Address, target: str, under: KeyPath) -> bool:
        """Returns whether the dependency is in the copy afterwards."""
        name, repository = string(dependency, "name"), string(dependency, "repository")
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise RenderError("a dependency has no valid name")
        vendored = os.path.join(target, "charts", name)
        if not repository or os.path.isdir(vendored) or glob.glob(glob.escape(vendored) + "-[0-9v]*.tgz"):
            return True
        if not self._is_enabled(dependency, under):
            return False
        folder, inner = os.path.dirname(address.source.path), (*under, string(dependency, "alias") or name)
        if repository.startswith("file://"):
            self._supply_local(
                os.path.normpath(os.path.join(folder, repository.removeprefix("file://"))), vendored, inner
            )
            return True
        version = address.under(("version",))
        wanted = self._locked_version(folder, name) or str(dependency.get("version", ""))
        # A new version would no longer match the lock file.
        editable = None if os.path.exists(os.path.join(folder, "Chart.lock")) else version
        remote = RemoteChart(repository, name, wanted, version.locate(), editable, self.chart.settings)
        return self._supply_remote(remote, os.path.dirname(vendored), inner)

    def _supply_local(self, folder: str, target: str, under: KeyPath) -> None:
        self.bundle.consumed.add(folder)
        if self.workspace.contains(folder):
            self.files.update(self.workspace.files_in(folder))
        self.layers[:0] = [layer.nested_under(under) for layer in self._defaults(folder)]
        self._stage(folder, target, under)

    def _supply_remote(self, chart: RemoteChart, charts_folder: str, under: KeyPath) -> bool:
        options = self.workspace.options
        if remote_chart.is_karpenters(chart) and not options.for_cluster:
            remote_chart.sketch(chart, self.bundle, self.layers, under)
        elif options.fetch_charts:
            with tempfile.TemporaryDirectory(prefix="karplint-") as scratch:
                os.makedirs(charts_folder, exist_ok=True)
                shutil.copy(remote_chart.fetch(chart, scratch, self.workspace), charts_folder)
            return True
        elif options.for_cluster:
            raise RenderError(
                f"its dependency {chart.name} is not in charts/, and the sidecar does not allow fetch-charts"
            )
        else:
            remote_chart.skip(chart, self.bundle, self.layers, under)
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
            return next(
                (string(dependency, "version") for _, dependency in listed if dependency.get("name") == name), ""
            )

        return "" if re.fullmatch(r"v?\d+\.\d+\.\d+", version_in(CHART_FILE)) else version_in("Chart.lock")

    def _read(self, folder: str, name: str) -> Object:
        path = os.path.join(folder, name)
        return first_mapping(self.workspace.source(path)) if os.path.exists(path) else {}

    def _defaults(self, folder: str) -> list[Layer]:
        path = os.path.join(folder, "values.yaml")
        return file_layers(self.workspace.source(path)) if os.path.exists(path) else []
