"""Renders a chart with the real helm."""

import os
import re
from functools import partial
from typing import Any

from karplint.kube import KeyPath, Object, entries, is_placeholder, spell
from karplint.kube.yaml.writer import stream
from karplint.model import Bundle, Cause, Doubt, Position, SourceKind, SourceText
from karplint.sources.programs import ProgramFailed, RenderError
from karplint.sources.render import helm_again, helm_schemas, output, remote_chart
from karplint.sources.render.helm_archives import unpacked
from karplint.sources.render.helm_mending import A_DEPENDENCY, Mending
from karplint.sources.render.helm_stage import COPY, StagedChart
from karplint.sources.render.helm_trace import TemplateOrigin
from karplint.sources.render.helm_values import ChartSettings, first_mapping, locate_value
from karplint.sources.render.recipes import LocalChart, RemoteChart
from karplint.sources.render.running import SCRATCH, Job, result_of
from karplint.sources.render.tools import CHART_FILE
from karplint.sources.unread import bystanders
from karplint.sources.workspace import Workspace

_SOURCE_COMMENT = re.compile(r"^---\r?\n# Source: (.+)$", re.M)
_OWN_MESSAGE = re.compile(r"execution error at \([^)]*\): ")
_WORD = re.compile(r"\w+")
GIVE_VALUES = "name the chart's folder, and pass its real values with --values or --set"
_MOST_MENDINGS = 30
_Rendered = list[tuple[str, list[Object]]]
"""Each template's name, and what it gave."""


def render_local(chart: LocalChart, bundle: Bundle, workspace: Workspace) -> None:
    bundle.consumed.add(chart.folder)
    staged, mending = StagedChart(chart, bundle, workspace), None
    try:
        mending = Mending(staged, staged.stage())
        rendered, count = _rendered(mending, workspace.shown(chart.folder), workspace), len(bundle.manifests)
        _add_objects(_with_karpenter_sketched(rendered, mending, staged), staged)
        _offer_a_second_render(bundle, count, COPY, mending.files, mending.settings, workspace)
        _note_what_was_mended(mending, staged)
    except RenderError as error:
        files = set(filter(workspace.exists, staged.files))
        substitute = mending.substitute_behind(error.message) if mending and isinstance(error, ProgramFailed) else ""
        bundle.doubts.append(_failure(error, "the chart", files, substitute, staged))


def render_remote(chart: RemoteChart, bundle: Bundle, workspace: Workspace) -> None:
    settings = chart.settings
    if remote_chart.is_karpenters(chart, settings.layers):
        remote_chart.sketch(chart, bundle, settings.layers)
        return
    if folder := remote_chart.published_from(chart, workspace):
        render_local(LocalChart(folder, settings), bundle, workspace)
        return
    if not workspace.options.fetch_charts or workspace.options.for_cluster:
        remote_chart.skip(chart, bundle, settings.layers)
        return
    files = {*settings.files, chart.declared_at.source.path}
    try:
        name, archive = remote_chart.fetch(chart, workspace)
        rendered, count = _template(f"/{name}", {f"/{name}": archive}, settings, name, workspace), len(bundle.manifests)
        for obj in (obj for _, objects in rendered for obj in objects):
            bundle.add(obj, TemplateOrigin(chart.declared_at, settings.layers, (), files, settings.doubts))
        _offer_a_second_render(bundle, count, f"/{name}", {f"/{name}": archive}, settings, workspace)
    except RenderError as error:
        bundle.doubts.append(output.failure(chart.declared_at, f"the chart {chart.name}", error, files))


def _offer_a_second_render(
    bundle: Bundle, start: int, chart: str, files: dict[str, bytes], settings: ChartSettings, workspace: Workspace
) -> None:
    """The chart gave the bundle's objects from `start` on."""

    def render(chart: str, files: dict[str, bytes]) -> list[Object]:
        return [obj for _, objects in _template(chart, files, settings, "", workspace) for obj in objects]

    if bundle.kind is SourceKind.ARGOCD and (manifests := bundle.manifests[start:]):
        bundle.second_renders.append(partial(helm_again.unstable_among, manifests, chart, files, render))


