"""The plugin's `generate`: render, check, and either print the objects or block the sync."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from karplint.engine import config as configuration
from karplint.engine.config import Config
from karplint.engine.run import check
from karplint.engine.survey import Request, Survey, flag_settings
from karplint.errors import KarplintError
from karplint.findings import Finding
from karplint.inventory import grouping
from karplint.plugin import parameters as given
from karplint.plugin import source
from karplint.plugin.sidecar import Sidecar
from karplint.report import escape, words
from karplint.sources.discovery import Discovery
from karplint.sources.expansion import Expansion
from karplint.sources.manifest import Bundle
from karplint.sources.scope import Scope
from karplint.sources.workspace import RenderOptions, Workspace
from karplint.yamlio.writer import stream

_MOST_SHOWN = 20


class Verdict(NamedTuple):
    manifests: str | None
    """None if the sync is blocked."""
    message: str


def generate(folder: str, env: Mapping[str, str], sidecar: Sidecar) -> Verdict:
    parameters = given.parse(env.get("ARGOCD_APP_PARAMETERS", ""))
    kubernetes = env.get("KUBE_VERSION", "").rstrip("+")
    api_versions = tuple(filter(None, env.get("KUBE_API_VERSIONS", "").split(",")))
    options = RenderOptions((), (), sidecar.fetch_charts, sidecar.timeout, kubernetes, api_versions, for_cluster=True)
    workspace = Workspace(_repository_root(folder, env.get("ARGOCD_APP_SOURCE_PATH", "")), options=options)
    rendered = source.render(folder, parameters, env, workspace)
    if not rendered.manifests and not parameters.allow_empty:
        raise KarplintError(
            "the source renders no objects, which would prune the application; "
            "if that is meant, set the parameter allow-empty"
        )

    with Expansion(workspace) as expansion:
        [bundles] = expansion.grow([rendered])
    for child in bundles[1:]:
        child.gaps.clear()  # A child Application is rendered in its own turn; here it only tells of Karpenter's charts.
    request = Request(
        kubernetes_version=kubernetes or None,
        rule_folders=tuple(sidecar.rule_folders),
        fail_on=parameters.fail_on or sidecar.fail_on,
    )
    own = replace(request, karpenter_version=parameters.karpenter_version or None)
    report = check(_survey(bundles, workspace, _repository_config(folder, workspace), own, sidecar), own)
    is_audit = (parameters.mode or sidecar.mode) == "audit"
    blocking = [] if is_audit else [each for each in report.findings if each.reaches(report.fail_on)]
    if sidecar.enforce:
        floor = replace(request, select=tuple(sidecar.enforce), baseline="")
        enforced = check(
            _survey(bundles, workspace, Config(workspace.root), floor, sidecar), floor, honour_suppressions=False
        )
        blocking += [each for each in enforced.findings if each.reaches(sidecar.fail_on)]
    if blocking:
        return Verdict(
            None, _describe("blocked this sync", list({each.fingerprint: each for each in blocking}.values()))
        )
    shown = [each for each in report.findings if each.severity != "info"]
    return Verdict(
        stream([each.obj for each in rendered.manifests]), _describe("lets this sync pass", shown) if shown else ""
    )


def _repository_root(folder: str, source_path: str) -> str:
    suffix = os.sep + os.path.normpath(source_path).strip(os.sep)
    return folder.removesuffix(suffix) or folder


def _repository_config(folder: str, workspace: Workspace) -> Config:
    path = configuration.find(folder, workspace.root)
    config = configuration.load(path, open_source=workspace.source) if path else Config(workspace.root)
    for each in filter(None, [*config.rule_folders, config.baseline]):
        if not workspace.contains(each):
            raise KarplintError("the repository's configuration names a path outside the repository")
    return config


def _survey(bundles: list[Bundle], workspace: Workspace, config: Config, request: Request, sidecar: Sidecar) -> Survey:
    clusters = grouping.group(bundles, workspace, config.clusters)
    for cluster in clusters:
        # The pin is for where this Application goes. A child that installs Karpenter shows its own release.
        has_own_install = any(install.manifest.origin.modelled for install in cluster.installs)
        pins = [] if has_own_install else [sidecar.pinned]
        grouping.apply_settings(cluster, [*pins, flag_settings(request), *config.clusters, config.defaults])
        cluster.deployer = "argocd"
        # Other Applications deliver to the same cluster, and may hold what seems to be missing.
        cluster.settled = False
    return Survey(config, Scope(workspace.root), workspace, Discovery(bundles), clusters)


def _describe(outcome: str, findings: list[Finding]) -> str:
    """Argo CD's UI runs lines together, so each finding stands by itself."""
    lines = [f"karplint {outcome}, with {words.counted(len(findings), 'finding')}:"]
    for number, each in enumerate(findings[:_MOST_SHOWN], 1):
        lines.append(
            f"({number}) {each.severity}[{each.rule}] {each.repository_file}:{each.line}: "
            f"{each.message}. Fix: {each.help}."
        )
    lines += [f"... and {len(findings) - _MOST_SHOWN} more."] * (len(findings) > _MOST_SHOWN)
    return "".join(escape.terminal(line) + "\n" for line in lines)
