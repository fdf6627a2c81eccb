"""Turns one release of a helmfile into a recipe."""

import hashlib
import re
from functools import partial

from karplint.kube import Object, dig, entries, has_placeholder, is_placeholder, mapping, sequence, string, walk
from karplint.kube.yaml.scalars import WORDS
from karplint.model import Bundle, Position, SourceText
from karplint.sources import subject
from karplint.sources.fields import named, unknown_in
from karplint.sources.gotemplate.syntax import printed
from karplint.sources.helmfile import inheritance
from karplint.sources.helmfile.state import HelmfileState, may_be_missing
from karplint.sources.helmfile.templates import position_of
from karplint.sources.programs import RenderError
from karplint.sources.render import output, remote_chart
from karplint.sources.render.helm_values import ChartSettings, Layer, file_layers, file_parameter_layer, set_layer
from karplint.sources.render.recipes import LocalChart, Overlay, PlainFiles, Recipe, RemoteChart
from karplint.sources.render.table import render
from karplint.sources.render.tools import is_chart, kustomization_in
from karplint.sources.workspace import Workspace

_KNOWN_FIELDS = named(
    "name namespace chart version installed installedTemplate condition inherit kubeContext kubeVersion apiVersions "
    "values valuesTemplate secrets set setString setTemplate missingFileHandler skipSchemaValidation "
    # These decide when and how it is installed.
    "labels needs hooks wait waitForJobs waitRetries timeout atomic force cleanupOnFail createNamespace historyMax "
    "devel verify keyring recreatePods skipDeps skipRefresh disableValidation disableValidationOnInstall "
    "disableOpenAPIValidation suppressDiff deleteWait deleteTimeout cascade takeOwnership description"
)
_KNOWN_SETTINGS = named(
    "values environments bases helmDefaults helmfiles kubeContext namespace chart repositories commonLabels releases "
    "apiVersions kubeVersion hooks templates defaultInherit missingFileHandler missingFileHandlerConfig lockFilePath "
    "helmBinary kustomizeBinary"
)
_KNOWN_IN_AN_ENVIRONMENT = named("values secrets kubeContext missingFileHandler missingFileHandlerConfig mergeStrategy")
# A later one may use an earlier one.
_EXPANDED_AGAIN = (
    "labels",
    "name",
    "namespace",
    "chart",
    "version",
    "labels",
    "installedTemplate",
    "values",
    "secrets",
    "setTemplate",
)
_DEFAULTS_THAT_CHANGE_OBJECTS = ("args", "syncArgs", "postRenderer", "reuseValues")


