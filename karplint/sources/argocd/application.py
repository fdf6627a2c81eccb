"""Turns the sources of an Application into recipes."""

import os
import re
from collections.abc import Iterator

from karplint.files.snapshot import Kind
from karplint.kube import dig, is_placeholder, mapping, string
from karplint.model import (
    DECLARE_THE_CLUSTERS,
    Bundle,
    Cause,
    Doubt,
    Hidden,
    InvalidSetting,
    Manifest,
    Reach,
    Relevance,
    SourceKind,
)
from karplint.sources import subject
from karplint.sources.argocd import directory, helm_options, known_fields, kustomize_options, overrides
from karplint.sources.argocd.registration import IN_CLUSTER, destination_of
from karplint.sources.argocd.source import InvalidSource, Source, sources_of, with_plugin_parameters
from karplint.sources.context import Context
from karplint.sources.fields import note_unknown
from karplint.sources.programs import PastALimit, RenderError
from karplint.sources.render import output
from karplint.sources.render.recipes import LocalChart, PlainFiles, Recipe, RemoteChart
from karplint.sources.render.table import render
from karplint.sources.render.tools import Tool, is_chart, kustomization_in, tool_for
from karplint.sources.workspace import Workspace
from karplint.system import closest, is_within

_TOOLS = {"helm": Tool.HELM, "kustomize": Tool.KUSTOMIZE, "directory": Tool.NONE}
_MOST_NAMES_TO_SUGGEST_FROM = 1000
_FOR_ITS_TOOL = "correct the path, or remove the options"


def declare(application: Manifest, _context: Context) -> Iterator[Bundle]:
    yield bundle_of(application, str(application))


def bundle_of(application: Manifest, label: str, unknown_clusters: str = "") -> Bundle:
    """`unknown_clusters` names the destination where the Application has only a placeholder for it."""
    parent, name = application.bundle, destination_of(application.obj)
    namespace = string(application.obj, "spec", "destination", "namespace")
    name = unknown_clusters if unknown_clusters and is_placeholder(name) else name
    destination = parent.destination if not name or name in IN_CLUSTER else name
    return Bundle(SourceKind.ARGOCD, label, parent.home, parent, namespace, destination, application)


def fill(application: Manifest, bundle: Bundle, context: Context) -> None:
    note_unknown(application, ("spec",), known_fields.APPLICATION, bundle)
    for source in sources_of(application):
        try:
            _render_source(source, bundle, context)
        except RenderError as error:
            bundle.doubts.append(_failure(source, error, bundle, context.workspace))
            if isinstance(error, InvalidSource) and source.options.get("chart"):
                invalid = InvalidSetting(application, source.path_of(*error.keys), error.message, error.help)
                bundle.invalid_settings.append(invalid)
            elif isinstance(error, InvalidSource):
                source.note_invalid(error.keys, error.message, error.help, bundle, context.workspace)


def rendered_in(workspace: Workspace, application: Manifest, like: Bundle, top: Bundle) -> Bundle:
    """What an Application that is no longer in Git would deliver from another state of the files."""
    namespace = string(application.obj, "spec", "destination", "namespace")
    bundle = Bundle(SourceKind.ARGOCD, like.label, top.home, top, namespace, like.destination, application)
    fill(application, bundle, Context(workspace.for_one_source()))
    return bundle


def _failure(source: Source, error: RenderError, bundle: Bundle, workspace: Workspace) -> Doubt:
    files = workspace.files_in(bundle.home) if bundle.parent and bundle.home != bundle.parent.home else []
    texts = [workspace.source(path).searchable_text for path in files]
    is_ours = subject.is_named_for_pools(source.application) or subject.lead_to_pools(texts, bundle, workspace)
    position = source.locate(*(error.keys if isinstance(error, InvalidSource) else ()))
    gap = output.failure(position, f"a source of {source.application}", error, set())
    gap = gap._replace(hidden=Hidden.MAYBE_POOLS, relevance=Relevance.of(is_ours or isinstance(error, PastALimit)))
    if bundle.is_in_doubt(Reach.CHOICE | Reach.SETTINGS):
        is_guessed = bundle.is_in_doubt(Reach.CHOICE)
        substitute = "a cluster that it guessed" if is_guessed else "a part left out that depends on the cluster"
        gap = gap.hiding_pools_if(True, any(map(subject.holds_pools, texts)))
        return gap.with_a_substitute(substitute, DECLARE_THE_CLUSTERS)
    return gap


