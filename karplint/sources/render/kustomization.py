"""Reads kustomization files, to learn what a build will read before it runs."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from karplint.files.snapshot import Kind
from karplint.kube import KeyPath, Object, entries, sequence, walk
from karplint.model import Address, SourceText
from karplint.sources.render.tools import kustomization_in
from karplint.sources.workspace import Workspace
from karplint.system import deferred

RESOURCE_FIELDS = ("resources", "bases", "components")
_PLUGIN_FIELDS = ("generators", "transformers", "validators")
# Keys whose values name files, in a kustomization or in the configuration of a built-in plugin. Case does not count.
_FILE_KEYS = (
    *("path", "paths", "files", "envs", "env", "crds", "configurations", "patchesstrategicmerge"),
    *("targetfilepath", *RESOURCE_FIELDS, *_PLUGIN_FIELDS),
)
_INLINE_KEYS = (
    "helmcharts",
    "fieldspecs",
    "fields",
    "commonlabels",
    "commonannotations",
    "pairs",
    "labels",
    "annotations",
)
_REMOTE = deferred(
    r"^([a-z][a-z0-9+]*://|git::|[\w.-]+@[\w.-]+[:/]|(www\.)?(github|gitlab|bitbucket)\.(com|org)[/:])|\?ref=", re.I
)


_TEMPLATE_MARKS = ("template", "tpl", "tmpl", "in", "envsubst")
_SECRET_NAME = deferred(r"secret|credential|sops|\.enc\.|\.env$", re.I)
_LIST_ITEM = deferred(r"^[ \t]*-[ \t]+([\w./-]+)", re.M)


class MissingFile(NamedTuple):
    """A resource, or the input of a generator, that a kustomization lists and that is not there."""

    path: str
    listed_at: Address
    is_secret: bool


@dataclass(eq=False)
class Inputs:
    """Everything that one build reads."""

    kustomizations: list[SourceText] = field(default_factory=list)
    resources: list[str] = field(default_factory=list)
    patches: list[str] = field(default_factory=list)
    """Patches and other files that are not manifests, outermost first."""
    remote: list[Address] = field(default_factory=list)
    missing: list[MissingFile] = field(default_factory=list)
    stand_ins: dict[str, str] = field(default_factory=dict)
    """For a resource that is not there: the template beside it, from which a script makes it."""
    helm_charts: list[Address] = field(default_factory=list)
    without_a_target: list[Address] = field(default_factory=list)
    """The edits that are left out of a second try, because what they edit is not here."""
    folders: set[str] = field(default_factory=set)
    unreadable: list[SourceText] = field(default_factory=list)
    """Files that may name other inputs, and could not be searched for them."""
    are_all_known: bool = True
    """False if the build may name a file in a way that is not followed here. It is then kept to its own folders."""

    @property
    def files(self) -> set[str]:
        return {*self.resources, *self.patches, *(source.path for source in self.kustomizations)}


def content(source: SourceText) -> Object:
    return next((document.data for document in source.documents if type(document.data) is dict), {})


def root_of(source: SourceText) -> Address:
    """Where its `content` is."""
    return Address(source, next((index for index, one in enumerate(source.documents) if type(one.data) is dict), 0))


def path_from(source: SourceText, *names: str) -> str:
    """A path that a kustomization gives starts at its folder."""
    return os.path.normpath(os.path.join(os.path.dirname(source.path), *names))


def is_kustomization(source: SourceText) -> bool:
    """Flux's Kustomization objects are often kept under the same file name."""
    return "fluxcd.io" not in str(content(source).get("apiVersion"))


def is_a_component(source: SourceText) -> bool:
    return content(source).get("kind") == "Component"


def written_in(folder: str, workspace: Workspace) -> Object:
    """The content of a folder's kustomization. Empty if it has none."""
    path = kustomization_in(folder, workspace)
    return content(workspace.source(path)) if path else {}


def gather(source: SourceText, workspace: Workspace, additions: SourceText | None = None) -> Inputs:
    """The inputs of a kustomization, of all those that it builds on, and of what a deployer adds to it."""
    inputs = Inputs()
    _gather(source, workspace, inputs, as_patches=False)
    if additions:
        _gather_listed(Address(additions, 0), content(additions), workspace, inputs, as_patches=False)
    return inputs


def take_templates(inputs: Inputs, workspace: Workspace) -> None:
    """Lets a template that is plain YAML stand in for the missing resource that it is named after."""
    for missing in [one for one in inputs.missing if one.path in inputs.resources]:
        stem, ending = os.path.splitext(missing.path)
        names = (name for mark in _TEMPLATE_MARKS for name in (f"{missing.path}.{mark}", f"{stem}.{mark}{ending}"))
        if path := next((name for name in names if workspace.is_file(name) and not workspace.source(name).error), None):
            inputs.missing.remove(missing)
            inputs.resources[inputs.resources.index(missing.path)] = inputs.stand_ins[missing.path] = path


