"""Actions that the controller calls, and that no policy of its role allows."""

from collections.abc import Iterator

from karplint.capacity.values import some_of
from karplint.change.change import Change
from karplint.checks.aws import scopes
from karplint.checks.aws.evidence import cite, classes_of, controller_of, created_role, node_roles, role_of, shown
from karplint.checks.problem import Problem
from karplint.clusters import Controller, Infrastructure
from karplint.karpenter import amis, permissions
from karplint.karpenter.permissions import PASS_ROLE, Need, Use
from karplint.model.account import ANY, Grant, IamRole, ResourceType, Statement, is_whole, may_equal, name_in
from karplint.report.findings import Severity


def missing(change: Change, built: Infrastructure) -> Iterator[Problem]:
    role = built.controller and role_of(built.controller, built)
    if not role or not built.sees_all(ResourceType.POLICIES):
        return
    grants = [grant for grant in built.possible.grants if may_equal(grant.role, role.name)]
    if not any(grant.role == role.name and grant.statements for grant in grants):
        return
    yield from _roles_not_passed(change, built, role, grants)
    if (controller := controller_of(change)) and change.after.evidence:
        yield from scopes.too_narrow(change, controller, built, lambda action: _allowing(action, grants))
        uses = set(_uses(change, controller))
        for need in permissions.NEEDS:
            lacking = [action for action in need.actions if not _allowing(action, grants)]
            if lacking and need.use in uses and change.after.release in need.releases:
                yield _lacks(change, controller, built, role, grants, need._replace(actions=tuple(lacking)))


def _allowing(action: str, grants: list[Grant]) -> list[Statement]:
    statements = (statement for grant in grants for statement in grant.statements)
    return [one for one in statements if any(may_equal(allowed.lower(), action.lower()) for allowed in one.actions)]


def _uses(change: Change, controller: Controller) -> Iterator[Use]:
    def is_unset(key: str, variable: str) -> bool:
        return controller.is_fully_read and controller.setting(key, variable).value in ("", "false")

    specs = [spec for _, spec in classes_of(change)]
    shown_by = {
        Use.ALWAYS: True,
        Use.PUBLIC_ENDPOINTS: is_unset("isolatedVPC", "ISOLATED_VPC"),
        Use.ROLE: any(spec.get("role") for spec in specs),
        Use.ALIAS: any(amis.alias_of(spec) or not spec.get("amiSelectorTerms") for spec in specs),
        Use.QUEUE: controller.queue.value not in ("", ANY),
        Use.CLUSTER_LOOKUP: is_unset("clusterEndpoint", "CLUSTER_ENDPOINT")
        or any(amis.effective_family(spec) == "AL2023" for spec in specs),
        Use.RESERVATIONS: any(spec.get("capacityReservationSelectorTerms") for spec in specs),
        Use.ZONAL_SHIFT: controller.setting("enableZonalShift", "ENABLE_ZONAL_SHIFT").value == "true",
        Use.PLACEMENT_GROUP: any(spec.get("placementGroupSelector") for spec in specs),
    }
    return (use for use, is_shown in shown_by.items() if is_shown)


def _lacks(
    change: Change, controller: Controller, built: Infrastructure, role: IamRole, grants: list[Grant], need: Need
) -> Problem:
    release, earlier = change.after.release, change.previous.evidence if change.previous else None
    is_new = earlier is not None and earlier.release not in need.releases
    who = f"the upgrade to Karpenter {release}" if is_new else f"Karpenter {release}"
    actions = ", ".join(need.actions)
    grant, statement = _best_place(need.actions[0], role, grants)
    return Problem(
        controller.manifest,
        controller.install.path,
        f"{who} needs {actions}, which the role {shown(role.name)} does not allow",
        notes=(f"Without that, {need.without}.",),
        help=f"add {actions} to {grant.remedy or 'this policy'}" + (", and apply that first" if is_new else ""),
        severity=None if need.stops_nodes else Severity.WARNING,
        edit_at=cite(built, statement.at, f"Karpenter {release} is installed here"),
    )


def _best_place(action: str, role: IamRole, grants: list[Grant]) -> tuple[Grant, Statement]:
    """The statement for all resources that has most actions of the same service."""
    service = action.partition(":")[0]

    def fit(pair: tuple[Grant, Statement]) -> tuple[bool, bool, int]:
        grant, one = pair
        is_for_all = any(resource in ("*", ANY) for resource in one.resources)
        return grant.role == role.name, is_for_all, sum(other.startswith(service) for other in one.actions)

    return max(((grant, one) for grant in grants for one in grant.statements), key=fit)


def _roles_not_passed(change: Change, built: Infrastructure, role: IamRole, grants: list[Grant]) -> Iterator[Problem]:
    statements = _allowing(PASS_ROLE, grants)
    passed = [name for one in statements for resource in one.resources if (name := _role_in(resource))]
    for used in node_roles(change, built):
        is_shown = created_role(used.name, built) or all(map(is_whole, [used.name, *passed]))
        if is_shown and not any(may_equal(name, used.name) for name in passed):
            grant, statement = _best_place(PASS_ROLE, role, grants)
            note = f"It may pass only {some_of(sorted(set(map(shown, passed))), 'and')}. " if passed else ""
            yield Problem(
                used.manifest,
                used.path,
                f"Karpenter may not pass the role {shown(used.name)} of {used.manifest} to an instance",
                notes=(f"{note}The class launches no node.",),
                help=f"allow {PASS_ROLE} on that role, in {grant.remedy or 'this policy'}",
                edit_at=cite(built, (statements or [statement])[0].at, "the class gives its nodes this role"),
            )


def _role_in(resource: str) -> str:
    """Empty for the ARN of something else."""
    parts = resource.split(":")
    return "" if len(parts) > 2 and not may_equal(parts[2], "iam") else name_in(resource)
