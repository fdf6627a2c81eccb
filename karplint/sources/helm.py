"""Renders a chart with the real helm."""

import glob
import os
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator

from karplint.kube.objects import KeyPath, Object, dig, entries, text
from karplint.sources import programs, remote, rendered
from karplint.sources.helm_trace import TemplateOrigin
from karplint.sources.manifest import Bundle
from karplint.sources.programs import RenderError
from karplint.sources.remote import RemoteChart
from karplint.sources.text import Address, Position, SourceText
from karplint.sources.values import HelmRelease, Layer, combined, file_layers
from karplint.sources.walk import is_within
from karplint.sources.workspace import Workspace
from karplint.yamlio.writer import stream

_SOURCE_COMMENT = re.compile(r"^---\r?\n# Source: (.+)$", re.M)
_OUTSIDE_REFERENCE = re.compile(
    rb'"\$(ref|id|dynamicRef)"\s*:\s*"[^#"]|"\$schema"\s*:\s*"(?!https?://json-schema\.org/)'
)
_ACTION = re.compile(r"\{\{.*?\}\}", re.S)
# `required` and its message: a string, a variable, or a call in brackets.
_STRING = r'"(?:[^"\\]|\\.)*"|`[^`]*`'
_REQUIRED_CALL = re.compile(
    rf'{_STRING}|(?<![\w.$])(required)\s+(?:{_STRING}|[$.][\w.]*|\((?:{_STRING}|\([^()]*\)|[^()"`])*\))'
)
_MAX_NESTED_CHARTS = 5


def render_local(folder: str, release: HelmRelease, bundle: Bundle, workspace: Workspace) -> None:
    chart_file = workspace.source(os.path.join(folder, "Chart.yaml"))
    bundle.consumed.add(folder)
    files = {*release.files, *workspace.files_in(folder)}
    has_only_defaults = bundle.kind == "chart" and not release.layers
    skipped_before = len(bundle.gaps)
    try:
        layers = [*_default_layers(folder, workspace), *release.layers]
        with tempfile.TemporaryDirectory(prefix="karplint-") as scratch:
            staged = os.path.join(scratch, "chart")
            _Stager(release, layers, files, bundle, workspace).stage(folder, staged, ())
            if not any(
                glob.glob(os.path.join(glob.escape(staged), name, "*")) for name in ("templates", "charts", "crds")
            ):
                return
            try:
                render = _template_with_stand_ins if has_only_defaults else _template
                output = render(staged, release, scratch, workspace)
            except RenderError as error:
                raise type(error)(str(error).replace(staged, workspace.shown(folder))) from None
        for name, part in _by_template(output):
            inside = name.split("/")[1:]
            path = os.path.join(folder, *inside)
            files.add(path)
            under = tuple(inside[index + 1] for index, step in enumerate(inside[:-1]) if step == "charts")
            template = workspace.source(path) if os.path.isfile(path) else _dependency_line(chart_file, under)
            origin = TemplateOrigin(template, layers, under, files, release.assumption, has_only_defaults)
            for obj in rendered.objects_of(part, strict=workspace.options.for_cluster):
                bundle.add(obj, origin)
    except RenderError as error:
        what = f"the chart {workspace.shown(folder)}"
        position = _blamed_line(str(error), folder, workspace) or Position(chart_file)
        # It may well render with the values or dependencies that are out of sight.
        excused = release.assumption or len(bundle.gaps) > skipped_before or bundle.kind == "chart"
        files = set(filter(os.path.exists, files))
        bundle.gaps.append(rendered.failure(position, what, error, files, "warning" if excused else ""))


def render_remote(chart: RemoteChart, release: HelmRelease, bundle: Bundle, workspace: Workspace) -> None:
    if chart.is_karpenter:
        remote.model(chart, release, bundle, release.layers)
        return
    if not workspace.options.fetch_charts or workspace.options.for_cluster:
        remote.skip(chart, bundle)
        return
    files = {*release.files, chart.declared_at.source.path}
    try:
        with tempfile.TemporaryDirectory(prefix="karplint-") as scratch:
            output = _template(remote.fetch(chart, scratch, workspace.options.timeout), release, scratch, workspace)
        for obj in rendered.objects_of(output, strict=False):
            bundle.add(obj, TemplateOrigin(chart.declared_at, release.layers, (), files, release.assumption))
    except RenderError as error:
        bundle.gaps.append(rendered.failure(chart.declared_at, f"the chart {chart.name}", error, files))