def _rendered(mending: Mending, shown_as: str, workspace: Workspace) -> _Rendered:
    if not any(path.startswith((f"{COPY}/templates/", f"{COPY}/charts/", f"{COPY}/crds/")) for path in mending.files):
        return []
    for _ in range(0 if workspace.options.for_cluster else _MOST_MENDINGS):
        try:
            return _template(COPY, mending.files, mending.settings, shown_as, workspace)
        except ProgramFailed as error:
            if not mending.mend(error.message):
                raise
    return _template(COPY, mending.files, mending.settings, shown_as, workspace)


def _with_karpenter_sketched(rendered: _Rendered, mending: Mending, staged: StagedChart) -> _Rendered:
    """A vendored copy whose controller needs values that were not found is sketched, as if it were not vendored."""
    if staged.vendored_karpenter is None:
        return rendered
    chart, under = staged.vendored_karpenter
    own = (f"charts/{under[-1]}/", f"charts/{chart.name}/")
    failed = [name for name in mending.left_out if any(part in name for part in own)]
    if not any(name.endswith("/deployment.yaml") for name in failed):
        return rendered
    for name in failed:
        del mending.left_out[name]
    remote_chart.sketch(chart, staged.bundle, staged.layers, under)
    return [(name, objects) for name, objects in rendered if not any(part in name for part in own)]


def _note_what_was_mended(mending: Mending, staged: StagedChart) -> None:
    bundle, workspace, folder = staged.bundle, staged.workspace, staged.chart.folder
    chart_file = Position(workspace.source(os.path.join(folder, CHART_FILE)))
    for name in mending.helpers:
        why = "it is in a dependency that was left out, so a placeholder stands for it"
        bundle.skip(chart_file, f"the helper {name}", why, "put the dependency into the chart's charts/ folder")
    for path in mending.unset:
        why = f"its value {spell(path)} is not known, so the chart's default was used"
        bundle.note_partial(locate_value(staged.layers, path) or chart_file, why, naming=spell(path))
    for name, (error, substitute) in mending.left_out.items():
        inputs = {os.path.join(folder, name)} if workspace.is_file(os.path.join(folder, name)) else set()
        bundle.doubts.append(_failure(ProgramFailed(error), f"{name} of the chart", inputs, substitute, staged))


def _failure(error: RenderError, what: str, inputs: set[str], substitute: str, staged: StagedChart) -> Doubt:
    (folder, settings), workspace = staged.chart, staged.workspace
    position = _blamed_line(error, folder, workspace) or Position(workspace.source(os.path.join(folder, CHART_FILE)))
    # It may well render with values that were not read.
    is_excused = bool(settings.assumption) or settings.has_placeholders or settings.is_standalone
    gap = output.failure(position, f"{what} {workspace.shown(folder)}", error, inputs, is_excused)
    if substitute:
        return gap.with_a_substitute(substitute, "pass --fetch-charts" if substitute == A_DEPENDENCY else GIVE_VALUES)
    # With other values, a template may give valid YAML. Its own syntax is the same with any.
    has_real_values = not is_excused and not is_placeholder(settings.namespace)
    is_unparsable = "parse error at" in error.message or ("YAML parse error" in error.message and has_real_values)
    is_helms = not (settings.is_standalone and bystanders.is_for_another_tool(position.source))
    return gap._replace(cause=Cause.RENDER_MET_BROKEN_TEXT) if is_unparsable and is_helms else gap


def _add_objects(rendered: _Rendered, staged: StagedChart) -> None:
    (folder, settings), workspace = staged.chart, staged.workspace
    for name, objects in rendered:
        inside = name.split("/")[1:]
        path = os.path.join(folder, *inside)
        under = tuple(inside[index + 1] for index, step in enumerate(inside[:-1]) if step == "charts")
        template: SourceText | Position
        if workspace.is_file(path):
            staged.files.add(path)
            template = workspace.source(path)
        else:
            template = _dependency_line(workspace.source(os.path.join(folder, CHART_FILE)), under)
        origin = TemplateOrigin(template, staged.layers, under, staged.files, settings.doubts)
        origin.is_in_crds_folder = "crds" in inside[:-1] and "templates" not in inside
        origin.is_never_upgraded = settings.keeps_old_crds and origin.is_in_crds_folder
        for obj in objects:
            staged.bundle.add(obj, origin)