def recipe_for(source: Source, folder: str, bundle: Bundle, context: Context) -> Recipe:
    """How a source's folder is rendered. Raises RenderError."""
    workspace = context.workspace
    named = None if "plugin" in source.options else _named_tool(source)
    tool = named or tool_for(folder, workspace)
    if tool is Tool.HELM:
        if not is_chart(folder, workspace):
            raise InvalidSource("it has helm options, but its folder has no Chart.yaml", ("helm",), _FOR_ITS_TOOL)
        return LocalChart(folder, helm_options.settings_of(source, folder, bundle, workspace))
    if "plugin" in source.options and helm_options.has_values(source):
        why = "has a kustomization, which outranks a chart" if is_chart(folder, workspace) else "has no Chart.yaml"
        raise RenderError(f"Helm values were given, but the source folder {why}")
    if tool is Tool.KUSTOMIZE:
        if not kustomization_in(folder, workspace):
            raise InvalidSource(
                "it has kustomize options, but its folder has no kustomization", ("kustomize",), _FOR_ITS_TOOL
            )
        return kustomize_options.overlay_of(source, folder, bundle, workspace)
    return directory.files_of(source, folder, bundle, context)


def _named_tool(source: Source) -> Tool | None:
    """The tool that the source has options for. Raises RenderError if there are several, as Argo CD does."""
    named = [key for key in (*_TOOLS, "plugin") if any(mapping(source.options, key).values())]
    if len(named) > 1:
        why = f"it has options for both {named[0]} and {named[1]}, and Argo CD takes only one"
        raise InvalidSource(why, (named[1],), "remove one of the two")
    return _TOOLS.get(named[0]) if named else None


def _render_source(source: Source, bundle: Bundle, context: Context) -> None:
    options, workspace = source.options, context.workspace
    if chart := _remote_chart(source, bundle, workspace):
        note_unknown(source.application, source.path, known_fields.SOURCE, bundle)
        render(chart, bundle, workspace)
        return
    _note_unseen_inputs(source, bundle, workspace)
    # In the plugin, each child Application is rendered in its own turn.
    if (options.get("ref") and not options.get("path")) or workspace.options.for_cluster:
        note_unknown(source.application, source.path, known_fields.SOURCE, bundle)
        return
    # The root is meant by no path only if no block was left out, which may have had the path.
    has_a_path = bool(options) and ("path" in options or not bundle.is_in_doubt(Reach.SETTINGS))
    folder = workspace.follow(string(options, "path"), bundle.top_home, source.url) if has_a_path else None
    if folder is None or not workspace.is_folder(folder):
        _note_absent_path(source, bundle, workspace)
        return
    bundle.home = folder
    source = overrides.apply(source, folder, bundle, workspace)
    _named_tool(source)
    if (plugin := source.other_plugin) is not None:
        why, files = f"it is rendered by the plugin {plugin}".strip(), workspace.files_in(folder)
        bundle.skip(source.locate("plugin"), str(source.application), why, inputs=files, naming=plugin)
        return
    note_unknown(source.application, source.path, known_fields.SOURCE, bundle)
    source = with_plugin_parameters(source)
    before = len(bundle.manifests), len(bundle.gaps)
    recipe = recipe_for(source, folder, bundle, context)
    render(recipe, bundle, workspace)
    if (len(bundle.manifests), len(bundle.gaps)) == before and not _may_be_empty(source, recipe, workspace):
        shown, help = workspace.shown(folder), _help_for_an_empty(recipe, source, folder, workspace)
        bundle.note_empty(source.locate("path"), f"{shown} gives no objects", shown, help)


def _note_unseen_inputs(source: Source, bundle: Bundle, workspace: Workspace) -> None:
    """The work tree is read in place of whatever repository and revision the source names."""
    what = f"the source {string(source.options, 'ref') or string(source.options, 'path')}"
    if not source.is_on_a_default_branch:
        bundle.note_unseen("the targetRevision of " + what, str(source.options["targetRevision"]), Cause.OTHER_REVISION)
    if workspace.is_this_repository(source.url) is False:
        bundle.note_unseen("the repoURL of " + what, source.url, Cause.OTHER_REVISION)


