"""The cluster, its version and its nodes in eksctl's ClusterConfig."""

from collections.abc import Iterator

from karplint.kube import KeyPath, Taint, as_text, dig, entries, is_placeholder, mapping, string
from karplint.model import Manifest, SourceText, network_plugins
from karplint.model.account import ANY, Account, EksCluster, Named, NodeGroup, ResourceType, Topic

KIND = "ClusterConfig"
GROUP = "eksctl.io"


def account_of(config: Manifest) -> Account:
    """eksctl makes roles, tags and entries of its own, which are not modelled."""
    name, at = _known(config.name), config.locate(("metadata", "version"))
    written = dig(config.obj, "metadata", "version")
    # To YAML, 1.30 is the number 1.3.
    version = Named(f"{written:.2f}" if type(written) is float else _known(as_text(written)), at)
    account = Account(
        [EksCluster(name, config.locate(("metadata", "name")), version)],
        unseen=set(ResourceType) - {ResourceType.NODES},
        topics=[Topic.OWN_ACCESS_FOR_THE_CNI, Topic.POD_IDENTITY_AGENT],
    )
    account.zones = [zone for zone in dig(config.obj, "availabilityZones") or () if type(zone) is str]
    account.node_groups = [*_node_groups(config, name), *_fargate(config, name)]
    for path, add_on in entries(config.obj, "addons"):
        documents = SourceText("", given=string(add_on, "configurationValues")).documents
        if add_on.get("name") == "vpc-cni" and documents:
            found = network_plugins.of_vpc_cni(dig(documents[0].data, "env"), config.locate(path))
            account.addressing += filter(None, [found])
    nodes = str([config.obj.get(key) for key in ("managedNodeGroups", "nodeGroups", "fargateProfiles")])
    if dig(config.obj, "autoModeConfig", "enabled") or is_placeholder(nodes) or "node-labels" in nodes:
        account.unseen.add(ResourceType.NODES)
    return account


def _known(text: str) -> str:
    return ANY if is_placeholder(text) or not text else text


def _node_groups(config: Manifest, cluster: str) -> Iterator[NodeGroup]:
    for key in ("managedNodeGroups", "nodeGroups"):
        for path, group in entries(config.obj, key):
            labels = {name: as_text(value) for name, value in mapping(group, "labels").items()}
            yield NodeGroup(cluster, config.locate(path), labels, list(_taints(config, (*path, "taints"))))


def _taints(config: Manifest, path: KeyPath) -> Iterator[Taint]:
    """eksctl takes a list of taints, or a mapping from each key to VALUE:EFFECT."""
    yield from (Taint.of(taint) for _, taint in entries(config.obj, *path))
    for key, written in mapping(config.obj, *path).items():
        value, _, effect = as_text(written).rpartition(":")
        yield Taint(key, value, effect)


def _fargate(config: Manifest, cluster: str) -> Iterator[NodeGroup]:
    for path, _ in entries(config.obj, "fargateProfiles"):
        for at, selector in entries(config.obj, *path, "selectors"):
            yield NodeGroup(cluster, config.locate(at), namespace=string(selector, "namespace") or ANY)