class _Stager:
    """Copies a chart to a scratch folder and supplies its dependencies, so that the user's folder is never written."""

    def __init__(
        self, release: HelmRelease, layers: list[Layer], files: set[str], bundle: Bundle, workspace: Workspace
    ) -> None:
        """The `layers` and `files` of each local dependency are added to those given."""
        self.release, self.layers, self.files, self.bundle, self.workspace = release, layers, files, bundle, workspace

    def stage(self, folder: str, staged: str, under: KeyPath) -> None:
        if len(under) > _MAX_NESTED_CHARTS:
            raise RenderError("its file:// dependencies form a loop")
        self._copy(folder, staged, ())
        for name in ("Chart.yaml", "requirements.yaml"):
            source = (
                self.workspace.source(os.path.join(folder, name))
                if os.path.exists(os.path.join(folder, name))
                else None
            )
            declared = _first_mapping(source) if source else {}
            if source and declared.get("dependencies"):
                listed = entries(declared, "dependencies")
                kept = [each for path, each in listed if self._supply(each, Address(source, 0, path), staged, under)]
                with open(os.path.join(staged, name), "w", encoding="utf-8") as file:
                    file.write(stream([{**declared, "dependencies": kept}]))

    def _copy(self, path: str, target: str, above: tuple[str, ...]) -> None:
        real = os.path.realpath(path)
        if self.workspace.options.for_cluster and not self.workspace.contains(real):
            raise RenderError(f"{self.workspace.shown(path)} leads out of the repository")
        try:
            if os.path.isfile(real):
                shutil.copyfile(real, target)
            elif os.path.isdir(real) and not any(is_within(folder, real) for folder in above):
                os.makedirs(target, exist_ok=True)
                for name in set(os.listdir(real)) - {".git"}:
                    self._copy(os.path.join(path, name), os.path.join(target, name), (*above, real))
        except OSError as error:
            raise RenderError(f"{self.workspace.shown(path)} cannot be read: {error.strerror}") from None

    def _supply(self, dependency: Object, address: Address, staged: str, under: KeyPath) -> bool:
        """Whether the dependency is in the staged chart afterwards."""
        name, repository, folder = (
            text(dependency, "name"),
            text(dependency, "repository"),
            os.path.dirname(address.source.path),
        )
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise RenderError("a dependency has no valid name")
        vendored, options = os.path.join(staged, "charts", name), self.workspace.options
        if not repository or os.path.isdir(vendored) or glob.glob(glob.escape(vendored) + "-[0-9v]*.tgz"):
            return True
        inner = (*under, text(dependency, "alias") or name)
        if not self._enabled(dependency, under):
            return False
        if repository.startswith("file://"):
            local = os.path.normpath(os.path.join(folder, repository.removeprefix("file://")))
            self.bundle.consumed.add(local)
            self.files.update(self.workspace.files_in(local) if self.workspace.contains(local) else ())
            defaults = _default_layers(local, self.workspace)
            self.layers[:0] = [_nested_layer(layer, inner) for layer in defaults]
            self.stage(local, vendored, inner)
            return True
        version = address.under(("version",))
        chart = RemoteChart(
            repository,
            name,
            self._locked(folder, name) or str(dependency.get("version", "")),
            version.locate(),
            version,
        )
        if chart.is_karpenter and not options.for_cluster:
            has_lock = os.path.exists(os.path.join(folder, "Chart.lock"))
            remote.model(
                chart._replace(version_address=None) if has_lock else chart,
                self.release,
                self.bundle,
                self.layers,
                inner,
            )
        elif options.fetch_charts:
            with tempfile.TemporaryDirectory(prefix="karplint-") as scratch:
                os.makedirs(os.path.dirname(vendored), exist_ok=True)
                shutil.copy(remote.fetch(chart, scratch, options.timeout), os.path.dirname(vendored))
            return True
        elif options.for_cluster:
            raise RenderError(f"its dependency {name} is not in charts/, and the sidecar does not allow fetch-charts")
        else:
            remote.skip(chart, self.bundle)
        return False

    def _enabled(self, dependency: Object, under: KeyPath) -> bool:
        values = combined(self.layers)
        conditions = [
            dig(values, *under, *each.strip().split(".")) for each in text(dependency, "condition").split(",")
        ]
        tags = [dig(values, "tags", tag) for tag in dependency.get("tags") or () if type(tag) is str]
        return next((each for each in conditions if type(each) is bool), True in tags or False not in tags)

    def _locked(self, folder: str, name: str) -> str:
        """The version in Chart.lock, which decides a range."""
        lock = os.path.join(folder, "Chart.lock")
        locked = _first_mapping(self.workspace.source(lock)) if os.path.exists(lock) else {}
        wanted = _first_mapping(self.workspace.source(os.path.join(folder, "Chart.yaml")))
        versions = [
            next((text(each, "version") for _, each in entries(file, "dependencies") if each.get("name") == name), "")
            for file in (wanted, locked)
        ]
        return "" if re.fullmatch(r"v?\d+\.\d+\.\d+", versions[0]) else versions[1]


def _first_mapping(source: SourceText) -> Object:
    documents = source.documents
    if source.error:
        raise RenderError(f"{source.name} cannot be read: {source.error}")
    return documents[0].data if documents and type(documents[0].data) is dict else {}


def _default_layers(folder: str, workspace: Workspace) -> list[Layer]:
    path = os.path.join(folder, "values.yaml")
    return file_layers(workspace.source(path)) if os.path.exists(path) else []


def _nested_layer(layer: Layer, under: KeyPath) -> Layer:
    data, locate = layer.data, layer.locate
    for key in reversed(under):
        data = {str(key): data}
    return Layer(data, (lambda path: locate(path[len(under) :])) if locate else None)


