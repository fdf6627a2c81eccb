"""Follows a node from its launch until it is Ready, and an interruption to its queue."""

from collections.abc import Iterator

from karplint.change.change import Change
from karplint.checks.aws import evidence
from karplint.checks.aws.evidence import NodeRole, cite, shown
from karplint.checks.problem import Problem
from karplint.clusters import Cluster, Infrastructure
from karplint.karpenter import amis
from karplint.kube import mapping
from karplint.model.account import ANY, ROW, Access, EksCluster, IamRole, ResourceType, Topic, may_equal

_BY_HAND = "It is assumed that nobody has added the role to the ConfigMap aws-auth by hand."
_TO_ATTACH_ADDRESSES = ("ec2:assignprivateipaddresses", "ec2:assignipv6addresses")


def node_cannot_join(change: Change, built: Infrastructure) -> Iterator[Problem]:
    for used in evidence.node_roles(change, built, with_auto_mode=True):
        if built.cluster and (role := evidence.created_role(used.name, built)):
            problem = _without_access(used, role, built.cluster, built) or _without_addresses(
                used, role, change.after, built
            )
            yield from filter(None, [problem])


def _entry_type_for(used: NodeRole) -> tuple[str, tuple[str, ...]]:
    """The type of access entry to add, and those that are shown not to admit the class's nodes."""
    never = ("FARGATE_LINUX", "HYBRID_LINUX")
    if used.manifest.kind == "NodeClass":
        return "EC2", (*never, "EC2_LINUX", "EC2_WINDOWS", ROW)
    is_windows = amis.effective_family(mapping(used.manifest.obj, "spec")).startswith("Windows")
    return ("EC2_WINDOWS", (*never, "EC2_LINUX")) if is_windows else ("EC2_LINUX", never)


def _without_access(used: NodeRole, role: IamRole, cluster: EksCluster, built: Infrastructure) -> Problem | None:
    has_aws_auth, (wanted, wrong) = built.own.manages_aws_auth, _entry_type_for(used)
    if not built.sees_all(ResourceType.ACCESS) or not (has_aws_auth or cluster.authentication.startswith("API")):
        return None
    wrong += (ROW,) if cluster.authentication == "API" else ()
    entries = [one for one in built.possible.access if may_equal(one.cluster, built.name)]
    own = [one for one in entries if one.role == used.name]
    admitting = (one for one in entries if one.is_for_nodes and one.type not in wrong)
    if any(may_equal(one.role, used.name) for one in admitting) or any(
        one.has_rights and not one.is_for_nodes for one in own
    ):
        return None
    why, remedy = _lack_and_remedy(own, wanted, cluster)
    return Problem(
        used.manifest,
        used.path,
        f"the nodes of {used.manifest} cannot join {shown(built.name)}: the role {shown(role.name)} {why}",
        notes=("The instances launch, never become nodes, and are replaced after 15 minutes.",),
        help=remedy,
        assumption="" if has_aws_auth or ROW in wrong else _BY_HAND,
        edit_at=cite(built, own[0].at if own else role.at, "the class gives its nodes this role"),
    )


def _lack_and_remedy(own: list[Access], wanted: str, cluster: EksCluster) -> tuple[str, str]:
    add = f'add an aws_eks_access_entry for it, of type "{wanted}"'
    if cluster.authentication == "CONFIG_MAP":
        add = "add a row for it to aws-auth, with the groups system:bootstrappers and system:nodes"
    if not own:
        return "has no access entry or aws-auth row", add
    if own[0].type == ROW:
        return f"has only a row of aws-auth, and the authentication mode is {cluster.authentication}", add
    kind = f"an access entry of type {own[0].type}" if own[0].is_for_nodes else "a standard access entry"
    return f"has only {kind}", add if cluster.authentication == "CONFIG_MAP" else f'give its entry type = "{wanted}"'


def _without_addresses(used: NodeRole, role: IamRole, cluster: Cluster, built: Infrastructure) -> Problem | None:
    """Unless aws-node has a role of its own, it attaches addresses under that of its node."""
    statements = [
        one for grant in built.possible.grants if may_equal(grant.role, role.name) for one in grant.statements
    ]
    is_shown = any(grant.role == role.name for grant in built.own.grants) and built.sees_all(ResourceType.POLICIES)
    actions = [action.lower() for one in statements for action in one.actions]
    if not is_shown or not statements or used.manifest.kind == "NodeClass":
        return None
    if any(may_equal(action, needed) for action in actions for needed in _TO_ATTACH_ADDRESSES) or _has_its_own_cni(
        cluster, built
    ):
        return None
    return Problem(
        used.manifest,
        used.path,
        f"the nodes of {used.manifest} never become Ready: the role {shown(role.name)} lacks AmazonEKS_CNI_Policy",
        notes=("Without that, aws-node gets no addresses for pods.",),
        help="attach AmazonEKS_CNI_Policy to the role, or give aws-node a role of its own",
        assumption="It is assumed that nobody has given aws-node a role by hand.",
        edit_at=cite(built, statements[0].at, "the class gives its nodes this role"),
    )


def _has_its_own_cni(cluster: Cluster, built: Infrastructure) -> bool:
    charts = (chart.name for chart in cluster.unfetched_charts)
    names = (*charts, *(one.name for one in cluster.of_kind("DaemonSet", "ServiceAccount")))
    is_named = any(word in name for name in names for word in ("aws-node", "vpc-cni", "cilium", "calico", "tigera"))
    return is_named or Topic.OWN_ACCESS_FOR_THE_CNI in built.possible.topics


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
