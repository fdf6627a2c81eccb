"""Follows the controller from its pod to its credentials."""

from collections.abc import Iterator, Sequence

from karplint.change.change import Change
from karplint.checks.aws import evidence
from karplint.checks.aws.evidence import cite, shown
from karplint.checks.problem import Cited, Problem
from karplint.clusters import Cluster, Controller, Infrastructure
from karplint.kube import dig, mapping
from karplint.model.account import ANY, Named, ResourceType, Topic, is_whole, may_equal, name_in
from karplint.sources.deployers import TERRAFORM, deployer_of

_NO_CREDENTIALS = ("The controller gets no credentials.",)
_AGENT = "eks-pod-identity-agent"


def identity_mismatch(change: Change, built: Infrastructure) -> Iterator[Problem]:
    controller = evidence.controller_of(change)
    if not controller or not controller.is_fully_read or not built.sees_all(ResourceType.IDENTITIES):
        return
    user, arn = evidence.service_account_of(controller, built), evidence.annotated_role(controller, built)
    if not is_whole(user):
        return
    if _is_made_by_nothing(controller, user, change.after, built):
        message = f"Karpenter runs as the ServiceAccount {user.replace(':', '/')}, which nothing creates"
        help, assumption = (
            "set serviceAccount.create to true, or create it",
            "It is assumed that nobody made it by hand.",
        )
        yield Problem(
            controller.manifest, ("values", "serviceAccount", "create"), message, help=help, assumption=assumption
        )
    elif not evidence.may_have_an_association(user, built):
        yield from _without_an_association(controller, user, arn, built)
    elif not arn:
        yield from _with_pod_identity(controller, user, change.after, built)


def _is_made_by_nothing(controller: Controller, user: str, cluster: Cluster, built: Infrastructure) -> bool:
    """Only where Terraform installs Karpenter, as a ServiceAccount is then not expected from elsewhere."""
    is_left_out = dig(controller.manifest.origin.values, "serviceAccount", "create") is False
    is_seen = deployer_of(controller.manifest.bundle) is TERRAFORM and built.sees_all(*ResourceType)
    names = [
        *(one.name for one in built.possible.service_accounts),
        *(f"{ANY}:{one.name}" for one in cluster.of_kind("ServiceAccount")),
    ]
    has_gaps = any(gap.leaves_input_unchecked and not gap.is_a_skip for gap in cluster.gaps)
    return (
        is_left_out
        and is_seen
        and not has_gaps
        and not user.endswith(":default")
        and not any(may_equal(name, user) for name in names)
    )


def _without_an_association(controller: Controller, user: str, arn: str, built: Infrastructure) -> Iterator[Problem]:
    role = evidence.created_role(name_in(arn), built)
    if role and any(may_equal(one.name, user) for one in role.trusts):
        return
    meant = [role] if role else [one for one in built.own.roles if one.is_for_the_controller and not arn]
    names = {one.name for one in meant}
    associated = [
        one.service_account
        for one in built.own.associations
        if one.cluster == built.name and (one.role in names or (not arn and "karpenter" in one.service_account.name))
    ]
    shown_user = user.replace(":", "/")
    if trusted := [*(role.trusts if role else ()), *associated]:
        yield _wrong_identity(controller, user, trusted, built)
    elif role:
        message = f"the role {shown(role.name)} trusts no ServiceAccount, and has no Pod Identity association"
        help = f"create a Pod Identity association for {shown_user}, or let the role trust its token"
        cites = (cite(built, role.at, "the role is created here"),)
        yield Problem(*controller.role[1:], message, help=help, notes=_NO_CREDENTIALS, cites=cites)
    elif len(meant) == 1 and not controller.setting("", "AWS_ROLE_ARN").value:
        message = f"nothing gives the role {shown(meant[0].name)} to Karpenter's ServiceAccount {shown_user}"
        help = f"create a Pod Identity association for {shown_user}"
        help = "annotate the ServiceAccount with eks.amazonaws.com/role-arn" if meant[0].trusts else help
        assumption = "It is assumed that nobody has done that by hand."
        edit_at = None if meant[0].trusts else cite(built, meant[0].at, "Karpenter is installed here")
        yield Problem(*controller.role[1:], message, "", _NO_CREDENTIALS, help, assumption=assumption, edit_at=edit_at)


def _with_pod_identity(controller: Controller, user: str, cluster: Cluster, built: Infrastructure) -> Iterator[Problem]:
    own = [one for one in built.own.associations if (one.cluster, one.service_account.name) == (built.name, user)]
    if not own or not built.cluster:
        return
    cites: tuple[Cited, ...] = (cite(built, own[0].service_account.at, "the Pod Identity association"),)
    pod_labels = {"app.kubernetes.io/name": "karpenter"} | mapping(
        controller.manifest.obj, "spec", "template", "metadata", "labels"
    )
    profiles = (one for one in built.own.node_groups if one.cluster == built.name and one.namespace)
    taking = (one for one in profiles if is_whole(one.namespace) and may_equal(one.namespace, user.partition(":")[0]))
    if profile := next((one for one in taking if one.pod_labels.items() <= pod_labels.items()), None):
        message = "Karpenter runs on Fargate, where Pod Identity does not work"
        help = "give its ServiceAccount the annotation eks.amazonaws.com/role-arn, and let the role trust its token"
        cites += (cite(built, profile.at, "this profile takes its pods"),)
        yield Problem(*controller.role[1:], message, notes=_NO_CREDENTIALS, help=help, cites=cites)
    elif Topic.ADD_ONS in built.own.topics and not _has_an_agent(cluster, built):
        yield Problem(
            *controller.role[1:],
            f"Karpenter gets its role by Pod Identity, and the cluster {shown(built.name)} has no agent for that",
            notes=_NO_CREDENTIALS,
            help=f"add the add-on {_AGENT}",
            assumption="It is assumed that nobody has added the agent by hand.",
            cites=cites,
            edit_at=cite(built, built.cluster.at, "Karpenter is installed here"),
        )


def _has_an_agent(cluster: Cluster, built: Infrastructure) -> bool:
    charts = (chart.name for chart in cluster.unfetched_charts)
    names = (*charts, *(one.name for one in cluster.of_kind("DaemonSet")))
    return Topic.POD_IDENTITY_AGENT in built.possible.topics or any("pod-identity" in name for name in names)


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
