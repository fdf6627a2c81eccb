"""The patches that turn one pool or class into v1, with its behaviour kept. Kubelet settings are moved elsewhere."""

from collections.abc import Iterator

from karplint.karpenter import amis, conversion, providers, wire
from karplint.kube import KeyPath, Object, annotation, dig, is_placeholder, mapping, string, walk
from karplint.kube.yaml.patches import Patch, Put, Remove, Rename

CLAIM: KeyPath = ("spec", "template", "spec")
HOP_LIMIT: KeyPath = ("spec", "metadataOptions", "httpPutResponseHopLimit")
_DISRUPTION: KeyPath = ("spec", "disruption")


class NeedsAPerson(Exception):
    pass


def pool_patches(pool: Object, expiry_lines: tuple[str, ...]) -> Iterator[Patch]:
    yield Put(("apiVersion",), "karpenter.sh/v1")
    reference = (*CLAIM, "nodeClassRef")
    group, kind = providers.AWS.class_kind
    if "kind" not in mapping(pool, *reference):
        yield Put((*reference, "kind"), kind, after="apiVersion")
    if "apiVersion" in mapping(pool, *reference):
        yield Rename((*reference, "apiVersion"), "group")
    yield Put((*reference, "group"), group)

    disruption = mapping(pool, *_DISRUPTION)
    if disruption.get("consolidationPolicy") == "WhenUnderutilized":
        yield Put((*_DISRUPTION, "consolidationPolicy"), "WhenEmptyOrUnderutilized")
    if disruption.get("consolidateAfter") is None:
        yield Put((*_DISRUPTION, "consolidateAfter"), "0s", after="consolidationPolicy")
    if disruption.get("expireAfter") is not None:
        yield Put((*CLAIM, "expireAfter"), disruption["expireAfter"], after="nodeClassRef", lines=expiry_lines)
    if "expireAfter" in disruption:
        yield Remove((*_DISRUPTION, "expireAfter"), keep_comments=not expiry_lines)
    if "resources" in mapping(pool, *CLAIM):
        if dig(pool, *CLAIM, "resources", "requests"):
            raise NeedsAPerson("v1 has no spec.template.spec.resources")
        yield Remove((*CLAIM, "resources"))
    yield from _drop_empties(pool)


def class_patches(node_class: Object, hop_limit: int) -> Iterator[Patch]:
    yield Put(("apiVersion",), "karpenter.k8s.aws/v1")
    spec = mapping(node_class, "spec")
    family, has_terms = string(spec, "amiFamily"), bool(spec.get("amiSelectorTerms"))
    is_ubuntu = family == "Ubuntu"
    yield from _drop_empties(node_class)
    if is_placeholder(family):
        raise NeedsAPerson("its amiFamily is a placeholder")
    if is_ubuntu and not has_terms:
        raise NeedsAPerson("v1 does not look up Ubuntu AMIs; add amiSelectorTerms that select one, and migrate again")
    if "metadataOptions" not in spec:
        yield Put(HOP_LIMIT[:-1], {HOP_LIMIT[-1]: hop_limit}, after="securityGroupSelectorTerms")
    elif dig(node_class, *HOP_LIMIT) is None:
        yield Put(HOP_LIMIT, hop_limit)
    if is_ubuntu:
        # Ubuntu boots as AL2 does, but has another root device.
        yield Put(("spec", "amiFamily"), "AL2")
        if spec.get("blockDeviceMappings") is None:
            yield Put(("spec", "blockDeviceMappings"), [amis.UBUNTU_ROOT_VOLUME], after="amiSelectorTerms")
    elif not has_terms:
        version = annotation(node_class, conversion.ALIAS_VERSION) or "latest"
        yield Put(("spec", "amiSelectorTerms"), [{"alias": f"{family.lower()}@{version}"}], after="amiFamily")
        yield Remove(("spec", "amiFamily"))


def annotation_patches(obj: Object) -> Iterator[Patch]:
    annotations = mapping(obj, "metadata", "annotations")
    if "incompatible" in str(annotations.get(conversion.UBUNTU)):
        raise NeedsAPerson("its AMI is a placeholder for Ubuntu; select a real one, and remove the annotation")
    stale = [key for key in annotations if key in conversion.COMPATIBILITY_ANNOTATIONS]
    if stale and len(stale) == len(annotations):
        yield Remove(("metadata", "annotations"))
    else:
        yield from (Remove(("metadata", "annotations", key)) for key in stale)


def _drop_empties(obj: Object) -> Iterator[Patch]:
    """Conversion has been dropping these. In v1 they would be stored, and would change the drift hash."""
    for path, value in walk(obj.get("spec"), ("spec",)):
        is_dropped = value == [] or (value == {} and path[-1] in wire.MAPS)
        if is_dropped and type(path[-1]) is str and not {"kubelet", "resources", "requirements"} & set(path):
            yield Remove(path)
