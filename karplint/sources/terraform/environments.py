"""Pairs each root module with the sets of variables that it is run with. This loads no parser."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from karplint.files.conventions import Role
from karplint.sources.terraform.search import is_a_unit, is_configuration, seems_damaged, without_comments
from karplint.sources.workspace import GivenVariables, Workspace
from karplint.system import ancestors, grouped

_ENDINGS = (".tfvars", ".tfvars.json")
_OF_SECRETS = re.compile(r"(^|[-_.])secrets?($|[-_.])", re.I)
_NAMES_A_BACKEND = re.compile(r"(^|[-_./])backend($|[-_./])", re.I)
_SAYS_NOTHING = ("terraform", "variables", "vars", "inputs", "values", "main")
_DECLARED = re.compile(r'^[ \t]*variable[ \t]+"?([\w-]+)', re.M)
_ASSIGNED = re.compile(r'(?:^|[{,])[ \t]*"?([\w-]+)"?[ \t]*[=:]', re.M)
_OF_A_BACKEND = {"bucket", "key", "region", "profile", "dynamodb_table", "encrypt"}


class Root(NamedTuple):
    """A folder, and a set of variables."""

    file: str
    """One of the module's files, or the file of a Terragrunt unit."""
    variable_files: Sequence[str] = ()
    """The files that Terraform is given by name, weakest first."""
    assignments: Sequence[str] = ()
    """Each as NAME=VALUE."""
    environment: str = ""
    """If the module is run in several ways: the file or folder that gives this one."""
    cluster: str = ""
    """The cluster of the configuration that gives the variables."""
    is_inferred: bool = False
    """Only their place says that Terraform is given these files."""


def is_automatic(name: str) -> bool:
    """Whether Terraform reads a file of this name without being told to."""
    return name.removesuffix(".json") == "terraform.tfvars" or name.endswith((".auto.tfvars", ".auto.tfvars.json"))


class Environments:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        files = sorted([*workspace.files, *workspace.code_files])
        configuration = (path for path in files if is_configuration(path) or is_a_unit(path))
        self._configuration = grouped((os.path.dirname(path), path) for path in configuration)
        self._variable_files = grouped((self._owner_of(path), path) for path in files if path.endswith(_ENDINGS))

    def roots_of(self, file: str) -> list[Root]:
        found = [] if is_a_unit(file) else list(self._environments_of(file))
        flags, *clusters = self._workspace.variables or [GivenVariables()]
        flags = flags if self._is_for(flags, file, has_its_own=bool(found)) else GivenVariables()
        stated = [one for one in clusters if self._is_for(one, file, has_its_own=bool(found))]
        if stated or len(found) > 1:
            others = (one for one in clusters if one not in stated)
            stated += [chosen for one in others if (chosen := _with_its_environment(one, file, found))]
        if not stated and not (flags.files or flags.assignments):
            return found or [Root(file)]
        return [
            Root(file, [*one.files, *flags.files], [*one.assignments, *flags.assignments], cluster=one.cluster)
            for one in stated or [GivenVariables()]
        ]

    def _owner_of(self, path: str) -> str | None:
        return next(filter(self._configuration.__contains__, ancestors(os.path.dirname(path))), None)

    def _is_for(self, given: GivenVariables, file: str, has_its_own: bool) -> bool:
        """A file that lies in another module is for this one too, unless this one has files of its own."""
        folder, owners = os.path.dirname(file), set(map(self._owner_of, given.files)) - {None}
        if folder in owners or not (given.files or given.assignments):
            return folder in owners
        if any(given.covers(files[0]) for files in self._configuration.values()):
            return given.covers(file)
        named = {assignment.partition("=")[0] for assignment in given.assignments}
        is_used = not self._declared_in(folder).isdisjoint(named.union(*map(self._assigned_in, given.files)))
        return is_used and not (owners and has_its_own)

    def _environments_of(self, file: str) -> Iterator[Root]:
        folder = os.path.dirname(file)
        names = (os.path.relpath(path, folder) for path in self._variable_files.get(folder, ()))
        names = (
            name for name in names if not _NAMES_A_BACKEND.search(name) and (os.sep in name or not is_automatic(name))
        )
        role_of = partial(self._workspace.conventions.role_of, below=folder, test_is_a_stage=True)
        roles = {path: role_of(path) for path in (os.path.join(folder, name) for name in names)}
        paths = [path for path, role in roles.items() if not role.reaches_no_cluster and role is not Role.TEMPLATE]
        declared = self._declared_in(folder) if paths else set()
        keys = {path: assigned & declared for path in paths if _is_for_a_module(assigned := self._assigned_in(path))}
        # What a damaged file sets is not known.
        blank = (self._workspace.source(path) for path in keys if not keys[path])
        keys |= {source.path: declared for source in blank if seems_damaged(source.text) and not source.is_encrypted}
        shared = [
            path for path in keys if keys[path] and (roles[path] is Role.SHARED or _OF_SECRETS.search(stem_of(path)))
        ]
        by_folder = grouped((os.path.dirname(path), path) for path in keys if keys[path] and path not in shared)
        named: dict[str, list[str]] = {}
        for holder, listed in by_folder.items():
            # Files that set no variable twice are the parts of one environment.
            are_parts = sum(len(keys[path]) for path in listed) == len(set().union(*map(keys.__getitem__, listed)))
            is_one = are_parts and (len(listed) > 1 or stem_of(listed[0]) in _SAYS_NOTHING)
            named |= {holder: listed} if is_one else {path: [path] for path in listed}
        for name, listed in (named or {path: [path] for path in shared[:1]}).items():
            above = set(ancestors(os.path.dirname(listed[0])))
            common = [path for path in shared if os.path.dirname(path) in above and path not in listed]
            environment = os.path.relpath(name, folder) if len(named) > 1 else ""
            yield Root(file, [*common, *listed], environment=environment, is_inferred=True)

    def _declared_in(self, folder: str) -> set[str]:
        sources = [self._workspace.source(path) for path in self._configuration.get(folder, ())]
        patterns = (_ASSIGNED if source.path.endswith(".json") else _DECLARED for source in sources)
        return {name for one, pattern in zip(sources, patterns, strict=True) for name in pattern.findall(one.text)}

    def _assigned_in(self, path: str) -> set[str]:
        return set(_ASSIGNED.findall(without_comments(self._workspace.source(path).searchable_text)))


def _with_its_environment(cluster: GivenVariables, file: str, environments: list[Root]) -> GivenVariables | None:
    """For a cluster that gives no variables: its paths or its name may choose one of a root's environments."""
    if not cluster.covers(file):
        chosen = [one for one in environments if cluster.covers(one.variable_files[-1])]
        return cluster._replace(files=tuple(chosen[0].variable_files)) if len(chosen) == 1 else None
    words = {cluster.cluster, *re.split(r"[-_./]", cluster.cluster)}
    chosen = [one for one in environments if stem_of(one.environment or one.variable_files[-1]) in words]
    return cluster._replace(files=tuple(chosen[0].variable_files) if len(chosen) == 1 else ())


def stem_of(path: str) -> str:
    """Such as prod, for envs/prod.tfvars."""
    return os.path.basename(path).partition(".tfvars")[0]


def _is_for_a_module(assigned: set[str]) -> bool:
    return not ({"bucket", "key"} & assigned and assigned <= _OF_A_BACKEND)
