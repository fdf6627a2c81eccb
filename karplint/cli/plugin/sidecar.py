"""The sidecar's own configuration, which no repository can change."""

import os
from dataclasses import dataclass, field

from karplint.clusters import ClusterSettings
from karplint.engine import rules
from karplint.files.work_tree import WorkTree
from karplint.loading.config import config, selectors
from karplint.loading.config.named_paths import NamedPaths, anywhere
from karplint.loading.config.own_file import OwnFile
from karplint.model import SourceText
from karplint.sources.programs import USUAL_MEMORY
from karplint.sources.session import Session
from karplint.sources.workspace import Workspace

DEFAULT_PATH = "/home/argocd/cmp-server/config/karplint.yaml"


@dataclass
class Sidecar:
    pinned: ClusterSettings = field(default_factory=ClusterSettings)
    mode: str = "enforce"
    fail_on: str = "error"
    enforce: list[str] = field(default_factory=list)
    """The floor: rules that block at `fail_on`, whatever the repository and its parameters say."""
    rule_folders: list[str] = field(default_factory=list)
    fetch_charts: bool = False
    timeout: float = 50
    memory: int = USUAL_MEMORY


def load(path: str | None) -> Sidecar:
    if path is None and not os.path.exists(DEFAULT_PATH):
        return Sidecar()
    path = os.path.abspath(path or DEFAULT_PATH)
    # Whatever this file names, it is the operator who named it.
    workspace = Workspace(Session(), WorkTree(os.sep), os.sep)
    file = OwnFile(SourceText(path, snapshot=workspace.snapshot))
    file.validate("sidecar")
    given = {
        key.replace("-", "_"): file.data[key]
        for key in ("mode", "fail-on", "enforce", "fetch-charts", "timeout", "memory")
        if key in file.data
    }
    folders = [os.path.normpath(os.path.join(os.path.dirname(path), folder)) for folder in file.data.get("rules", ())]
    sidecar = Sidecar(config.settings_at(NamedPaths(file, workspace, anywhere), ()), rule_folders=folders, **given)
    known = rules.load(dict.fromkeys(folders))
    for index, selector in enumerate(sidecar.enforce):
        if fault := selectors.fault_in(selector, known):
            raise file.error(("enforce", index), fault)
    return sidecar
