"""What the aws rules share: the classes and the controller that they may judge, and how they cite Terraform."""

from collections.abc import Iterator
from typing import NamedTuple

from karplint.change.change import Change
from karplint.checks.problem import Cited
from karplint.clusters import Controller, Infrastructure
from karplint.karpenter import providers
from karplint.kube import KeyPath, Object, mapping, string
from karplint.model import Cause, Manifest, Position, Reach
from karplint.model.account import ANY, PLACEHOLDER, IamRole, is_whole, may_equal, name_in


class NodeRole(NamedTuple):
    """The role that the nodes of a class get."""

    name: str
    manifest: Manifest
    path: KeyPath


def cite(built: Infrastructure, position: Position, message: str) -> Cited:
    return Cited(position, message, built.inputs)


def classes_of(change: Change, with_auto_mode: bool = False) -> Iterator[tuple[Manifest, Object]]:
    """Each with its spec. A chart that nothing installs has only sample values."""
    built = change.after.infrastructure
    for found in change.after.every_class:
        is_judged = found.provider.has_modelled_class or (with_auto_mode and found.provider is providers.AUTO_MODE)
        manifest = found.manifest
        is_a_sample = manifest.bundle.has_a_doubt(Cause.NOT_INSTALLED) or manifest.is_in_doubt(Reach.VALUES)
        if built and is_judged and not is_a_sample and built.is_shown_to_get(manifest):
            yield manifest, mapping(manifest.obj, "spec")


def controller_of(change: Change) -> Controller | None:
    """The cluster's own. A borrowed one is judged where it is installed."""
    built = change.after.infrastructure
    controller = built and built.controller
    return controller if controller and controller.install in change.after.installs else None


def node_roles(change: Change, built: Infrastructure, with_auto_mode: bool = False) -> Iterator[NodeRole]:
    for manifest, spec in classes_of(change, with_auto_mode):
        if written := string(spec, "role"):
            yield NodeRole(name_in(built.text_of(written, manifest)), manifest, ("spec", "role"))
        elif written := string(spec, "instanceProfile"):
            name = built.text_of(written, manifest)
            for profile in [profile for profile in built.own.profiles if profile.name == name][:1]:
                yield NodeRole(profile.role, manifest, ("spec", "instanceProfile"))


def created_role(name: str, built: Infrastructure) -> IamRole | None:
    return next((role for role in built.own.roles if role.is_created and role.name == name != ANY), None)


def service_account_of(controller: Controller, built: Infrastructure) -> str:
    """As NAMESPACE:NAME."""
    namespace = built.text_of(controller.manifest.namespace or ANY, controller.manifest)
    return f"{namespace}:{built.value_of(controller.service_account)}"


def role_of(controller: Controller, built: Infrastructure) -> IamRole | None:
    """The role that the controller is shown to get. Pod Identity outranks the annotation."""
    user = service_account_of(controller, built)
    roles = {
        one.role for one in built.own.associations if (one.cluster, one.service_account.name) == (built.name, user)
    }
    if roles or may_have_an_association(user, built):
        return created_role(roles.pop(), built) if len(roles) == 1 else None
    return created_role(name_in(annotated_role(controller, built)), built)


def annotated_role(controller: Controller, built: Infrastructure) -> str:
    """The ARN on the controller's ServiceAccount, which Terraform may make apart from the chart."""
    user = service_account_of(controller, built)
    made = [one.role for one in built.own.service_accounts if one.name == user]
    return made[0] if made and controller.role.value == ANY else built.value_of(controller.role)


def may_have_an_association(user: str, built: Infrastructure) -> bool:
    """Beside a role for the controller, an association of another role with an unknown user is for someone else."""
    roles = [one for one in built.own.roles if one.is_created]
    has_its_own = any(one.is_for_the_controller for one in roles)
    others = {one.name for one in roles if has_its_own and not one.is_for_the_controller} - {ANY}
    associations = (
        one for one in built.possible.associations if one.role not in others or is_whole(one.service_account.name)
    )
    return any(may_equal(one.cluster, built.name) and may_equal(one.service_account.name, user) for one in associations)


def shown(name: str) -> str:
    """A name for a message, with a star for each part that is not known."""
    return PLACEHOLDER.sub("*", name)
