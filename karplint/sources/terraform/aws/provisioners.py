"""What a command that Terraform runs may create in the account."""

import re

from karplint.model.account import ResourceType

_BY_SERVICE = {
    "ec2": (ResourceType.SUBNETS, ResourceType.SECURITY_GROUPS),
    "iam": (ResourceType.ROLES, ResourceType.IDENTITIES, ResourceType.POLICIES),
    "eks": (ResourceType.ACCESS, ResourceType.IDENTITIES, ResourceType.NODES),
    "sqs": (ResourceType.QUEUES, ResourceType.EVENTS),
    "events": (ResourceType.EVENTS,),
    "autoscaling": (ResourceType.NODES,),
    **dict.fromkeys(("cloudformation", "cloudcontrol", "resourcegroupstaggingapi"), tuple(ResourceType)),
}
_CHANGES = re.compile(rf"(?<!\S)({'|'.join(_BY_SERVICE)})\s+(?:create|put|attach|deploy|associate|tag|add|set|update)")


def may_create(command: str) -> set[ResourceType]:
    command = command.replace("\\\n", " ").replace("update-kubeconfig", "")
    if re.search(r"\beksctl\b", command):
        return set(ResourceType)
    kinds = {kind for service in _CHANGES.findall(command) for kind in _BY_SERVICE[service]}
    return kinds | ({ResourceType.ACCESS} if "aws-auth" in command else set())
