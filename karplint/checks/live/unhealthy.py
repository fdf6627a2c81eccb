"""Turns what the live export reports into a cause, and a line in Git."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.checks.problem import NAME, Problem, Related
from karplint.clusters import Cluster, Resource, health
from karplint.clusters.health import Condition, conditions_of
from karplint.clusters.pods.launchers import launchers_of
from karplint.karpenter import labels
from karplint.kube import KeyPath, dig, label, mapping
from karplint.kube.live import last_change, time_in
from karplint.model import Manifest
from karplint.report.findings import Severity
from karplint.report.words import counted
from karplint.system import grouped

_TEMPLATE: KeyPath = ("spec", "template")
_REQUIREMENTS: KeyPath = (*_TEMPLATE, "spec", "requirements")
_IDENTITY = ("role", "instanceProfile")
# A node usually registers within two minutes. Karpenter gives up after fifteen.
_TIME_TO_REGISTER = timedelta(minutes=5)
# For a condition or a reason: the class's fields that it is about, and what to do.
_NOT_READY = {
    "SubnetsReady": (("subnetSelectorTerms",), "correct the terms, or tag the subnets"),
    "SecurityGroupsReady": (("securityGroupSelectorTerms",), "correct the terms, or tag the security groups"),
    "AMIsReady": (("amiSelectorTerms", "amiFamily"), "select an image that exists in this region, for this Kubernetes"),
    "InstanceProfileReady": (_IDENTITY, "name a role that exists, and that the controller may pass"),
    "CapacityReservationsReady": (("capacityReservationSelectorTerms",), "select a reservation that exists"),
    "PlacementGroupReady": (("placementGroupSelector",), "select a placement group that exists"),
    "TagValidationFailed": (("tags",), "remove the tag that Karpenter keeps for itself"),
    "UserDataSizeLimitExceeded": (("userData",), "shorten the user data"),
    "RunInstancesAuthCheckFailed": (_IDENTITY, "let the controller run instances, and pass this role"),
    "CreateFleetAuthCheckFailed": ((), "give the controller's role ec2:CreateFleet"),
    "CreateLaunchTemplateAuthCheckFailed": ((), "give the controller's role ec2:CreateLaunchTemplate"),
}
_DRIFT_OF_THE_CLASS = {
    "AMIDrift": (("amiSelectorTerms", "amiFamily"), "the class now selects another image"),
    "SubnetDrift": (("subnetSelectorTerms",), "the class no longer selects the subnet"),
    "SecurityGroupDrift": (("securityGroupSelectorTerms",), "the class now selects other security groups"),
    "CapacityReservationDrift": (("capacityReservationSelectorTerms",), "the class no longer selects the reservation"),
    "PlacementGroupDrift": (("placementGroupSelector",), "the class now selects another placement group"),
    "NodeClassDrift": ((), "the class was edited"),
}
_DRIFT_OF_THE_POOL = {
    "NodePoolDrifted": (_TEMPLATE, "the pool's template was edited"),
    "RequirementsDrifted": (_REQUIREMENTS, "the pool's requirements no longer allow it"),
    "InstanceTypeNotFound": (_REQUIREMENTS, "the instance type is no longer on offer"),
}


def unhealthy(change: Change) -> Iterator[Problem]:
    assert change.live
    for in_git in change.after.every_class:
        if running := change.running(in_git):
            yield from (_not_ready(in_git, running, one) for one in health.failures_of_class(running.manifest))
    staying = (one for one in change.live.of_kind("NodeClaim") if not dig(one.obj, "metadata", "deletionTimestamp"))
    claims = grouped((label(claim.obj, labels.NODEPOOL), claim) for claim in staying)
    for pool in change.after.pools:
        own, node_class = claims.get(pool.name, []), change.after.likely_class_of(pool)
        stuck = list(_without_a_node(pool, node_class, own, change.live))
        yield from (*stuck, *_drifted(pool, node_class, own))
        if running := change.running(pool):
            yield from _at_its_limit(pool, running, change)
            yield from () if stuck else _failing(pool, node_class, running)


def _not_ready(node_class: Resource, running: Resource, condition: Condition) -> Problem:
    fields, advice = _NOT_READY.get(condition.reason) or _NOT_READY.get(condition.type, ((), ""))
    problem = _at_field(node_class, fields, f"{node_class} is not ready, so its pools launch nothing: {condition}")
    problem.help, problem.related = advice, (_status(running.manifest),)
    if any(dig(node_class.stored, "spec", field) != dig(running.stored, "spec", field) for field in fields):
        problem.severity, problem.notes = Severity.INFO, ("Git has another value than the cluster, which may mend it.",)
    return problem


def _without_a_node(
    pool: Resource, node_class: Resource | None, claims: list[Manifest], live: Cluster
) -> Iterator[Problem]:
    failed, unregistered, of_unknown_age = [], [], []
    for claim in claims:
        conditions = conditions_of(claim)
        launched, registered = conditions.get("Launched"), conditions.get("Registered")
        if launched and launched.status != "True":
            failed += [(claim, launched)] if launched.reason not in ("", "AwaitingReconciliation") else []
        elif registered and registered.status != "True":
            is_overdue = _is_overdue(claim, live)
            unregistered += [claim] if is_overdue else []
            of_unknown_age += [claim] if is_overdue is None else []
    if failed:
        message = f"{counted(len(failed), 'claim')} of {pool} could not be launched: {failed[0][1]}"
        advice = "allow more types, zones or capacity types, or mend what the message names"
        yield Problem(pool.manifest, _REQUIREMENTS, message, help=advice, related=(_status(failed[0][0]),), at_key=True)
    if waiting := unregistered or of_unknown_age:
        problem = _never_registered(pool, node_class, f"{_names(waiting)} launched, and never registered", waiting[0])
        if not unregistered:
            problem.severity = Severity.INFO
            problem.notes += ("The export does not show how long ago that was. A node takes a minute or two.",)
        yield problem


def _never_registered(pool: Resource, node_class: Resource | None, what: str, evidence: Manifest) -> Problem:
    problem = _at_field(node_class or pool, _IDENTITY, f"the nodes of {pool} do not join the cluster: {what}")
    problem.notes = ("The export does not say why. The usual causes are the role, the network and the user data.",)
    problem.help = "check that the role has an access entry, and that the subnets and security groups reach the API"
    problem.related = (_status(evidence),)
    return problem


def _is_overdue(claim: Manifest, live: Cluster) -> bool | None:
    """An export has no date, but it is no older than the latest time in it. None if that tells nothing."""
    created = time_in(dig(claim.obj, "metadata", "creationTimestamp"))
    if created is None:
        return None
    latest = live.derived(_latest_times)
    if latest and latest[0][0] - created >= _TIME_TO_REGISTER:
        return True
    is_recent = any(time > created - _TIME_TO_REGISTER for time, other in latest if other is not claim)
    return False if is_recent else None


def _latest_times(live: Cluster) -> list[tuple[datetime, Manifest]]:
    """The two objects that changed last."""
    found = [(time, manifest) for manifest in live.manifests if (time := last_change(manifest.obj))]
    return sorted(found, key=lambda pair: pair[0], reverse=True)[:2]


def _drifted(pool: Resource, node_class: Resource | None, claims: list[Manifest]) -> Iterator[Problem]:
    drifts = ((conditions_of(claim).get("Drifted"), claim) for claim in claims)
    by_reason = grouped((drift.reason, claim) for drift, claim in drifts if drift and drift.status == "True")
    budgets = [one for one in pool.budgets or () if one.is_zero and not one.window and "Drifted" in one.reasons]
    for reason, drifted in by_reason.items():
        title = f"{_names(drifted)} of {pool} {'has' if len(drifted) == 1 else 'have'} drifted"
        if reason in _DRIFT_OF_THE_CLASS:
            fields, why = _DRIFT_OF_THE_CLASS[reason]
            problem = _at_field(node_class or pool, fields, f"{title}: {why}")
        else:
            path, why = _DRIFT_OF_THE_POOL.get(reason, (NAME, reason or "Karpenter gives no reason"))
            problem = Problem(pool.manifest, path, f"{title}: {why}", at_key=path != NAME)
        problem.related = (_status(drifted[0]),)
        if budgets:
            problem.related += (
                Related(pool.manifest, (*budgets[0].path, "nodes"), "this keeps it from being replaced"),
            )
            problem.help = "lift the budget for Drifted, or replace the node by hand"
        else:
            problem.help = "wait for its replacement; if that does not come, look for a pod that cannot be evicted"
        yield problem


def _at_its_limit(pool: Resource, running: Resource, change: Change) -> Iterator[Problem]:
    """By the limits in Git, so that a change which raises them passes."""
    launcher = launchers_of(change.after)[pool]
    types = 0 if launcher.may_launch_unknown_types else launcher.launchable
    exhausted = None if launcher.is_static else next(health.exhausted_limits(launcher, running.manifest, types), None)
    if exhausted:
        yield Problem(
            pool.manifest,
            ("spec", "limits", exhausted.resource),
            f"{pool} is at its limit, and launches no further node: {exhausted}",
            help="raise the limit, or move workloads to another pool",
            related=(Related(running.manifest, ("status", "resources", exhausted.resource), "what is running"),),
        )


def _failing(pool: Resource, node_class: Resource | None, running: Resource) -> Iterator[Problem]:
    """What the pool itself reports. A class that is not ready has its own finding."""
    failed = {name: one for name, one in conditions_of(running.manifest).items() if one.status == "False"}
    related = (_status(running.manifest),)
    if (registration := failed.get("NodeRegistrationHealthy")) and registration.reason == "RegistrationFailed":
        yield _never_registered(pool, node_class, "its latest claims never registered", running.manifest)
    elif registration:
        message = f"the latest claims of {pool} could not be launched: {registration}"
        yield Problem(pool.manifest, _REQUIREMENTS, message, related=related, at_key=True)
    if invalid := failed.get("ValidationSucceeded"):
        yield Problem(pool.manifest, _TEMPLATE, f"{pool} is not ready: {invalid}", related=related, at_key=True)
    if (unready := failed.get("NodeClassReady")) and node_class is None:
        path = (*_TEMPLATE, "spec", "nodeClassRef", "name")
        yield Problem(pool.manifest, path, f"{pool} is not ready, because of its class: {unready}", related=related)


def _at_field(resource: Resource, fields: tuple[str, ...], message: str) -> Problem:
    field = next((field for field in fields if field in mapping(resource.manifest.obj, "spec")), "")
    return Problem(resource.manifest, ("spec", field) if field else NAME, message, at_key=bool(field))


def _status(manifest: Manifest) -> Related:
    return Related(manifest, ("status", "conditions"), f"the status of {manifest}")


def _names(claims: list[Manifest]) -> str:
    return f"the claim{'s' * (len(claims) > 1)} {some_of((claim.name for claim in claims), 'and')}"
