"""Karpenter's own release: the way to it, and what goes with it."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.aws.joined import on_kubernetes
from karplint.checks.install.chart_values import NOT_NEEDED
from karplint.checks.problem import Problem, Related
from karplint.clusters import Cluster
from karplint.karpenter import Release, chart_values, releases, upgrade_steps, upgrades
from karplint.kube import KeyPath, entries, mapping, sequence, string
from karplint.model import Manifest
from karplint.report.findings import Severity
from karplint.sources.deployers import deployer_of
from karplint.sources.installs import labelled_release


def unsafe_path(change: Change) -> Iterator[Problem]:
    if not (place := _place(change.after)):
        return
    after, before = change.after.release, _release_before(change)
    running = change.live.definitions if change.live else []
    stored = [sequence(definition.obj, "status", "storedVersions") for definition in running]
    stores_only_v1 = bool(stored) and all(versions == ["v1"] for versions in stored)
    hazard = upgrades.hazard(before, after, stores_only_v1=stores_only_v1) if before else None
    # Where webhooks are stranded, ownership/leaks-on-upgrade says more.
    if hazard and not (hazard.severity is Severity.WARNING and change.before and change.before.webhooks):
        yield Problem(
            *place,
            f"the move from Karpenter {before} to {after} is not safe",
            notes=(hazard.why,),
            help=hazard.remedy,
            severity=hazard.severity,
        )
    elif after in releases.ONLY_V1 and any("v1beta1" in versions for versions in stored):
        yield Problem(
            *place,
            f"Karpenter {after} cannot run while objects are stored as v1beta1",
            notes=("The live CRDs list v1beta1 in status.storedVersions, so the API server refuses the new ones.",),
            help=f"run {releases.LAST_CONVERTING} until storedVersions lists only v1",
        )
    # In a preview, the CRDs that are there will move with the controller.
    yield from _mismatched_definitions(change, _previewed_from(change.after) or after)
    if before and before.line != after.line:
        yield from _definitions_left_behind(change.after, before, place)


def known_issue(change: Change) -> Iterator[Problem]:
    if not (place := _place(change.after)):
        return
    after, before = change.after.release, _release_before(change)
    if after in releases.KNOWN_ISSUES and change.after.installs:
        better = next(release for release in releases.LAST_PATCHES if release > after)
        is_new = before != after and (before is not None or change.previous is not None)
        yield Problem(
            *place,
            f"upstream warns against Karpenter {after}",
            notes=(releases.KNOWN_ISSUES[after],),
            help=f"use {better}",
            severity=None if is_new else Severity.INFO,
        )
    if before and before < after and (why := upgrades.may_drift_all_nodes(before, after)):
        yield Problem(
            *place,
            f"the upgrade to Karpenter {after} may replace every node",
            notes=(why,),
            help="check each pool's budgets first (karplint plan)",
        )


def steps(change: Change) -> Iterator[Problem]:
    if not (place := _place(change.after)):
        return
    after, before = change.after.release, _release_before(change)
    if before and (found := upgrade_steps.between(before, after)):
        yield Problem(*place, f"the upgrade from Karpenter {before} to {after} has steps outside Git", notes=(*found,))


def unsupported_kubernetes(change: Change) -> Iterator[Problem]:
    cluster, minor = change.after, change.after.kubernetes
    supported = releases.supported_kubernetes(cluster.evidence.release) if cluster.evidence else None
    if not supported or not minor or minor in supported or not (place := _place(cluster)):
        return
    fitting = [release for release in releases.KNOWN if minor in (releases.supported_kubernetes(release) or ())]
    help = ""
    if fitting:
        help = "use Karpenter " + (f"{fitting[0]} or later" if minor > supported[-1] else f"{fitting[-1]} or earlier")
    message = f"Karpenter {cluster.release} does not support Kubernetes 1.{minor}"
    note = f"It supports 1.{supported[0]} to 1.{supported[-1]}."
    yield on_kubernetes(Problem(*place, message, notes=(note,), help=help), cluster)


def ignored_value(change: Change) -> Iterator[Problem]:
    for install in change.after.installs:
        values = install.manifest.origin.values
        if values and install.release and install.release not in releases.READS_SETTINGS_AWS:
            for name in mapping(values, "settings", "aws"):
                new = "interruptionQueue" if name == "interruptionQueueName" else name
                if new not in mapping(values, "settings"):
                    message = f"the chart of Karpenter {install.release} ignores settings.aws.{name}"
                    path, label = ("values", "settings", "aws", name), "has no effect after 0.32"
                    severity = Severity.INFO if name in NOT_NEEDED else None
                    problem = Problem(install.manifest, path, message, label, severity=severity)
                    is_read = chart_values.is_read(
                        ("settings", new), "karpenter", min(install.release, releases.NEWEST)
                    )
                    problem.help = (
                        f"move it to settings.{new}" if is_read else "remove it; the chart has no such setting"
                    )
                    problem.label_follows_field = True
                    yield problem


def _place(cluster: Cluster) -> tuple[Manifest, KeyPath] | None:
    """Where to report a fault of the release: on the install, or failing that on the first object that depends on it.

    None if no release was found, or if it is borrowed from a neighbour, on whose install the fault is then reported.
    """
    if not cluster.evidence:
        return None
    if cluster.installs:
        return cluster.installs[0].manifest, cluster.installs[0].path
    if not cluster.resources_with_facts:
        return None
    is_borrowed = (cluster.view.lender or cluster.view.agreed_release) and not cluster.settings.release
    return None if is_borrowed else (cluster.resources_with_facts[0].manifest, ("apiVersion",))


def _release_before(change: Change) -> Release | None:
    """What is running outranks what Git said."""
    states = [state for state in (change.live, change.before) if state and state.evidence]
    states.sort(key=lambda state: not state.installs)
    return states[0].release if states else _previewed_from(change.after)


def _previewed_from(cluster: Cluster) -> Release | None:
    """The install's release, where --karpenter-version asks what a newer one would do."""
    installed = cluster.own_install.release if cluster.own_install else None
    is_asked = cluster.evidence and cluster.evidence.is_from_the_flag
    return installed if is_asked and installed and installed < cluster.release else None


