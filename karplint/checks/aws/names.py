"""Names in the manifests that match nothing which Terraform creates for their cluster."""

from collections.abc import Iterator, Sequence

from karplint.change.change import Change
from karplint.checks.aws import tags
from karplint.checks.aws.evidence import cite, classes_of, controller_of, created_role, shown
from karplint.checks.problem import Problem
from karplint.clusters import Controller, ControllerSetting, Infrastructure
from karplint.karpenter.permissions import PASS_ROLE
from karplint.kube import string
from karplint.model.account import PLACEHOLDER, Named, ResourceType, is_whole, may_equal, name_in
from karplint.system import closest

_NO_NODES = "The class is not ready, or its instances fail to launch."


def mismatches(change: Change, built: Infrastructure) -> Iterator[Problem]:
    if controller := controller_of(change):
        yield from _of_the_controller(controller, built)
    node_roles = _node_roles(built)
    names = {role.name for role in node_roles}
    profiles = [Named(one.name, one.at) for one in built.own.profiles if one.role in names]
    roles = _existing_roles(built)
    of_instances = [Named(one.name, one.at) for one in built.own.roles if one.is_created and one.is_for_instances]
    for manifest, spec in classes_of(change, with_auto_mode=True):
        yield from tags.mismatches(manifest, spec, built)
        if built.sees_all(ResourceType.ROLES):
            role, profile = (
                ControllerSetting(string(spec, key), manifest, ("spec", key)) for key in ("role", "instanceProfile")
            )
            meant = node_roles or _nearly_named(role, of_instances, built)
            yield from _unmatched(role, "role", meant, roles, built, _NO_NODES)
            yield from _without_the_suffix(role, node_roles, roles, built)
            existing = [one.name for one in built.possible.profiles]
            problems = list(_unmatched(profile, "instance profile", profiles, existing, built, _NO_NODES))
            yield from problems or _role_for_a_profile(profile, existing, built)


def _without_the_suffix(
    role: ControllerSetting, created: list[Named], existing: list[str], built: Infrastructure
) -> Iterator[Problem]:
    """A role that was made elsewhere would do, were it not that the controller may pass only Terraform's."""
    name, passed = name_in(built.value_of(role)), _passed_roles(built)
    generated = [one for one in created if not is_whole(one.name) and one.name in passed]
    is_ruled_out = built.sees_all(ResourceType.POLICIES) and not any(
        may_equal(name, one) for one in (*existing, *passed)
    )
    if name and is_whole(name) and generated and is_ruled_out and role.manifest.kind == "EC2NodeClass":
        yield Problem(
            *role[1:],
            f"{role.manifest} names the role {name}, which Terraform does not create for {shown(built.name)}",
            notes=(_NO_NODES,),
            help="give the role a fixed name in Terraform, with use_name_prefix off, and write that here",
            cites=(cite(built, generated[0].at, f"Terraform names it {shown(generated[0].name)}"),),
        )


def _role_for_a_profile(profile: ControllerSetting, existing: list[str], built: Infrastructure) -> Iterator[Problem]:
    """Only the console gives each role a profile of the same name."""
    name = built.value_of(profile)
    if (role := created_role(name, built)) and not any(may_equal(name, other) for other in existing):
        yield Problem(
            *profile[1:],
            f"{profile.manifest} names the instance profile {shown(name)}, which is only a role in Terraform",
            notes=(_NO_NODES,),
            help="write role in place of instanceProfile, or add an aws_iam_instance_profile",
            cites=(cite(built, role.at, "the role"),),
        )


def _of_the_controller(controller: Controller, built: Infrastructure) -> Iterator[Problem]:
    own, possible = built.own, built.possible
    if built.cluster:
        cluster, effect = Named(built.name, built.cluster.at), "It does not find its cluster, or its nodes join none."
        yield from _unmatched(controller.cluster_name, "cluster", [cluster], [built.name], built, effect)
    if built.sees_all(ResourceType.QUEUES):
        read = {
            name_in(arn) for grant in own.grants for one in grant.statements for arn in one.resources if ":sqs:" in arn
        }
        queues = [queue for queue in own.queues if queue.is_for_karpenter or queue.name in read]
        queues = queues or _nearly_named(controller.queue, own.queues, built)
        effect = "The controller exits at start, or handles no interruption."
        yield from _unmatched(controller.queue, "queue", queues, [one.name for one in possible.queues], built, effect)
    if built.sees_all(ResourceType.ROLES, ResourceType.IDENTITIES) and not possible.associations:
        roles = [Named(role.name, role.at) for role in own.roles if role.is_for_the_controller]
        effect = "The controller gets no credentials."
        yield from _unmatched(controller.role, "role", roles, _existing_roles(built), built, effect)


def _node_roles(built: Infrastructure) -> list[Named]:
    """The roles that are created for Karpenter's nodes, as their names or their uses show."""
    passed, admitted = _passed_roles(built), {one.role for one in built.own.access if not one.is_of_a_node_group}
    return [
        Named(role.name, role.at)
        for role in built.own.roles
        if role.is_created
        and (role.is_for_nodes or role.name in passed or (role.is_for_instances and role.name in admitted))
    ]


def _nearly_named(setting: ControllerSetting, created: Sequence[Named], built: Infrastructure) -> list[Named]:
    """Karpenter may share a role or a queue with something else. Only a name that is all but the same shows that."""
    by_name = {shown(one.name): one for one in created}
    near = closest(shown(name_in(built.value_of(setting))), by_name, 0.9)
    return [by_name[near]] if near else []


def _passed_roles(built: Infrastructure) -> set[str]:
    statements = (one for grant in built.own.grants for one in grant.statements if PASS_ROLE in one.actions)
    return {name_in(arn) for one in statements for arn in one.resources}


def _existing_roles(built: Infrastructure) -> list[str]:
    """A role that Terraform only names is taken to be made elsewhere."""
    named = _passed_roles(built) | {one.role for one in built.possible.access}
    named |= {profile.role for profile in built.possible.profiles}
    whole = [name for name in named if is_whole(name) and "*" not in name]
    return [role.name for role in built.possible.roles] + whole


def _unmatched(
    setting: ControllerSetting,
    noun: str,
    created: Sequence[Named],
    existing: list[str],
    built: Infrastructure,
    effect: str,
) -> Iterator[Problem]:
    """`created` are those that it is meant to name. Nothing is said if one has an unknown part that it lacks."""
    name = name_in(built.value_of(setting))
    unknown_parts, may_be = set(PLACEHOLDER.findall(name)), built.comparison_for(setting.manifest)
    is_known = name and created and all(set(PLACEHOLDER.findall(one.name)) <= unknown_parts for one in created)
    if is_known and not any(may_be(name, other) for other in existing):
        by_name = {one.name: one for one in created}
        near = by_name[closest(name, by_name, 0) or created[0].name]
        where = "" if noun == "cluster" else f" for {shown(built.name)}"
        yield Problem(
            setting.manifest,
            setting.path,
            f"{setting.manifest} names the {noun} {shown(name)}, which Terraform does not create{where}",
            notes=(effect,),
            help=f"did you mean {shown(near.name)}?",
            cites=(cite(built, near.at, f"Terraform names it {shown(near.name)}"),),
        )