def _template(
    chart: str, copy: dict[str, bytes], settings: ChartSettings, shown_as: str, workspace: Workspace
) -> _Rendered:
    options, files = workspace.options, dict(copy)
    arguments = [f"--name-template={_checked_name(settings.name)}", f"--namespace={settings.namespace or 'default'}"]
    for index, layer in enumerate(settings.layers):
        if layer.content is not None:
            files[f"/file-{index}"] = layer.content
            arguments.append(f"{layer.flag}{SCRATCH}/file-{index}")
        elif layer.flag:
            arguments.append(layer.flag)
        else:
            files[f"/values-{index}.yaml"] = stream([layer.data]).encode()
            arguments.append(f"--values={SCRATCH}/values-{index}.yaml")
    if not settings.skip_crds:
        arguments.append("--include-crds")
    if settings.skip_tests:
        arguments.append("--skip-tests")
    if kubernetes_version := settings.kubernetes_version or options.kubernetes_version:
        arguments.append(f"--kube-version={kubernetes_version}")
    arguments += [f"--api-versions={version}" for version in settings.api_versions or options.api_versions]
    if settings.skip_schema or helm_schemas.refer_to_other_files(copy):
        arguments.append("--skip-schema-validation")
    job = Job("helm", ["template", *arguments, "--", SCRATCH + chart], files, {chart: shown_as})
    try:
        return result_of(job, lambda printed: _by_template(printed, strict=options.for_cluster), workspace)
    except ProgramFailed as error:
        raise ProgramFailed(_without_values(error.message, copy)) from None


def _without_values(message: str, chart: dict[str, bytes]) -> str:
    """A chart can put a value into its own message, with `fail` or `required`. Only the chart's own words are kept."""
    if not (start := _OWN_MESSAGE.search(message)):
        return message
    templates = b"\n".join(content for path, content in unpacked(chart).items() if "/templates/" in path)
    own = {"content", "withheld", *_WORD.findall(templates.decode(errors="replace").replace("\\n", " "))}
    return message[: start.end()] + _WORD.sub(lambda word: word[0] if word[0] in own else "***", message[start.end() :])


def _checked_name(name: str) -> str:
    """helm runs a name as a template, with functions that read the environment."""
    name = re.sub(r"\$\{[^{}]*\}|<<[^<>]*>>|\{\{ *[A-Z][A-Z0-9_]* *\}\}", "unknown", name)
    if not re.fullmatch(r"[a-z0-9][-a-z0-9.]{0,52}", name):
        raise RenderError(f"{name[:80]!r} is not a valid release name")
    return name


def _by_template(printed: bytes, strict: bool) -> list[list[Any]]:
    parts = ["", *_SOURCE_COMMENT.split(printed.decode(errors="replace"))]
    return [[name, output.objects_of(part, strict)] for name, part in zip(parts[::2], parts[1::2], strict=True)]


def _dependency_line(chart_file: SourceText, under: KeyPath) -> Position:
    """A template in an archive cannot be pointed at, but the version that brought it can."""
    for path, dependency in entries(first_mapping(chart_file), "dependencies"):
        if under and under[0] in (dependency.get("alias"), dependency.get("name")):
            return chart_file.locate(0, (*path, "version"))
    return Position(chart_file)


def _blamed_line(error: RenderError, folder: str, workspace: Workspace) -> Position | None:
    """The template line that helm's own message names."""
    match = re.search(r"[\w.-]+/(templates/[\w./-]*\w)(?::(\d+))?", error.message)
    if not match or not workspace.is_file(path := os.path.join(folder, match[1])):
        return None
    source = workspace.source(path)
    return Position(source, source.line_starts[min(max(int(match[2] or 1), 1), len(source.line_starts)) - 1])