def _gather(source: SourceText, workspace: Workspace, inputs: Inputs, as_patches: bool) -> None:
    """With `as_patches`, what the kustomization lists configures a plugin, and is not itself delivered."""
    folder = os.path.dirname(source.path)
    if workspace.real(folder) in inputs.folders:
        return
    inputs.folders |= {folder, workspace.real(folder)}
    inputs.kustomizations.append(source)
    listed = content(source)
    if source.error:
        inputs.unreadable.append(source)
        # What a broken kustomization seems to list still tells whether it concerns Karpenter.
        listed = {"resources": _LIST_ITEM.findall(source.text)}
    # What it builds configures a plugin, so an edit could put any path there.
    inputs.are_all_known &= not as_patches or listed.keys() <= {"apiVersion", "kind", "metadata", "resources"}
    _gather_listed(root_of(source), listed, workspace, inputs, as_patches)


def _gather_listed(root: Address, listed: Object, workspace: Workspace, inputs: Inputs, as_patches: bool) -> None:
    inputs.helm_charts += [root.under(path) for path, _ in entries(listed, "helmCharts")]
    bases = []
    for path, reference in _references(listed, inputs):
        target = path_from(root.source, reference)
        is_a_resource = path[0] == "resources" and "@" not in reference and workspace.kind(target) is Kind.FILE
        if not is_a_resource and _REMOTE.search(reference):
            inputs.remote += [] if root.source.error else [root.under(path)]
        elif workspace.is_folder(target) and (base := kustomization_in(target, workspace)):
            bases.append((base, as_patches or str(path[0]).lower() not in RESOURCE_FIELDS))
        else:
            _gather_file(target, root.under(path), workspace, inputs, as_patches)
    _gather_inline_plugins(root, listed, inputs)
    for base, are_patches in bases:
        _gather(workspace.source(base), workspace, inputs, are_patches)


def _gather_file(path: str, listed_at: Address, workspace: Workspace, inputs: Inputs, as_patches: bool) -> None:
    section = str(listed_at.path[0]).lower()
    (inputs.resources if section in RESOURCE_FIELDS and not as_patches else inputs.patches).append(path)
    if section in ("resources", "bases", "secretgenerator", "configmapgenerator") and not workspace.exists(path):
        is_secret = section == "secretgenerator" or _SECRET_NAME.search(os.path.basename(path)) is not None
        inputs.missing.append(MissingFile(path, listed_at, is_secret))
    if (section in _PLUGIN_FIELDS or as_patches) and workspace.is_file(path):
        # A plugin's paths start at the kustomization that uses it, which is not the one that lists it as a resource.
        inputs.are_all_known &= not as_patches or ".." not in workspace.source(path).text
        _gather_plugin(workspace.source(path), listed_at.source, inputs)


def _gather_inline_plugins(root: Address, listed: Object, inputs: Inputs) -> None:
    for section in _PLUGIN_FIELDS:
        for index, inline in enumerate(sequence(listed, section)):
            if type(inline) is str and "\n" in inline:
                _gather_plugin(SourceText("", given=inline), root.source, inputs, root.under((section, index)))


def _gather_plugin(source: SourceText, used_by: SourceText, inputs: Inputs, host: Address | None = None) -> None:
    for index, document in enumerate(source.documents):
        for path, reference in _references(document.data, inputs):
            if _REMOTE.search(reference):
                inputs.remote.append(host or Address(source, index, path))
            else:
                inputs.patches.append(path_from(used_by, reference))
    inputs.unreadable += [host.source if host else source] if source.error else []


def _references(data: Any, inputs: Inputs) -> Iterator[tuple[KeyPath, str]]:
    for path, value in walk(data):
        keys = [step.lower() for step in path if type(step) is str]
        names_files = keys and keys[-1] in _FILE_KEYS and keys[0] not in _INLINE_KEYS and "options" not in keys
        if type(value) is not str or not names_files:
            continue
        is_inline = "\n" in value or "\0" in value or value.startswith("{")
        reference = value.partition("=")[2] if keys[-1] == "files" and "=" in value else value
        # An absolute path would lead out of the scratch copy, and kustomize tries an inline text as a path too.
        inputs.are_all_known &= not (reference.startswith("/") or (is_inline and "/.." in value))
        if not is_inline:
            yield path, reference