def _template_with_stand_ins(chart: str, release: HelmRelease, scratch: str, workspace: Workspace) -> str:
    """For a chart that has only its defaults: if it insists on values, each gets a placeholder."""
    try:
        return _template(chart, release, scratch, workspace)
    except RenderError as error:
        changed = [_make_optional(os.path.join(top, name)) for top, _, names in os.walk(chart) for name in names]
        if isinstance(error, programs.ProgramFailed) and any(changed):
            return _template(chart, release, scratch, workspace)
        raise


def _make_optional(staged_file: str) -> bool:
    """Edits a file of the scratch copy so that it requires no value. Returns whether it had to."""
    if staged_file.endswith("values.schema.json"):
        os.unlink(staged_file)
        return True
    if f"{os.sep}templates{os.sep}" not in staged_file:
        return False

    def optional(action: re.Match[str]) -> str:
        # `default` takes its arguments in the same order. The line breaks stay, for the numbers in helm's errors.
        replacement = 'default "__REQUIRED__"'
        return _REQUIRED_CALL.sub(
            lambda call: replacement + "\n" * call[0].count("\n") if call[1] else call[0], action[0]
        )

    before = SourceText(staged_file).text
    after = _ACTION.sub(optional, before) if "required" in before else before
    if after != before:
        with open(staged_file, "w", encoding="utf-8", newline="") as file:
            file.write(after)
    return after != before


def _template(chart: str, release: HelmRelease, scratch: str, workspace: Workspace) -> str:
    options = workspace.options
    arguments = [
        "template",
        f"--name-template={_checked_name(release.name)}",
        f"--namespace={release.namespace or 'default'}",
    ]
    for index, layer in enumerate(release.layers):
        values = os.path.join(scratch, f"values-{index}.yaml")
        with open(values, "w", encoding="utf-8") as file:
            file.write(stream([layer.data]))
        arguments.append(layer.flag or f"--values={values}")
    arguments += [] if release.skip_crds else ["--include-crds"]
    arguments += [f"--kube-version={options.kubernetes_version}"] if options.kubernetes_version else []
    arguments += [f"--api-versions={version}" for version in options.api_versions]
    # helm would fetch, or read from anywhere, what a values schema refers to.
    arguments += ["--skip-schema-validation"] if any(map(_OUTSIDE_REFERENCE.search, _schemas(chart))) else []
    return programs.run("helm", [*arguments, "--", chart], options.timeout).decode(errors="replace")


def _checked_name(name: str) -> str:
    """helm runs a name as a template, with functions that read the environment."""
    name = re.sub(r"\$\{[^{}]*\}", "unknown", name)
    if not re.fullmatch(r"[a-z0-9][-a-z0-9.]{0,52}", name):
        raise RenderError(f"{name[:80]!r} is not a valid release name")
    return name


def _schemas(chart: str) -> Iterator[bytes]:
    files = (
        [chart]
        if os.path.isfile(chart)
        else [os.path.join(top, name) for top, _, names in os.walk(chart) for name in names]
    )
    for path in files:
        if path.endswith("values.schema.json"):
            yield _unescaped(SourceText(path).text.encode())
        elif path.endswith(".tgz"):
            try:
                with tarfile.open(path) as archive:
                    yield from _archived_schemas(archive, 0)
            except (tarfile.TarError, EOFError, OSError):
                raise RenderError(f"{os.path.basename(path)} is not a chart archive") from None


def _archived_schemas(archive: tarfile.TarFile, depth: int) -> Iterator[bytes]:
    for member in archive:
        if not member.isfile() or not (file := archive.extractfile(member)):
            continue
        if member.size > 20_000_000 or depth > _MAX_NESTED_CHARTS:
            raise tarfile.TarError
        if member.name.endswith("values.schema.json"):
            yield _unescaped(file.read())
        elif member.name.endswith(".tgz"):
            with tarfile.open(fileobj=file) as inner:
                yield from _archived_schemas(inner, depth + 1)


def _unescaped(schema: bytes) -> bytes:
    return re.sub(rb"\\u00([0-7][0-9a-fA-F])", lambda match: bytes([int(match[1], 16)]), schema)


def _by_template(output: str) -> Iterator[tuple[str, str]]:
    before, *parts = _SOURCE_COMMENT.split(output)
    yield "", before
    yield from zip(parts[::2], parts[1::2], strict=True)


def _dependency_line(chart_file: SourceText, under: KeyPath) -> Position:
    """A template in an archive cannot be pointed at, but the version that brought it can."""
    listed = entries(_first_mapping(chart_file), "dependencies")
    paths = [path for path, each in listed if under and under[0] in (each.get("alias"), each.get("name"))]
    return chart_file.locate(0, (*paths[0], "version")) if paths else Position(chart_file)


def _blamed_line(message: str, folder: str, workspace: Workspace) -> Position | None:
    match = re.search(r"[\w.-]+/(templates/[\w./-]*\w)(?::(\d+))?", message)
    if not match or not os.path.isfile(path := os.path.join(folder, match[1])):
        return None
    source = workspace.source(path)
    return Position(source, source.line_starts[min(max(int(match[2] or 1), 1), len(source.line_starts)) - 1])