def _definitions_left_behind(cluster: Cluster, before: Release, place: tuple[Manifest, KeyPath]) -> Iterator[Problem]:
    if not cluster.definitions or not all(definition.origin.is_never_upgraded for definition in cluster.definitions):
        return
    after, other_way = cluster.release, deployer_of(cluster.definitions[0].bundle).way_to_upgrade_crds
    # Those CRDs store another version, or call a conversion webhook that is gone.
    is_broken = releases.stored_version(before) != releases.stored_version(after) or (
        releases.converts(before) and not releases.converts(after)
    )
    yield Problem(
        *place,
        f"Karpenter moves from {before} to {after}, but its CRDs stay as they are",
        notes=("Helm installs the CRDs of a chart's crds/ folder once, and does not upgrade them.",),
        help=(other_way and f"{other_way}, or ") + "install the chart karpenter-crd too",
        severity=None if is_broken else Severity.WARNING,
    )


def _mismatched_definitions(change: Change, release: Release) -> Iterator[Problem]:
    if not change.after.installs:
        return
    install, reported = change.after.installs[0], set()
    for definition in change.after.definitions:
        versions = entries(definition.obj, "spec", "versions")
        stored = next((string(version, "name") for _, version in versions if version.get("storage")), "")
        labelled = labelled_release(definition) if definition.origin.is_sketch else None
        own = labelled[0] if labelled else None
        is_broken = stored in ("v1", "v1beta1") and stored != releases.stored_version(release)
        if (not is_broken and own in (None, release, install.release)) or (own, stored) in reported:
            continue
        reported.add((own, stored))
        is_risky = (own and own.line != release.line) or change.previous
        yield Problem(
            definition,
            ("spec", "versions"),
            f"Karpenter's CRDs {f'are of {own}' if own else f'store {stored}'}, but its controller is {release}",
            help="give both charts the same version",
            severity=None if is_broken else Severity.WARNING if is_risky else Severity.INFO,
            related=(Related(install.manifest, install.path, "the controller"),),
        )
