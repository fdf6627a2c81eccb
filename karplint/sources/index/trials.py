"""A chart that nothing installs is tried with the values that lie beside it, and failing that with its pools on."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from karplint.files.conventions import Role
from karplint.kube import KeyPath, Object, dig, mapping, merged, nested, spell
from karplint.model import Bundle, Position, SourceKind
from karplint.sources import catalogue, subject
from karplint.sources.argocd.parameters import replaced
from karplint.sources.context import Context
from karplint.sources.gotemplate.syntax import placeholder
from karplint.sources.index import recall
from karplint.sources.index.entry import Entry
from karplint.sources.programs import RenderError
from karplint.sources.render import helm_switches, output
from karplint.sources.render.helm_values import ChartSettings, Layer, combined, file_layers, standalone_settings
from karplint.sources.render.recipes import LocalChart
from karplint.sources.render.table import render
from karplint.sources.render.tools import CHART_FILE
from karplint.sources.subject import Concern
from karplint.sources.unread import definitions
from karplint.sources.workspace import Workspace

_VALUES_FILE = re.compile(r"(values[-_.][^/]+|[^/]+[-_.]values|values/[^/]+|ci/[^/]*values)\.ya?ml")
_NOT_FOR_HELM = re.compile(r"secret|sops|\.enc\.|schema", re.I)
_TAG = re.compile(r"\{\{(.*?)\}\}")


class Trial(NamedTuple):
    files: Sequence[str] = ()
    """Weakest first."""
    catalogue: str = ""
    add_on: Sequence[str | int] = ()
    """The path of the chart's entry in that catalogue."""

    @property
    def named_after(self) -> str:
        return self.files[-1] if self.files else self.catalogue


def trials_of(folder: str, catalogues: list[str], workspace: Workspace) -> list[Trial]:
    """Empty for a chart that does not concern Karpenter. `catalogues` are those that may list the chart."""
    key, context = recall.key_of(["trials", folder, catalogues], workspace), Context(workspace.for_one_source())
    record = recall.recalled(key, context)
    record = record or recall.remembered(key, context, _trials(folder, catalogues, context.workspace))
    return list(map(Trial._make, record.result))


def _trials(folder: str, catalogues: list[str], workspace: Workspace) -> list[Trial]:
    names = {path: os.path.relpath(path, folder) for path in workspace.files_in(folder)}
    candidates = (
        path for path, name in names.items() if _VALUES_FILE.fullmatch(name) and not _NOT_FOR_HELM.search(name)
    )
    beside = {path: role for path in candidates if (role := _role_in(folder, path, workspace)) is not Role.TEMPLATE}
    if not (beside or catalogues) or not _concerns_karpenter(names, workspace):
        return []
    shared = [path for path, role in beside.items() if role is Role.SHARED]
    own = [
        Trial([path] if beside[path].reaches_no_cluster else [*shared, path]) for path in beside if path not in shared
    ]
    listed = [trial for path in catalogues for trial in _in_a_catalogue(folder, path, workspace)]
    return [*(own or ([Trial(shared)] if shared else [])), *listed]


def _concerns_karpenter(names: dict[str, str], workspace: Workspace) -> bool:
    texts = {name: workspace.source(path).searchable_text for path, name in names.items()}
    concern = subject.concern_of(*texts.values())
    return (
        concern is Concern.KARPENTER
        or subject.names_pools(texts.get(CHART_FILE, ""))
        or any(subject.is_illegible(text) for name, text in texts.items() if name.startswith(f"templates{os.sep}"))
        or (concern is Concern.DELIVERY and any(map(subject.names_pools, texts.values())))
    )


def _in_a_catalogue(folder: str, path: str, workspace: Workspace) -> Iterator[Trial]:
    """GitOps Bridge keeps further values in default/addons/NAME/, and the like for each environment and cluster."""
    for ending, at in catalogue.add_ons_in(workspace.source(path)):
        if folder.endswith(ending):
            below = workspace.files_in(folder.removesuffix(ending)) if ending.count("/") > 1 else []
            files = [file for file in below if file.endswith(f"/addons/{at[-1]}/values.yaml")]
            shared = [file for file in files if f"/default/addons/{at[-1]}/" in file][:1]
            own = [Trial([*shared, file], path, at) for file in files if file not in shared]
            yield from own or [Trial(shared, path, at)]


