"""The kubelet settings in user data that a node does not get, because Karpenter overwrites or drops them."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from karplint.karpenter import kubelet, releases
from karplint.karpenter.releases import Release
from karplint.karpenter.userdata import bottlerocket, lines, nodeadm
from karplint.kube import KeyPath, Object, dig, entries, has_placeholder, mapping, string

# Karpenter looks the address up. These are what it finds in a cluster with one of EKS's default service ranges.
_USUAL_DNS = (["10.100.0.10"], ["172.20.0.10"])
_ALWAYS_SET = ("maxPods", "clusterDNS")
_OF_THE_CLUSTER = ("cluster-name", "api-server", "cluster-certificate")


class Fate(Enum):
    OWN_VALUE = auto()
    """Karpenter works out a value of its own."""
    KUBELET_BLOCK = auto()
    POOL_TAINTS = auto()
    CLUSTER_IDENTITY = auto()
    UNKNOWN_KEY = auto()
    OUTSIDE_SETTINGS = auto()
    NOT_READ = auto()
    """The setting is in a NodeConfig, and the AMI family reads none."""


class Lost(NamedTuple):
    setting: KeyPath
    """The setting's keys in the TOML, or in the list of NodeConfigs."""
    fate: Fate
    wanted: Any = None
    """In the form of a `kubelet` block. For taints, a list of their keys."""
    field: str = ""
    """The field of a `kubelet` block that has the same meaning."""
    given: Any = None
    """What that field has."""


def lost_settings(family: str, text: str, block: Object, release: Release) -> list[Lost]:
    """`block` has the kubelet settings that Karpenter itself gives the node."""
    if family == "Bottlerocket":
        document = bottlerocket.parse(text)
        is_launched = document is not None and not any(bottlerocket.wrong_types(document, release))
        found = list(_in_toml(document or {}, block, release)) if is_launched else []
    elif family == "AL2023" and release in releases.OWN_NODE_CONFIG_IS_LAST:
        found = list(_in_node_configs(nodeadm.node_configs(text), block))
    elif family == "AL2" and text.lstrip().startswith(("MIME", "Content")):
        configs = enumerate(nodeadm.node_configs(text))
        found = [
            Lost((index, *nodeadm.KUBELET[:2]), Fate.NOT_READ) for index, one in configs if dig(one, "spec", "kubelet")
        ]
    else:
        found = []
    return [lost for lost in found if not has_placeholder([lost.setting[-1], lost.wanted, lost.given])]


def text_without(family: str, text: str, settings: list[KeyPath]) -> str:
    """Each setting that has a line of its own is taken out. The others do no harm where they are."""
    read: Callable[[str], Any] = bottlerocket.parse if family == "Bottlerocket" else nodeadm.node_configs
    for setting in settings:
        text = lines.without(text, setting, read) or text
    return text


def _in_toml(document: Object, block: Object, release: Release) -> Iterator[Lost]:
    yield from (Lost((key,), Fate.OUTSIDE_SETTINGS) for key in document if key.lower() != "settings")
    known = bottlerocket.known_settings(release)
    for written, value in mapping(document, *bottlerocket.KUBERNETES).items():
        key, setting = written.lower(), (*bottlerocket.KUBERNETES, written)
        if key not in known:
            yield Lost(setting, Fate.UNKNOWN_KEY)
        elif key == "node-taints":
            yield Lost(setting, Fate.POOL_TAINTS, list(mapping(value)))
        elif key in _OF_THE_CLUSTER:
            yield Lost(setting, Fate.CLUSTER_IDENTITY, value)
        elif field := bottlerocket.KUBELET_FIELDS.get(key):
            # Bottlerocket takes one address, and its thresholds are strings.
            if field == "clusterDNS":
                yield from _overwritten(setting, field, [value], (block.get(field) or [])[:1] or None)
            else:
                is_a_threshold = field.startswith("imageGC") and value.isdecimal() and len(value) < 4
                yield from _overwritten(setting, field, int(value) if is_a_threshold else value, block.get(field))


def _in_node_configs(configs: list[Object], block: Object) -> Iterator[Lost]:
    for index, config in enumerate(configs):
        for field, value in mapping(config, *nodeadm.KUBELET).items():
            setting, given = (index, *nodeadm.KUBELET, field), block.get(field)
            if field == "registerWithTaints":
                yield Lost(setting, Fate.POOL_TAINTS, [string(taint, "key") for _, taint in entries(value)])
            elif type(value) is dict and type(given) is dict:
                # nodeadm merges these key by key.
                shared = [key for key in value if key in given]
                yield from _overwritten(
                    setting, field, *({key: side[key] for key in shared} for side in (value, given))
                )
            elif value is not None:
                yield from _overwritten(setting, field, value, given)


def _overwritten(setting: KeyPath, field: str, wanted: Any, given: Any) -> Iterator[Lost]:
    if given is None:
        if field in _ALWAYS_SET and wanted not in _USUAL_DNS:
            yield Lost(setting, Fate.OWN_VALUE, wanted, field)
        return
    # A table that has the same entries, and more, takes nothing away.
    kept = {key: given.get(key) for key in wanted} if type(wanted) is dict and type(given) is dict else given
    if wanted != kept and kubelet.meaning({field: wanted}) != kubelet.meaning({field: kept}):
        yield Lost(setting, Fate.KUBELET_BLOCK, wanted, field, given)
