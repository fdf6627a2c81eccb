"""Changes that delete claims and volumes, or a Namespace or a CRD with what is in it."""

from collections.abc import Iterator

from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.change.objects import volumes
from karplint.change.objects.fate import Fate, ObjectAction, Reason
from karplint.checks.problem import Problem
from karplint.checks.sync.problems import named, problem_of, unless_accepted
from karplint.karpenter import charts
from karplint.model import Manifest
from karplint.report.findings import Severity
from karplint.sources.deployers import deployer_of
from karplint.system import grouped


def deletes_data(change: Change) -> Iterator[Problem]:
    losses = [fate.eventual for fate in change.fates.listed if fate.eventual.is_a_loss]
    contents = grouped((fate.culprit, fate) for fate in losses if fate.reason is Reason.CONTAINER_DELETED)
    # A StatefulSet leaves its claims behind, and those go with their Namespace.
    with_claims = grouped((fate.manifest.namespace, fate) for fate in losses if volumes.makes_claims(fate.manifest))
    keepers = volumes.Keepers(change)
    for fate in losses:
        manifest = fate.old or fate.manifest
        inside = [
            *contents.get(fate, ()),
            *(with_claims.get(manifest.name, ()) if manifest.kind == "Namespace" else ()),
        ]
        if inside and manifest.name not in charts.CRDS:
            yield unless_accepted(_container(fate, inside), fate, change)
        elif fate.reason is not Reason.CONTAINER_DELETED and volumes.holds_data(manifest):
            yield unless_accepted(_volume(fate, manifest, keepers.of(manifest)), fate, change)


def _verb(fate: Fate) -> str:
    again = " and made again" if fate.action is ObjectAction.RECREATED else ""
    return f"{'is' if fate.is_certain else 'may be'} deleted{again}"


def _help(fate: Fate, manifest: Manifest) -> str:
    mark = deployer_of(manifest.bundle).way_to_keep(manifest)
    return fate.help if fate.help and fate.is_certain and fate.new else f"first {mark}, and let that reach the cluster"


def _container(fate: Fate, inside: list[Fate]) -> Problem:
    manifests = sorted({one.manifest for one in inside}, key=lambda one: (one.kind not in volumes.KINDS, str(one)))
    message = f"{fate.manifest} {_verb(fate)}, and with it {some_of(map(str, manifests), 'and')}: {fate.why}"
    return problem_of(fate, message, _help(fate, fate.old or fate.manifest))


def _volume(fate: Fate, manifest: Manifest, keeper: Manifest | None) -> Problem:
    lost = "its claims and their data" if manifest.kind == "StatefulSet" else "its data"
    size = volumes.size_of(manifest)
    what = f"{named(manifest)}{size and f' ({size})'} {_verb(fate)}"
    if keeper:
        problem = problem_of(fate, f"{what}: {fate.why}", _help(fate, manifest))
        problem.severity, problem.notes = Severity.INFO, (*problem.notes, f"The disk stays, as {keeper} has Retain.")
        return problem
    return problem_of(fate, f"{what}, with {lost}: {fate.why}", _help(fate, manifest))