def has_sample_values(entry: Entry, workspace: Workspace) -> bool:
    """Such values show how a chart can be used, where those of an environment show how it is used."""
    values = os.path.join(entry.home, entry.summary.variant)
    return bool(entry.summary.variant) and _role_in(entry.home, values, workspace).reaches_no_cluster


def _role_in(chart: str, values_file: str, workspace: Workspace) -> Role:
    return workspace.conventions.role_of(values_file, chart, test_is_a_stage=True)


def with_values(folder: str, listed: Sequence[Any], context: Context) -> list[Bundle]:
    workspace, trial = context.workspace, Trial._make(listed)
    name = workspace.relative(trial.named_after).removeprefix(workspace.relative(folder) + "/")
    bundle = Bundle(SourceKind.CHART, f"chart {workspace.shown(folder)} with {name}", folder, variant=name)
    bundle.note_guess(f"Nothing here installs this chart, so it was tried with {name}.")
    settings = standalone_settings(folder, workspace, use_flags=False)
    try:
        for path in trial.files:
            settings.add_file(workspace.source(path))
    except RenderError as error:
        at, inputs = Position(workspace.source(trial.named_after)), _files_of(folder, settings, workspace)
        bundle.doubts.append(output.failure(at, bundle.label, error, inputs, is_excused=True))
        return [bundle]
    if trial.catalogue:
        _add_the_catalogues_values(trial, settings, workspace)
    render(LocalChart(folder, settings), bundle, workspace)
    return [bundle]


def _files_of(folder: str, settings: ChartSettings, workspace: Workspace) -> set[str]:
    """The values of the chart's other trials are no input of this one."""
    own = (path for path in workspace.files_in(folder) if not _VALUES_FILE.fullmatch(os.path.relpath(path, folder)))
    return {*settings.files, *own}


def _add_the_catalogues_values(trial: Trial, settings: ChartSettings, workspace: Workspace) -> None:
    source, at = workspace.source(trial.catalogue), (*trial.add_on, "valuesObject")
    written = mapping(source.documents[0].data, *at)
    values = replaced(written, lambda text: _TAG.sub(lambda tag: placeholder(tag[1]), text))
    settings.layers.append(Layer(values, lambda path: source.locate(0, at + path)))
    settings.files.add(source.path)


def by_itself(folder: str, use_flags: bool, may_switch: bool, context: Context) -> list[Bundle]:
    workspace = context.workspace

    def rendered(switches: Object) -> Bundle:
        bundle = Bundle(SourceKind.CHART, f"chart {workspace.shown(folder)}", folder)
        settings = standalone_settings(folder, workspace, use_flags)
        settings.layers += [Layer(switches)] if switches else []
        render(LocalChart(folder, settings), bundle, workspace)
        return bundle

    plain = rendered({})
    switches = {} if use_flags or not may_switch else _switches(folder, _kinds_in(plain), workspace)
    values: Object = {}
    for path, value in switches.items():
        values = merged(values, nested(path, value))
    if not switches or not _kinds_in(switched := rendered(values)) > _kinds_in(plain):
        return [plain]
    shown = ", ".join(
        f"{spell(path)}={str(value).lower() if value is True else value}" for path, value in switches.items()
    )
    switched.note_guess(f"The chart's pools are off by default, and were turned on: {shown}.")
    return [switched]


def _kinds_in(bundle: Bundle) -> set[str]:
    return {manifest.kind for manifest in bundle.manifests}.intersection(definitions.KINDS)


def _switches(folder: str, rendered_kinds: set[str], workspace: Workspace) -> dict[KeyPath, Any]:
    defaults = os.path.join(folder, "values.yaml")
    try:
        values = combined(file_layers(workspace.source(defaults))) if workspace.exists(defaults) else {}
    except RenderError:
        return {}
    switches: dict[KeyPath, Any] = {}
    for path in workspace.all_files_in(os.path.join(folder, "templates")):
        text = workspace.source(path).text
        for found in definitions.in_text(text) if "Node" in text else ():
            if found.kind not in rendered_kinds:
                switches |= helm_switches.switches_before(text, found.start, values)
    return {path: value for path, value in switches.items() if type(dig(values, *path)) not in (dict, list)}