def _may_be_empty(source: Source, recipe: Recipe, workspace: Workspace) -> bool:
    has_a_broken_file = isinstance(recipe, PlainFiles) and any(workspace.source(path).error for path in recipe.paths)
    return bool(
        has_a_broken_file
        or source.options.get("ref")
        or dig(source.application.obj, "spec", "syncPolicy", "automated", "allowEmpty")
        or workspace.is_this_repository(source.url) is False
    )


def _help_for_an_empty(recipe: Recipe, source: Source, folder: str, workspace: Workspace) -> str:
    if isinstance(recipe, LocalChart):
        return "check the values that turn the chart's templates on"
    if not isinstance(recipe, PlainFiles):
        return "list the manifests under resources in the kustomization"
    options = mapping(source.options, "directory")
    has_deeper_files = not options.get("recurse") and directory.selected(folder, options | {"recurse": True}, workspace)
    return "set directory.recurse to true, as its files are in subfolders" if has_deeper_files else ""


def _note_absent_path(source: Source, bundle: Bundle, workspace: Workspace) -> None:
    written, position = string(source.options, "path"), source.locate("path")
    if written and not is_placeholder(written):
        bundle.doubts.append(Doubt(Cause.MISSING_PATH, what=written))
        if help := _help_if_the_path_belongs_here(source, written, bundle, workspace):
            source.note_invalid(("path",), f"its path {written!r} does not exist", help, bundle, workspace)
    if is_placeholder(written) or (not written and bundle.is_in_doubt(Reach.SETTINGS)):
        why = "its path depends on the cluster"
    elif source.is_the_work_tree(workspace) and not bundle.is_in_doubt(Reach.CHOICE):
        bundle.note_empty(position, f"its path {written!r} does not exist", written, "correct the path")
        return
    else:
        why = f"its path {written!r} is not in this repository"
    names = f"{source.application.name} {written} {source.url}"
    bundle.skip(position, str(source.application), why, hidden=Hidden.of(subject.names_pools(names)), naming=written)


def _help_if_the_path_belongs_here(source: Source, written: str, bundle: Bundle, workspace: Workspace) -> str:
    """Empty unless the folder was plainly meant to be in this repository."""
    path, submodules = os.path.normpath(written.strip("/")), os.path.join(workspace.root, ".gitmodules")
    if workspace.is_file(submodules):
        listed = re.findall(r"^\s*path\s*=\s*(\S+)", workspace.source(submodules).text, re.M)
        if any(is_within(path, one) for one in listed):
            return ""
    above = workspace.follow(os.path.dirname(path), bundle.top_home, source.url)
    kind = workspace.kind(os.path.join(above, os.path.basename(path))) if above else Kind.MISSING
    if kind is Kind.OUTSIDE:
        return ""
    if kind is Kind.FILE:
        return "name the file's folder, and pick the file with directory.include"
    names = workspace.entries(above) if above and workspace.is_folder(above) else []
    parent = source.application.bundle
    is_its_parents = parent.is_delivered and any(
        (one.url, one.is_on_a_default_branch) == (source.url, True)
        for one in (sources_of(parent.declared_by) if parent.declared_by else ())
        if one.options.get("path")
    )
    meant = closest(os.path.basename(path), names, 0.85) if len(names) < _MOST_NAMES_TO_SUGGEST_FROM else None
    if meant and meant != os.path.basename(path):
        return f"did you mean {os.path.join(os.path.dirname(path), meant)}?"
    return "add the folder, or correct the path" if is_its_parents or source.is_the_work_tree(workspace) else ""


def _remote_chart(source: Source, bundle: Bundle, workspace: Workspace) -> RemoteChart | None:
    options = source.options
    repository, name = source.url.rstrip("/"), string(options, "chart")
    if not name and repository.startswith("oci://") and string(options, "path") in ("", "."):
        repository, _, name = repository.rpartition("/")
    elif not name and re.search(r"aws/karpenter(-provider-aws)?(\.git)?$", repository):
        name = string(options, "path").strip("/").removeprefix("charts/")
    if not name:
        return None
    whole = repository if options.get("chart") and repository.startswith("oci://") else ""
    # In an OCI registry, the path may be split anywhere between the two.
    repository, _, name = f"{repository}/{name}".rpartition("/")
    version, at = str(options.get("targetRevision") or ""), source.path_of("targetRevision")
    places = source.application.locate(at), source.application.address(at)
    settings = helm_options.settings_of(with_plugin_parameters(source), None, bundle, workspace)
    return RemoteChart(repository, name, version, *places, settings, source.locate("repoURL"), whole)