class ListedRelease:
    def __init__(self, written: Object, source: SourceText, state: HelmfileState, workspace: Workspace) -> None:
        self._source, self._state, self._workspace = source, state, workspace
        self._options = inheritance.completed(written, state.settings)
        self._options |= {key: state.settings[key] for key in ("namespace", "chart") if state.settings.get(key)}
        self.name, self.kube_context = string(self._options, "name"), string(self._options, "kubeContext")
        found = re.search(rf"""name: *["']?{re.escape(self.name)}(?![\w.-])""", source.text)
        self._position = Position(source, *found.span()) if found else position_of(source, ("releases",))

    def fill(self, bundle: Bundle) -> None:
        try:
            self._expand_its_own_templates()
            bundle.is_left_alone = not inheritance.is_selected(self._options, self._state.selectors)
            if bundle.is_left_alone or not self._is_installed(bundle):
                return
            bundle.follows = {f"release {str(name).rpartition('/')[2]}" for name in sequence(self._options, "needs")}
            defaults = mapping(self._state.settings, "helmDefaults")
            takes_ownership = self._options.get("takeOwnership", defaults.get("takeOwnership"))
            bundle.adopts_objects = _as_a_switch(takes_ownership) is True
            render(self._recipe(bundle), bundle, self._workspace)
        except RenderError as error:
            failure = output.failure(self._position, bundle.label, error, self._chart_files(), is_excused=True)
            is_named_so = "karpenter" in string(self._options, "chart")
            bundle.doubts.append(failure.hiding_pools_if(is_named_so))
        if bundle.manifests:
            self._note_what_is_not_modelled(bundle)

    @property
    def _data(self) -> Object:
        about: Object = {key.title(): string(self._options, key) for key in ("name", "namespace", "chart")}
        settings = self._state.settings
        about["KubeContext"] = self.kube_context or string(settings, "helmDefaults", "kubeContext")
        about["Labels"] = {key: _as_text(value) for key, value in self._options["labels"].items()}
        about["ChartVersion"] = _as_text(self._options.get("version", ""))
        overrides = {key[0].upper() + key[1:]: string(settings, key) for key in ("namespace", "chart", "kubeContext")}
        return self._state.data | overrides | {"Release": about}

    def _locate(self, *keys: str | int) -> Position:
        return position_of(self._source, keys, self._position.start)

    def _expand_its_own_templates(self) -> None:
        """helmfile expands some fields once more, with the release itself among the data."""
        templated = sequence(self._options, "valuesTemplate")
        self._options["values"] = [*templated, *sequence(self._options, "values")]
        for key in _EXPANDED_AGAIN:
            parts = walk(self._options.get(key), (key,))
            found = [(path, text) for path, text in parts if type(text) is str and "{{" in text]
            if key == "values":
                # Inline values may hold the templates of a chart, and stay as they are.
                found = [(path, text) for path, text in found if len(path) <= 2 or int(path[1]) < len(templated)]
            expanded = self._state.templates.expand([text for _, text in found], self._data, self._source)
            for (path, _), text in zip(found, expanded, strict=True):
                dig(self._options, *path[:-1])[path[-1]] = text

    def _is_installed(self, bundle: Bundle) -> bool:
        switch = self._options.get("installedTemplate", self._options.get("installed", True))
        condition = string(self._options, "condition")
        is_enabled = dig(self._state.data, "Values", *condition.split(".")) if condition else True
        if has_placeholder([switch, is_enabled]):
            bundle.note_unseen(f"whether {bundle.label} is installed", str([switch, is_enabled]))
        bundle.is_left_alone = not (is_enabled is True or is_placeholder(is_enabled))
        return _as_a_switch(switch) is not False and not bundle.is_left_alone

    def _local_folder(self) -> str | None:
        try:
            folder = self._state.templates.path_of(chart) if (chart := string(self._options, "chart")) else ""
        except RenderError:
            return None
        return folder if self._workspace.is_folder(folder) else None

    def _chart_files(self) -> set[str]:
        folder = self._local_folder()
        return set(self._workspace.files_in(folder)) if folder else set()

    def _recipe(self, bundle: Bundle) -> Recipe:
        bundle.namespace = string(self._options, "namespace")
        if folder := self._local_folder():
            bundle.home = folder
            bundle.consumed.add(folder)
            if is_chart(folder, self._workspace):
                return LocalChart(folder, self._settings(bundle))
            if kustomization_in(folder, self._workspace):
                return Overlay(folder)
            return PlainFiles(self._workspace.files_in(folder))
        repository, _, name = string(self._options, "chart").rpartition("/")
        urls = {string(one, "name"): string(one, "url") for _, one in entries(self._state.settings, "repositories")}
        version = str(self._options.get("version", ""))
        position = self._locate("version") if "version" in self._options else self._position
        chart = RemoteChart(urls.get(repository, repository), name, version, position, None, ChartSettings(self.name))
        # The values of a chart that will not be rendered need not be worked out.
        is_rendered = (
            remote_chart.is_karpenters(chart, [])
            or subject.names_pools(name)
            or self._workspace.options.fetch_charts
            or remote_chart.published_from(chart, self._workspace)
        )
        return chart._replace(settings=self._settings(bundle)) if is_rendered else chart

    def _settings(self, bundle: Bundle) -> ChartSettings:
        options = mapping(self._state.settings, "helmDefaults") | self._state.settings | self._options
        settings = ChartSettings(
            string(options, "name"),
            bundle.namespace,
            keeps_old_crds=True,
            skip_schema=_as_a_switch(options.get("skipSchemaValidation")) is True,
            kubernetes_version=str(options.get("kubeVersion") or ""),
            api_versions=tuple(map(str, sequence(options, "apiVersions"))),
        )
        for entry in sequence(self._options, "values"):
            if type(entry) is dict:
                settings.layers.append(Layer(entry, lambda path: self._locate("values", *path)))
                continue
            for file in self._state.files_named(str(entry), may_be_missing(options)):
                bundle.consumed.add(file.path)
                settings.layers += self._layers_of(file)
        for field in ("setTemplate", "set", "setString"):
            parameters = (self._parameter(field, given) for _, given in entries(self._options, field))
            settings.layers += filter(None, parameters)
        settings.files = set(self._state.templates.files)
        for name in [*self._state.secrets, *map(str, sequence(self._options, "secrets"))]:
            settings.assumption = f"The encrypted values in {name} were not read."
            content = "".join(file.text for file in self._state.files_named(name, is_optional=True))
            bundle.note_unseen(f"the encrypted file {name}", hashlib.sha256(content.encode()).hexdigest())
        if self._local_folder() and any(has_placeholder(layer.data) for layer in settings.layers):
            settings.assumption = settings.assumption or "Some values are filled in only when helmfile runs."
        return settings

    def _layers_of(self, file: SourceText) -> list[Layer]:
        if not file.path.endswith(".gotmpl"):
            return file_layers(file)
        data = self._data
        data["Release"]["Labels"] = inheritance.labels_of(self._options)
        # helm gets the whole text, and merges its documents.
        expanded = SourceText("", file.name, given=self._state.templates.text_from(file, data))
        return [Layer(layer.data, partial(position_of, file)) for layer in file_layers(expanded)]

    def _parameter(self, field: str, given: Object) -> Layer | None:
        """helmfile passes over one without a value."""
        name, value = string(given, "name"), "" if given.get("value") is None else _escaped(given["value"])
        if not value and (file := string(given, "file")):
            return file_parameter_layer(name, self._state.templates.open(file))
        if not value and (listed := ",".join(map(_escaped, sequence(given, "values")))):
            value = "{" + listed + "}"
        assignment = f"{_escaped(name)}={value}"
        return set_layer(assignment, field == "setString", lambda _path: self._locate(field)) if value else None

    def _note_what_is_not_modelled(self, bundle: Bundle) -> None:
        for path in unknown_in({key: value for key, value in self._options.items() if value}, _KNOWN_FIELDS):
            bundle.note_partial(self._locate(*path), f"karplint does not model {path[0]}")
        settings = self._state.settings
        environment = mapping(settings, "environments", self._state.environment)
        paths = [*unknown_in(settings, _KNOWN_SETTINGS), *unknown_in(environment, _KNOWN_IN_AN_ENVIRONMENT)]
        paths += [("helmDefaults", key) for key in _DEFAULTS_THAT_CHANGE_OBJECTS if dig(settings, "helmDefaults", key)]
        for path in paths:
            bundle.note_partial(position_of(self._state.source, path), f"karplint does not model {path[-1]}")
        for source in dict.fromkeys(self._state.templates.incomplete):
            bundle.note_partial(Position(source), "a block of this template depends on what only helmfile can know")


def _as_a_switch(value: object) -> object:
    """Where a field must be a boolean, helmfile takes `yes` and `no` for one too."""
    return WORDS.get(value, value) if type(value) is str else value


def _as_text(value: object) -> str:
    return str(value) if type(value) is int else printed(value)


def _escaped(value: object) -> str:
    """A placeholder stays as it is, so that it is still seen to be one."""
    text = _as_text(value)
    return re.sub(r"," if is_placeholder(text) else r"[{},]", r"\\\g<0>", text)
