"""The settings in .karplint.yaml."""

import json
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from karplint import __version__
from karplint.config import selectors
from karplint.config.own_file import OwnFile
from karplint.errors import KarplintError
from karplint.findings import Severity
from karplint.inventory.resource import Evidence
from karplint.inventory.saved_crds import SavedCrds
from karplint.inventory.saved_prices import SavedPrices
from karplint.inventory.saved_types import SavedInstanceTypes
from karplint.inventory.settings import ClusterSettings, OtherNodes
from karplint.karpenter.providers import parse_release
from karplint.kube.objects import KeyPath, dig, mapping, sequence, walk
from karplint.kube.taints import Taint
from karplint.snapshot.listing import Patterns
from karplint.snapshot.paths import ancestors, is_within
from karplint.snapshot.snapshot import Snapshot
from karplint.sources.source_text import SourceText
from karplint.sources.workspace import GivenVariables, Workspace

FILE_NAMES = (".karplint.yaml", ".karplint.yml")
DEFAULT_BASELINE = ".karplint-baseline.json"


@dataclass(eq=False)
class Config:
    folder: str
    """Paths and globs start here."""
    file: OwnFile | None = None
    select: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    severities: dict[str, Severity] = field(default_factory=dict)
    fail_on: str = "warning"
    excludes: Patterns | None = None
    per_path_ignores: list[tuple[Patterns, list[str]]] = field(default_factory=list)
    rule_folders: list[str] = field(default_factory=list)
    baseline: str = ""
    defaults: ClusterSettings = field(default_factory=ClusterSettings)
    clusters: list[ClusterSettings] = field(default_factory=list)

    @property
    def data_files(self) -> list[str]:
        """The saved instance types, prices and CRDs."""
        return [source.path for settings in (self.defaults, *self.clusters) for source in settings.data_files]

    def is_karplints_own(self, path: str) -> bool:
        """Whether a file can change the findings on any other."""
        own = filter(None, (self.file.source.path if self.file else "", self.baseline, *self.data_files))
        is_named_so = os.path.basename(path) in (*FILE_NAMES, DEFAULT_BASELINE)
        return is_named_so or any(is_within(path, other) for other in (*own, *self.rule_folders))

    def excludes_path(self, path: str) -> bool:
        return bool(self.excludes and self.excludes.verdict(path))

    def ignores(self, rule_id: str, path: str) -> bool:
        return any(
            selectors.matches(rule_id, ignored) and paths.verdict(path) for paths, ignored in self.per_path_ignores
        )

    def verify_selectors(self, rule_ids: Collection[str]) -> None:
        """Possible only once the custom rules are loaded."""
        if self.file is None:
            return
        for path, value in walk(self.file.data):
            is_key = path[:1] == ("severities",) and len(path) == 2
            is_item = path[:1] in (("select",), ("ignore",), ("per-path-ignores",)) and type(value) is str
            if (is_key or is_item) and (fault := selectors.fault_in(str(path[1]) if is_key else value, rule_ids)):
                raise self.file.error(path, fault, at_key=is_key)


def find(start: str, top: str, snapshot: Snapshot) -> str | None:
    """The nearest configuration file, from a folder up to `top`."""
    folders = [folder for folder in ancestors(start) if is_within(folder, top)] or [start]
    paths = (os.path.join(folder, name) for folder in folders for name in FILE_NAMES)
    return next(filter(snapshot.exists, paths), None)


def load(path: str, workspace: Workspace, folder: str = "", any_karplint: bool = False) -> Config:
    """Its globs start at `folder`, or else at its own. With `any_karplint`, its `required-version` does not count."""
    file = OwnFile(workspace.source(path))
    if not any_karplint:
        # This comes first, as a file for a later karplint may have keys that this one does not know.
        _require_the_version(file)
    file.validate("config")
    data, folder = file.data, folder or os.path.dirname(path)
    declared = [
        settings_at(file, ("clusters", name), workspace)._replace(
            name=name,
            paths=_globs(folder, given.get("paths", [])),
            destinations=tuple(given.get("destinations", ())),
            labels=given.get("labels", {}),
            annotations=given.get("annotations", {}),
            variables=_variables(file, name, folder, workspace),
        )
        for name, given in data.get("clusters", {}).items()
    ]
    return Config(
        folder,
        file,
        select=data.get("select", []),
        ignore=data.get("ignore", []),
        severities={selector: Severity(written) for selector, written in data.get("severities", {}).items()},
        fail_on=data.get("fail-on", "warning"),
        excludes=_globs(folder, data.get("excludes", [])),
        per_path_ignores=[
            (_globs(folder, [glob]), ignored) for glob, ignored in data.get("per-path-ignores", {}).items()
        ],
        rule_folders=[_named(folder, name, workspace) for name in data.get("rules", [])],
        baseline=_named(folder, data["baseline"], workspace) if "baseline" in data else "",
        defaults=settings_at(file, (), workspace),
        clusters=declared,
    )


