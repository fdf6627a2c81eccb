"""The plugin's `generate`: render, check, and either print the objects or block the sync."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from karplint.change.change import Change
from karplint.cli.plugin.rendering import render_folder
from karplint.cli.plugin.sidecar import Sidecar
from karplint.clusters import ClusterSettings, Extent, Group, grouping, settings_for
from karplint.engine.pipeline import judge
from karplint.engine.suppress import NoSuppressions
from karplint.files.work_tree import WorkTree
from karplint.kube.yaml.writer import stream
from karplint.loading.config import config as configuration
from karplint.loading.config.config import Config
from karplint.loading.config.request import Request
from karplint.loading.coverage import Coverage
from karplint.loading.state import State, flag_settings
from karplint.loading.survey import Survey
from karplint.model import Bundle, SourceKind
from karplint.report import escape, words
from karplint.report.findings import Finding, Severity
from karplint.sources.argocd import plugin_parameters
from karplint.sources.index.discovery import Index
from karplint.sources.index.entry import Entry
from karplint.sources.index.expansion import Expansion
from karplint.sources.session import Session
from karplint.sources.workspace import RenderOptions, Workspace
from karplint.system import KarplintError

_MOST_SHOWN = 20


class Verdict(NamedTuple):
    manifests: str | None
    """None if the sync is blocked."""
    message: str


def generate(folder: str, env: Mapping[str, str], sidecar: Sidecar, session: Session) -> Verdict:
    listed = _listed_parameters(env)
    parameters = plugin_parameters.parse(listed)
    workspace = _workspace(folder, env, sidecar, session)
    rendered = render_folder(folder, listed, env, workspace)
    if not rendered.manifests and not parameters.allow_empty:
        raise KarplintError(
            "the source renders no objects, which would prune the application; "
            "if that is meant, set the parameter allow-empty"
        )
    objects = [manifest.obj for manifest in rendered.manifests]
    session.own_inputs.update(sidecar.rule_folders)
    index = _with_child_applications(rendered, workspace)
    request = Request(
        kubernetes_version=workspace.options.kubernetes_version or None,
        rule_folders=tuple(sidecar.rule_folders),
        fail_on=parameters.fail_on or sidecar.fail_on,
    )
    own = replace(request, karpenter_version=parameters.karpenter_version or None)
    report = judge(_survey(index, workspace, _repository_config(folder, workspace), own, sidecar), own)
    blocking = _against_the_floor(index, workspace, request, sidecar)
    if (parameters.mode or sidecar.mode) != "audit":
        blocking[:0] = _blocking(report.findings, report.fail_on)
    if blocking:
        unique = {finding.fingerprint: finding for finding in blocking}
        return Verdict(None, _describe("blocked this sync", list(unique.values())))
    shown = [finding for finding in report.findings if finding.severity is not Severity.INFO]
    message = _describe("lets this sync pass", shown) if shown else ""
    return Verdict(stream(objects), message)


def _listed_parameters(env: Mapping[str, str]) -> Any:
    try:
        return json.loads(env.get("ARGOCD_APP_PARAMETERS") or "null") or []
    except (ValueError, RecursionError):
        raise KarplintError("ARGOCD_APP_PARAMETERS is not a JSON list") from None


def _workspace(folder: str, env: Mapping[str, str], sidecar: Sidecar, session: Session) -> Workspace:
    options = RenderOptions(
        fetch_charts=sidecar.fetch_charts,
        timeout=sidecar.timeout,
        memory=sidecar.memory,
        kubernetes_version=env.get("KUBE_VERSION", "").rstrip("+"),
        api_versions=tuple(filter(None, env.get("KUBE_API_VERSIONS", "").split(","))),
        for_cluster=True,
    )
    root, prefix = _top_of_the_copy(folder, env.get("ARGOCD_APP_SOURCE_PATH", ""))
    return Workspace(session, WorkTree(root), root, options=options, prefix=prefix)


def _with_child_applications(rendered: Bundle, workspace: Workspace) -> Index:
    """A child Application is rendered in its own turn. Here it only tells of Karpenter's charts."""
    [entries] = Expansion(workspace).grow([Entry.of(rendered)])
    for child in entries[1:]:
        child.bundle.doubts = [doubt for doubt in child.bundle.doubts if not doubt.rule_id]
    return Index(entries)


def _against_the_floor(index: Index, workspace: Workspace, request: Request, sidecar: Sidecar) -> list[Finding]:
    """The findings of the rules that the sidecar enforces, whatever the repository says."""
    if not sidecar.enforce:
        return []
    floor = replace(request, select=tuple(sidecar.enforce), baseline="")
    surveyed = _survey(index, workspace, Config(workspace.root), floor, sidecar)
    return _blocking(judge(surveyed, floor, NoSuppressions()).findings, sidecar.fail_on)


def _blocking(findings: list[Finding], fail_on: str) -> list[Finding]:
    """The rules on a sync only warn: the plugin does not see the Application, and Argo CD reports what fails."""
    return [one for one in findings if one.reaches(fail_on) and not one.rule.startswith("sync/")]


def _top_of_the_copy(folder: str, source_path: str) -> tuple[str, str]:
    """The top of what Argo CD has sent, and its path in the repository.

    With --plugin-use-manifest-generate-paths, that is not the root, but any folder on the way to the source.
    """
    above = [name for name in os.path.normpath(source_path).split(os.sep) if name not in ("", ".")]
    while above and os.path.basename(folder) == above[-1] and os.path.dirname(folder) != os.sep:
        folder = os.path.dirname(folder)
        above.pop()
    return folder, "/".join(above)


def _repository_config(folder: str, workspace: Workspace) -> Config:
    path = configuration.find(folder, workspace.root, workspace.snapshot)
    # The sidecar's version is not the repository's choice, and an upgrade of it must not stop every sync.
    return configuration.load(path, workspace, any_karplint=True) if path else Config(workspace.root)


def _survey(index: Index, workspace: Workspace, config: Config, request: Request, sidecar: Sidecar) -> Survey:
    def settings_of(group: Group) -> ClusterSettings:
        # The pin is for where this Application goes. A child that installs Karpenter shows its own release.
        has_own_install = any(install.manifest.origin.is_sketch for install in group.installs)
        pins = [] if has_own_install else [sidecar.pinned]
        settings = settings_for(
            group.name, [*pins, flag_settings(request, workspace.session), *config.clusters, config.defaults]
        )
        return settings._replace(deployer=SourceKind.ARGOCD)

    # Other Applications deliver to the same cluster, and may hold what seems to be missing.
    clusters = grouping.clusters_in(index, workspace, config.clusters, settings_of, Extent.ONE_SOURCE)
    return Survey(State(config, Coverage(workspace.root), workspace, index, clusters), list(map(Change, clusters)))


def _describe(outcome: str, findings: list[Finding]) -> str:
    """Argo CD's UI runs lines together, so each finding stands by itself."""
    lines = [f"karplint {outcome}, with {words.counted(len(findings), 'finding')}:"]
    for number, finding in enumerate(findings[:_MOST_SHOWN], 1):
        place = f"{finding.repository_file}:{finding.line}"
        lines.append(f"({number}) {finding.severity}[{finding.rule}] {place}: {finding.message}. Fix: {finding.help}.")
    if len(findings) > _MOST_SHOWN:
        lines.append(f"... and {len(findings) - _MOST_SHOWN} more.")
    return "".join(escape.terminal(line) + "\n" for line in lines)
