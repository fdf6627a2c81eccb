"""The `helm` options of an Application's source."""

import os
import re

from karplint.errors import closest
from karplint.findings import Severity
from karplint.kube.objects import Object, dig, entries, is_placeholder, mapping, sequence, string
from karplint.sources.argocd.source import Source, is_on_a_default_branch, is_the_work_tree, sources_of
from karplint.sources.gaps import Gap, Reason
from karplint.sources.manifest import Bundle
from karplint.sources.programs import RenderError
from karplint.sources.reading.source_text import Position
from karplint.sources.render.helm_values import ChartSettings, Layer, inline_layers, parameter_layer
from karplint.sources.workspace import Workspace


def has_values(source: Source) -> bool:
    return any(dig(source.options, "helm", key) for key in ("valueFiles", "values", "parameters"))


def settings_of(source: Source, folder: str | None, bundle: Bundle, workspace: Workspace) -> ChartSettings:
    """`folder` is that of the chart, or None for a remote one. Raises RenderError."""
    application, options = source.application, mapping(source.options, "helm")
    settings = ChartSettings(
        string(options, "releaseName") or application.name[:53].rstrip("-.") or "release",
        string(options, "namespace") or bundle.namespace,
        skip_crds=options.get("skipCrds") is True,
        files=set(application.origin.inputs()),
        assumption=application.origin.assumption,
    )
    _ValuesFiles(source, folder, bundle, workspace).add_to(settings)
    # Argo CD uses valuesObject in place of values, not on top of it.
    inline = "valuesObject" if options.get("valuesObject") is not None else "values"
    try:
        settings.layers += inline_layers(application, source.path_of("helm", inline))
    except RenderError:
        if workspace.options.for_cluster or not is_placeholder(options[inline]):
            raise
        settings.assumption = "Some values depend on the cluster, and were not read."
    settings.layers += [_parameter(source, int(path[-1]), given) for path, given in entries(options, "parameters")]
    return settings


def _parameter(source: Source, index: int, given: Object) -> Layer:
    value = given.get("value", "")
    value = str(value).lower() if type(value) is bool else str(value)
    as_string = given.get("forceString") is True
    return parameter_layer(
        string(given, "name"), value, as_string, lambda _path: source.locate("helm", "parameters", index, "value")
    )


class _ValuesFiles:
    def __init__(self, source: Source, folder: str | None, bundle: Bundle, workspace: Workspace) -> None:
        self.source, self.folder, self.bundle, self.workspace = source, folder, bundle, workspace

    def add_to(self, settings: ChartSettings) -> None:
        options = mapping(self.source.options, "helm")
        for index, name in enumerate(map(str, sequence(options, "valueFiles"))):
            file = self._find(name)
            if file and os.path.isfile(file):
                settings.add_file(self.workspace.source(file))
                self.bundle.consumed.add(file)
            elif options.get("ignoreMissingValueFiles") and (file or not is_placeholder(name)):
                continue
            elif file:
                raise RenderError(f"its values file {name} does not exist")
            elif name != "values.yaml":
                settings.assumption = f"The values file {name} was not read."
                self._note_absent(name, self.source.locate("helm", "valueFiles", index))

    def _find(self, name: str) -> str | None:
        """None where the file is in another repository, or depends on the cluster."""
        if "://" in name or "\0" in name or re.search(r"\$\{|\$ARGOCD_|\*", name):
            return None
        if name.startswith(("$", "/")):
            return self.workspace.follow(name.partition("/")[2], self.bundle.top_home)
        path = os.path.normpath(os.path.join(self.folder, name)) if self.folder else None
        return path if path and self.workspace.contains(path) else None

    def _note_absent(self, name: str, position: Position) -> None:
        chart_files = self.workspace.files_in(self.folder) if self.folder else []
        # The source that a name such as $values/prod.yaml starts in.
        lenders = [other.options for other in sources_of(self.source.application)]
        lender = next((options for options in lenders if name.startswith(f"${options.get('ref')}/")), None)
        if lender and (help := self._help_if_it_belongs_here(name.partition("/")[2], lender)):
            message = f"the values file {name} of {self.source.application} does not exist, so the sync fails"
            severity = None if is_the_work_tree(lender, self.workspace) else Severity.WARNING
            self.bundle.gaps.append(Gap(Reason.RENDER_FAILED, position, message, help, severity, chart_files))
        elif self.folder or "karpenter" in string(self.source.options, "chart"):
            self.bundle.skip(position, f"the values file {name}", "it is not in this repository", inputs=chart_files)

    def _help_if_it_belongs_here(self, relative: str, lender: Object) -> str | None:
        """What to do about a missing values file, if it was plainly meant to be in this repository."""
        is_elsewhere = self.workspace.is_this_repository(string(lender, "repoURL")) is False
        if (
            is_elsewhere
            or not is_on_a_default_branch(lender)
            or is_placeholder(relative)
            or re.search(r"[*\0]", relative)
        ):
            return None
        parent = self.workspace.follow(os.path.dirname(relative), self.bundle.top_home)
        below = self.workspace.files_in(parent) if parent else []
        neighbours = [os.path.basename(file) for file in below if os.path.dirname(file) == parent]
        if meant := closest(os.path.basename(relative), neighbours, 0.85):
            return f"did you mean {meant}?"
        is_here = is_the_work_tree(lender, self.workspace) or (neighbours and os.path.dirname(relative))
        return "add the file, or correct its name" if is_here else None
