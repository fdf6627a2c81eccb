"""The settings in .karplint.yaml."""

import json
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from karplint import __version__
from karplint.clusters import ClusterSettings, Evidence, OtherNodes
from karplint.clusters.saved_files import SavedCrds, SavedInstanceTypes, SavedPrices
from karplint.files.conventions import Conventions, Role
from karplint.files.listing import Patterns, has_manifest_name
from karplint.files.snapshot import Snapshot
from karplint.karpenter.providers import parse_release
from karplint.kube import KeyPath, Object, Taint, dig, mapping, sequence, walk
from karplint.loading.config import selectors
from karplint.loading.config.named_paths import MayName, NamedPaths, nowhere
from karplint.loading.config.own_file import OwnFile
from karplint.model import SourceText
from karplint.report.findings import Severity
from karplint.sources.workspace import GivenVariables, Workspace
from karplint.system import KarplintError, ancestors, is_within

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
    conventions: Conventions = field(default_factory=Conventions)
    rule_folders: list[str] = field(default_factory=list)
    baseline: str = ""
    defaults: ClusterSettings = field(default_factory=ClusterSettings)
    clusters: list[ClusterSettings] = field(default_factory=list)
    may_name: MayName = nowhere
    earlier_workspace: Workspace | None = None
    """Set if this configuration is the base's. Its rules and its baseline are then read there."""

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
    return next(filter(snapshot.exists, places(start, top)), None)


def places(start: str, top: str) -> list[str]:
    """The paths at which a configuration is looked for, nearest first."""
    folders = [folder for folder in ancestors(start) if is_within(folder, top)] or [start]
    return [os.path.join(folder, name) for folder in folders for name in FILE_NAMES]


def load(
    path: str, workspace: Workspace, may_name: MayName = nowhere, copy_in: str = "", any_karplint: bool = False
) -> Config:
    """Reads a configuration file.

    With `copy_in`, its paths start at that folder of another state. With `any_karplint`, `required-version` is skipped.
    """
    file = OwnFile(workspace.for_own_file(path).source(path))
    if not any_karplint:
        # This comes first, as a file for a later karplint may have keys that this one does not know.
        _require_the_version(file)
    file.validate("config")
    data, folder, named = file.data, copy_in or os.path.dirname(path), NamedPaths(file, workspace, may_name)
    declared = [
        settings_at(named, ("clusters", name))._replace(
            name=name,
            paths=_globs(folder, given.get("paths", [])),
            destinations=tuple(given.get("destinations", ())),
            labels=given.get("labels", {}),
            annotations=given.get("annotations", {}),
            variables=_variables(named, name, copy_in),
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
        conventions=Conventions(
            [(glob, _globs(folder, [glob]), Role(role)) for glob, role in data.get("conventions", {}).items()]
        ),
        rule_folders=[named.at(("rules", index), copy_in) for index in range(len(data.get("rules", [])))],
        baseline=named.at(("baseline",), copy_in) if "baseline" in data else "",
        defaults=settings_at(named, ()),
        clusters=declared,
        may_name=may_name,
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


def settings_at(named: NamedPaths, at: KeyPath) -> ClusterSettings:
    file = named.file
    accepted = tuple(sequence(file.data, *at, "accept-deletion"))
    settings = ClusterSettings(deployer=dig(file.data, *at, "deployer") or "", accepted_deletions=accepted)
    settings = settings._replace(eks_cluster=dig(file.data, *at, "eks-cluster") or "")
    try:
        if written := file.as_written(path := (*at, "karpenter-version")):
            evidence = Evidence(parse_release(written), str(file.locate(path)), is_for_all_clusters=not at)
            settings = settings._replace(release=evidence)
        if written := file.as_written(path := (*at, "kubernetes-version")):
            settings = settings._replace(kubernetes=parse_kubernetes(written))
    except KarplintError as error:
        raise file.error(path, str(error)) from None
    if (other_nodes := dig(file.data, *at, "other-nodes")) is not None:
        settings = settings._replace(other_nodes=tuple(map(_other_nodes, sequence(other_nodes))))
    if source := _data_file(named, (*at, "instance-types")):
        settings = settings._replace(instance_types=SavedInstanceTypes(source))
    if source := _data_file(named, (*at, "prices")):
        settings = settings._replace(prices=SavedPrices(source))
    if written_crds := dig(file.data, *at, "crds"):
        listed = (pair for pair in walk(written_crds, (*at, "crds")) if type(pair[1]) is str)
        paths = {name: named.at(place) for place, name in listed}
        try:
            settings = settings._replace(crds=saved_crds(paths, named.workspace))
        except KarplintError as error:
            raise file.error((*at, "crds"), str(error)) from None
    return settings._replace(
        zones=tuple(sequence(file.data, *at, "zones")), spot_share=dig(file.data, *at, "spot-share")
    )


def saved_crds(paths: dict[str, str], repository: Workspace) -> SavedCrds:
    """`paths` has each file or folder under the name that the user gave it."""
    sources = []
    for name, path in paths.items():
        workspace = repository.for_own_file(path)
        if workspace.is_folder(path):
            inside = filter(has_manifest_name, workspace.entries(path))
            files = {os.path.join(name, one): os.path.join(path, one) for one in inside}
        elif workspace.is_file(path):
            files = {name: path}
        else:
            raise KarplintError(f"there is no file or folder {name}")
        sources += [SourceText(file, shown, snapshot=workspace.snapshot) for shown, file in files.items()]
    return SavedCrds(", ".join(paths), sources)


def _data_file(named: NamedPaths, at: KeyPath) -> SourceText | None:
    if not (name := dig(named.file.data, *at)):
        return None
    workspace = named.workspace.for_own_file(saved := named.at(at))
    if not workspace.is_file(saved):
        raise named.file.error(at, f"there is no file {name}")
    return SourceText(saved, name, snapshot=workspace.snapshot)


def _variables(named: NamedPaths, cluster: str, copy_in: str) -> GivenVariables:
    file, at = named.file, ("clusters", cluster)
    names = sequence(file.data, *at, "var-files")
    paths = _globs(copy_in or os.path.dirname(file.source.path), sequence(file.data, *at, "paths"))
    files = tuple(named.at((*at, "var-files", index), copy_in) for index in range(len(names)))
    # In another state, a file may not exist yet.
    for index, path in enumerate(() if copy_in else files):
        if not named.workspace.is_file(path):
            raise file.error((*at, "var-files", index), f"there is no file {names[index]}")
    texts = {
        name: json.dumps(value) if type(value) in (dict, list, bool) else file.as_written((*at, "vars", name))
        for name, value in mapping(file.data, *at, "vars").items()
    }
    assignments = tuple(f"{name}={text}" for name, text in texts.items())
    return GivenVariables(files, assignments, cluster, lambda path: bool(paths.verdict(path)))


def _other_nodes(nodes: Object) -> OtherNodes:
    return OtherNodes(mapping(nodes, "labels"), tuple(map(Taint.of, sequence(nodes, "taints"))))


def _globs(folder: str, globs: list[str]) -> Patterns:
    return Patterns(folder, [re.sub(r"^\./", "/", glob) for glob in globs])
