"""One source of an Application, with the parameters of karplint's own plugin read as ordinary options."""

from dataclasses import dataclass, field

from karplint.kube import KeyPath, Object, dig, entries, mapping, string
from karplint.model import Bundle, InvalidSetting, Manifest, Position
from karplint.sources.argocd import plugin_parameters
from karplint.sources.programs import RenderError
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError

DEFAULT_BRANCHES = (None, "", "HEAD", "main", "master")
_DRY_SOURCE: KeyPath = ("spec", "sourceHydrator", "drySource")


class InvalidSource(RenderError):
    """Argo CD itself fails on an option of the source."""

    def __init__(self, message: str, keys: KeyPath = (), help: str = "") -> None:
        super().__init__(message)
        self.keys, self.help = keys, help


@dataclass(frozen=True)
class Source:
    application: Manifest
    path: KeyPath
    """Where it is in the Application."""
    options: Object
    _written_at: dict[KeyPath, KeyPath] = field(default_factory=dict)
    """For an option that is written somewhere else than its own path says."""

    def path_of(self, *keys: str | int) -> KeyPath:
        """Where an option is written in the Application."""
        for length in range(len(keys), 0, -1):
            if keys[:length] in self._written_at:
                return self.path + self._written_at[keys[:length]] + keys[length:]
        return self.path + keys

    def locate(self, *keys: str | int) -> Position:
        return self.application.locate(self.path_of(*keys))

    @property
    def url(self) -> str:
        return string(self.options, "repoURL")

    @property
    def is_on_a_default_branch(self) -> bool:
        """Another branch or a tag may well have other files than the work tree."""
        return self.options.get("targetRevision") in DEFAULT_BRANCHES

    def is_the_work_tree(self, workspace: Workspace) -> bool:
        return workspace.is_this_repository(self.url) is True and self.is_on_a_default_branch

    def note_invalid(self, keys: KeyPath, why: str, help: str, bundle: Bundle, workspace: Workspace) -> None:
        """For a fault in the files that the source names, for which the work tree must stand in."""
        if self.is_on_a_default_branch and workspace.is_this_repository(self.url) is not False:
            assumption = "" if self.is_the_work_tree(workspace) else "Its repoURL is assumed to be this repository."
            bundle.invalid_settings.append(InvalidSetting(self.application, self.path_of(*keys), why, help, assumption))

    @property
    def other_plugin(self) -> str | None:
        """The name of the plugin that renders it, unless that is karplint or there is none."""
        name = string(self.options, "plugin", "name")
        return name if "plugin" in self.options and not name.startswith("karplint") else None


def sources_of(application: Manifest) -> list[Source]:
    paths = [path for path, _ in entries(application.obj, "spec", "sources")] or [("spec", "source")]
    if mapping(application.obj, *_DRY_SOURCE):
        paths = [_DRY_SOURCE]
    return [Source(application, path, mapping(application.obj, *path)) for path in paths]


def with_plugin_parameters(source: Source) -> Source:
    """Raises RenderError for parameters that the plugin would refuse."""
    if "plugin" not in source.options or source.other_plugin is not None:
        return source
    listed = dig(source.options, "plugin", "parameters") or []
    try:
        parameters = plugin_parameters.parse(listed)
    except KarplintError as error:
        raise RenderError(f"the plugin refuses it: {error}") from None
    at: dict[str, KeyPath] = {string(given, "name"): ("plugin", "parameters", *path) for path, given in entries(listed)}
    written_at: dict[KeyPath, KeyPath] = {
        ("helm", "valueFiles"): (*at.get("value-files", ()), "array"),
        ("helm", "values"): (*at.get("values", ()), "string"),
    }
    for index, name in enumerate(parameters.set):
        written_at["helm", "parameters", index, "value"] = (*at["set"], "map", name)
    return Source(source.application, source.path, source.options | parameters.as_options(), written_at)
