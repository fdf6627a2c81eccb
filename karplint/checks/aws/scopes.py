"""Actions that the controller's policy allows, but not on the queue, the parameters or the tags that it uses."""

from collections.abc import Callable, Iterator

from karplint.change.change import Change
from karplint.checks.aws.evidence import cite, classes_of, shown
from karplint.checks.problem import Problem
from karplint.clusters import Controller, Infrastructure
from karplint.karpenter import amis, permissions
from karplint.kube import as_text, mapping
from karplint.model.account import ANY, Statement, is_whole, may_equal, name_in

Allowing = Callable[[str], list[Statement]]
"""The statements that allow an action."""

_PARAMETERS = {
    "al2": "/aws/service/eks/optimized-ami/",
    "al2023": "/aws/service/eks/optimized-ami/",
    "bottlerocket": "/aws/service/bottlerocket/",
}
_WITHOUT = {permissions.MAKE_A_TEMPLATE: "no node is launched", permissions.TERMINATE: "no node is terminated"}


def too_narrow(change: Change, controller: Controller, built: Infrastructure, allowing: Allowing) -> Iterator[Problem]:
    yield from _of_the_queue(controller, built, allowing("sqs:ReceiveMessage"))
    yield from _of_parameters(change, built, allowing("ssm:GetParameter"))
    for action in _WITHOUT:
        yield from _of_tags(change, built, action, allowing(action))


def _of_the_queue(controller: Controller, built: Infrastructure, statements: list[Statement]) -> Iterator[Problem]:
    name, allowed = built.value_of(controller.queue), [name_in(arn) for one in statements for arn in one.resources]
    if name and is_whole(name) and allowed and not any(may_equal(name, other) for other in allowed):
        yield Problem(
            *controller.queue[1:],
            f"Karpenter may not read the queue {name}: its policy names only {shown(allowed[0])}",
            notes=("Without that, no interruption is handled.",),
            help="add the queue's ARN to the resources of this statement",
            edit_at=cite(built, statements[0].at, "Karpenter reads this queue"),
        )


def _of_parameters(change: Change, built: Infrastructure, statements: list[Statement]) -> Iterator[Problem]:
    arns = [arn for one in statements for arn in one.resources]
    if not arns or not all(":parameter/" in arn for arn in arns):
        return
    for manifest, spec in classes_of(change):
        start = _PARAMETERS.get(amis.alias_of(spec).partition("@")[0])
        if start and not any(may_equal(arn.partition(":parameter")[2], start + ANY) for arn in arns):
            yield Problem(
                manifest,
                ("spec", "amiSelectorTerms"),
                f"Karpenter may not read the parameters under {start}, where {manifest} finds its AMI",
                notes=("The class is not ready, and its pools launch no node.",),
                help=f"add parameter{start}* to the resources of this statement",
                edit_at=cite(built, statements[0].at, "the class's alias"),
            )


def _of_tags(change: Change, built: Infrastructure, action: str, statements: list[Statement]) -> Iterator[Problem]:
    release = change.after.release
    own = {key: ANY for key, span in permissions.OWN_TAGS.items() if release in span}
    own[f"kubernetes.io/cluster/{built.name}"] = "owned"
    for manifest, spec in classes_of(change) if statements else ():
        given = mapping(spec, "tags").items()
        tags = own | {built.text_of(key, manifest): built.text_of(as_text(value), manifest) for key, value in given}
        lacking = [_lacking(one, tags) for one in statements]
        if not all(lacking) or manifest.is_unsettled(("spec", "tags")) or type(spec.get("tags", {})) is not dict:
            continue
        key, at = lacking[0][0], statements[0].at
        message = f"Karpenter's policy allows {action} only with the tag {shown(key)}"
        notes = (f"Without that, {_WITHOUT[action]}.",)
        if key in permissions.OWN_TAGS:
            help = "use the policy that is written for this release of Karpenter"
            edit_at = cite(built, at, "this is launched under that policy")
            yield Problem(
                manifest,
                ("spec",),
                f"{message}, which Karpenter {release} does not set",
                "",
                notes,
                help,
                edit_at=edit_at,
            )
            return
        help = f"add {shown(key)}: {shown(statements[0].tags[key][0])} to spec.tags"
        cites = (cite(built, at, "the policy"),)
        yield Problem(
            manifest, ("spec", "tags"), f"{message}, which {manifest} does not give", "", notes, help, cites=cites
        )


def _lacking(statement: Statement, tags: dict[str, str]) -> list[str]:
    return [
        key
        for key, values in statement.tags.items()
        if values and not any(may_equal(key, own) and may_equal(value, tags[own]) for own in tags for value in values)
    ]
