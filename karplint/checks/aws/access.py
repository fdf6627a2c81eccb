"""Things that exist, and are not connected: to a ServiceAccount, to the cluster, or to their events."""

from collections.abc import Iterator, Sequence

from karplint.change.change import Change
from karplint.checks.aws import evidence
from karplint.checks.aws.evidence import cite, shown
from karplint.checks.problem import Problem
from karplint.clusters import Controller, Infrastructure
from karplint.model.account import ANY, Named, ResourceType, is_whole, may_equal, name_in

_BY_HAND = "It is assumed that nobody has added the role to the ConfigMap aws-auth by hand."


def identity_mismatch(change: Change, built: Infrastructure) -> Iterator[Problem]:
    controller = evidence.controller_of(change)
    if not controller or not controller.is_fully_read or not built.sees_all(ResourceType.IDENTITIES):
        return
    user, arn = evidence.service_account_of(controller, built), built.value_of(controller.role)
    if not is_whole(user) or evidence.may_have_an_association(user, built):
        return
    role = evidence.created_role(name_in(arn), built)
    if role and any(may_equal(one.name, user) for one in role.trusts):
        return
    meant = {role.name} if role else {one.name for one in built.own.roles if one.is_for_the_controller and not arn}
    associated = [
        one.service_account
        for one in built.own.associations
        if one.cluster == built.name and (one.role in meant or (not arn and "karpenter" in one.service_account.name))
    ]
    if trusted := [*(role.trusts if role else ()), *associated]:
        yield _wrong_identity(controller, user, trusted, built)
    elif role:
        message = f"the role {shown(role.name)} trusts no ServiceAccount, and has no Pod Identity association"
        help = f"create a Pod Identity association for {user.replace(':', '/')}, or let the role trust its token"
        problem = Problem(*controller.role[1:], message, help=help, notes=("The controller gets no credentials.",))
        problem.cites = (cite(built, role.at, "the role is created here"),)
        yield problem


def _wrong_identity(controller: Controller, user: str, trusted: Sequence[Named], built: Infrastructure) -> Problem:
    namespace, _, name = user.partition(":")
    near = max(trusted, key=lambda one: one.name.startswith(f"{namespace}:") + one.name.endswith(f":{name}"))
    ours, theirs = (shown(one).replace(":", "/") for one in (user, near.name))
    their_namespace, _, their_name = theirs.partition("/")
    is_the_namespace = not may_equal(near.name.partition(":")[0], namespace)
    other_way = (
        f"install Karpenter in {their_namespace}" if is_the_namespace else f"set serviceAccount.name to {their_name}"
    )
    return Problem(
        controller.manifest,
        ("metadata", "namespace") if is_the_namespace else controller.service_account.path,
        f"Karpenter runs as the ServiceAccount {ours}, but its role is for {theirs}",
        notes=("The controller gets no credentials of its own.",),
        help=f"give the role to {ours} in Terraform, or {other_way}",
        cites=(cite(built, near.at, f"Terraform gives the role to {theirs}"),),
    )


def node_cannot_join(change: Change, built: Infrastructure) -> Iterator[Problem]:
    cluster, has_aws_auth = built.cluster, built.own.manages_aws_auth
    if not cluster or not built.sees_all(ResourceType.ACCESS):
        return
    if not has_aws_auth and not cluster.authentication.startswith("API"):
        return
    entries = [one for one in built.possible.access if may_equal(one.cluster, built.name)]
    for used in evidence.node_roles(change, built):
        role, own = evidence.created_role(used.name, built), [one for one in entries if one.role == used.name]
        may_join = any(one.is_for_nodes and may_equal(one.role, used.name) for one in entries)
        if role is None or may_join or any(one.has_rights for one in own):
            continue
        why = "has only a standard access entry" if own else "has no access entry or aws-auth row"
        if cluster.authentication == "CONFIG_MAP":
            remedy = "add a row for it to aws-auth, with the groups system:bootstrappers and system:nodes"
        elif own:
            remedy = 'give its entry type = "EC2_LINUX"'
        else:
            remedy = 'add an aws_eks_access_entry for it, of type "EC2_LINUX"'
        yield Problem(
            used.manifest,
            used.path,
            f"the nodes of {used.manifest} cannot join {shown(built.name)}: the role {shown(role.name)} {why}",
            notes=("The instances launch, never become nodes, and are replaced after 15 minutes.",),
            help=remedy,
            assumption="" if has_aws_auth or cluster.authentication == "API" else _BY_HAND,
            edit_at=cite(built, own[0].at if own else role.at, "the class gives its nodes this role"),
        )


def queue_not_fed(change: Change, built: Infrastructure) -> Iterator[Problem]:
    controller = evidence.controller_of(change)
    if not controller or not built.sees_all(ResourceType.EVENTS):
        return
    name, possible = built.value_of(controller.queue), built.possible
    for queue in [queue for queue in built.own.queues if queue.name == name != ANY][:1]:
        if not any(may_equal(target.name, name) for target in possible.targets):
            why = f"no rule sends events to the interruption queue {shown(name)}"
            help = "add EventBridge rules for the events of aws.ec2 and aws.health, each with the queue as its target"
        elif not any(may_equal(other, name) for other in possible.queues_with_a_policy):
            why = f"no rule may send events to the interruption queue {shown(name)}, as it has no policy"
            help = "add an aws_sqs_queue_policy that allows sqs:SendMessage to events.amazonaws.com"
        else:
            continue
        yield Problem(
            *controller.queue[1:],
            why,
            notes=("Karpenter gets no warning of a spot interruption or of maintenance, so it drains nothing first.",),
            help=help,
            edit_at=cite(built, queue.at, "Karpenter reads this queue"),
        )