def _require_the_version(file: OwnFile) -> None:
    at = ("required-version",)
    if type(dig(file.data, *at)) not in (str, int, float):
        return
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    written = file.as_written(at).strip()
    try:
        # A version with no operator is exact as far as it goes: 1.2 is any 1.2.x.
        wanted = SpecifierSet(f"=={written}.*" if re.fullmatch(r"v?[\d.]*", written) else written)
    except InvalidSpecifier:
        raise file.error(at, f'{written!r} is not a version or a range; write "1.0.0" or ">=1.0,<2"') from None
    if __version__ not in wanted:
        cure = "install that, or change required-version"
        raise file.error(at, f"this is karplint {__version__}, and the configuration requires {written}; {cure}")


def parse_kubernetes(written: str) -> int:
    match = re.fullmatch(r"v?1\.([0-9]{1,3})([.+-].*)?", written.strip())
    if not match:
        raise KarplintError(f"{written!r} is not a Kubernetes version; write one like 1.33")
    return int(match[1])


def settings_at(file: OwnFile, at: KeyPath, workspace: Workspace) -> ClusterSettings:
    accepted = tuple(sequence(file.data, *at, "accept-deletion"))
    settings = ClusterSettings(deployer=dig(file.data, *at, "deployer") or "", accepted_deletions=accepted)
    try:
        if written := file.as_written(path := (*at, "karpenter-version")):
            settings = settings._replace(
                release=Evidence(parse_release(written), str(file.locate(path)), is_for_all_clusters=not at)
            )
        if written := file.as_written(path := (*at, "kubernetes-version")):
            settings = settings._replace(kubernetes=parse_kubernetes(written))
    except KarplintError as error:
        raise file.error(path, str(error)) from None
    if dig(file.data, *at, "other-nodes") is not None:
        settings = settings._replace(other_nodes=_other_nodes(file, (*at, "other-nodes")))
    if source := _data_file(file, (*at, "instance-types"), workspace):
        settings = settings._replace(instance_types=SavedInstanceTypes(source))
    if source := _data_file(file, (*at, "prices"), workspace):
        settings = settings._replace(prices=SavedPrices(source))
    if written_crds := dig(file.data, *at, "crds"):
        names = [written_crds] if type(written_crds) is str else written_crds
        try:
            paths = {name: _named(os.path.dirname(file.source.path), name, workspace) for name in names}
            settings = settings._replace(crds=saved_crds(paths, workspace))
        except KarplintError as error:
            raise file.error((*at, "crds"), str(error)) from None
    return settings._replace(zones=tuple(sequence(file.data, *at, "zones")))


def saved_crds(paths: dict[str, str], workspace: Workspace) -> SavedCrds:
    """`paths` has each file or folder under the name that the user gave it."""
    sources = []
    for name, path in paths.items():
        if workspace.is_folder(path):
            inside = [one for one in workspace.entries(path) if one.endswith((".yaml", ".yml", ".json"))]
            files = {os.path.join(name, one): os.path.join(path, one) for one in inside}
        elif workspace.is_file(path):
            files = {name: path}
        else:
            raise KarplintError(f"there is no file or folder {name}")
        sources += [SourceText(file, shown, snapshot=workspace.snapshot) for shown, file in files.items()]
    return SavedCrds(", ".join(paths), sources)


def _data_file(file: OwnFile, at: KeyPath, workspace: Workspace) -> SourceText | None:
    if not (name := dig(file.data, *at)):
        return None
    saved = _named(os.path.dirname(file.source.path), name, workspace)
    if not workspace.is_file(saved):
        raise file.error(at, f"there is no file {name}")
    return SourceText(saved, name, snapshot=workspace.snapshot)


def _named(folder: str, name: str, workspace: Workspace) -> str:
    """A configuration may name a path outside the repository, but it cannot get there through a link."""
    path = os.path.normpath(os.path.join(folder, name))
    if not is_within(path, workspace.root) and not workspace.options.for_cluster:
        workspace.snapshot.allow(path)
    workspace.snapshot.borrow(path)
    return path


def _variables(file: OwnFile, cluster: str, folder: str, workspace: Workspace) -> GivenVariables:
    at = ("clusters", cluster)
    names, paths = sequence(file.data, *at, "var-files"), _globs(folder, sequence(file.data, *at, "paths"))
    files = tuple(_named(folder, name, workspace) for name in names)
    # With a folder of its own, it is being read for the base, where a file may not exist yet.
    for index, path in enumerate(files if folder == os.path.dirname(file.source.path) else ()):
        if not workspace.is_file(path):
            raise file.error((*at, "var-files", index), f"there is no file {names[index]}")
    texts = {
        name: json.dumps(value) if type(value) in (dict, list, bool) else file.as_written((*at, "vars", name))
        for name, value in mapping(file.data, *at, "vars").items()
    }
    assignments = tuple(f"{name}={text}" for name, text in texts.items())
    return GivenVariables(files, assignments, cluster, lambda path: bool(paths.verdict(path)))


def _other_nodes(file: OwnFile, at: KeyPath) -> tuple[OtherNodes, ...]:
    return tuple(
        OtherNodes(mapping(nodes, "labels"), tuple(map(Taint.of, sequence(nodes, "taints"))))
        for nodes in sequence(file.data, *at)
    )


def _globs(folder: str, globs: list[str]) -> Patterns:
    return Patterns(folder, [re.sub(r"^\./", "/", glob) for glob in globs])
