"""Karpenter's conversion webhook, in both directions."""

from karplint.karpenter import amis, kubelet, releases, wire
from karplint.karpenter.admission import admit, is_served
from karplint.karpenter.releases import Release
from karplint.karpenter.schemas import schema_for
from karplint.kube import Object, api_of, clone, dig, show, string
from karplint.kube.structural import Pruned
from karplint.system import ConversionError

CLASS_REFERENCE = "compatibility.karpenter.sh/v1beta1-nodeclass-reference"
UBUNTU = "compatibility.karpenter.k8s.aws/v1beta1-ubuntu"
ALIAS_VERSION = "compatibility.karpenter.k8s.aws/v1-alias-version"
COMPATIBILITY_ANNOTATIONS = (kubelet.ANNOTATION, CLASS_REFERENCE, UBUNTU, ALIAS_VERSION)
_MIGRATED = "karpenter.sh/stored-version-migrated"

CONVERTED_KINDS = ("NodePool", "NodeClaim", "EC2NodeClass")


def convert(obj: Object, to: str, release: Release) -> Object:
    """Converts an object as it was written: the API server defaults it first."""
    if to not in ("v1", "v1beta1"):
        raise ConversionError(f"cannot convert to {show(to)}; the versions are v1 and v1beta1")
    if string(obj, "kind") not in CONVERTED_KINDS or not is_served(obj, release):
        raise ConversionError(f"Karpenter {release} does not convert {string(obj, 'apiVersion')} {string(obj, 'kind')}")
    if api_of(obj)[1] == to:
        return clone(obj)
    if not releases.converts(release):
        raise ConversionError(f"Karpenter {release} does not serve {to}")
    admission = admit(obj, release)
    if mistyped := [error for error in admission.errors if error.keyword == "type"]:
        raise ConversionError(str(mistyped[0]), mistyped[0].path)
    status = {"status": clone(obj["status"])} if obj.get("status") else {}
    return convert_admitted(admission.stored, to, release) | status


def convert_admitted(obj: Object, to: str, release: Release) -> Object:
    kind, metadata = obj["kind"], clone(obj.get("metadata", {}))
    spec = wire.reencode(obj.get("spec", {}), release)
    if dig(obj, "spec", "blockDeviceMappings") == []:
        # Go tells an empty list from an absent one until it writes the result, and Ubuntu's default depends on it.
        spec["blockDeviceMappings"] = []
    annotations = metadata.pop("annotations", None) or {}
    if to == "v1beta1" and release in releases.CONVERSION_KEEPS_ALIAS:
        annotations.pop(_MIGRATED, None)
    _CONVERTERS[kind, to](spec, annotations, release)
    if spec.get("blockDeviceMappings") == []:
        del spec["blockDeviceMappings"]
    if annotations:
        metadata["annotations"] = annotations
    converted = {"apiVersion": f"{api_of(obj)[0]}/{to}", "kind": kind, "metadata": metadata, "spec": spec}
    # What the other version has no field for is lost.
    return Pruned(converted, schema_for(kind, to, release), defaults=False).value


def _pool_to_v1(spec: Object, annotations: Object, release: Release) -> None:
    disruption, template = spec.setdefault("disruption", {}), spec.setdefault("template", {})
    template.setdefault("metadata", {})
    _claim_to_v1(template.setdefault("spec", {}), annotations, release)
    template["spec"]["expireAfter"] = disruption.get("expireAfter", "Never")
    if disruption.get("consolidationPolicy") == "WhenUnderutilized":
        disruption |= {"consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": "0s"}
    disruption.setdefault("consolidateAfter", "Never")


def _pool_to_v1beta1(spec: Object, annotations: Object, release: Release) -> None:
    disruption, template = spec.setdefault("disruption", {}), spec.setdefault("template", {})
    template.setdefault("metadata", {})
    _claim_to_v1beta1(template.setdefault("spec", {}), annotations, release)
    disruption["expireAfter"] = template["spec"].get("expireAfter", "Never")
    disruption.setdefault("consolidateAfter", "Never")
    if disruption.get("consolidationPolicy") == "WhenEmptyOrUnderutilized":
        disruption["consolidationPolicy"] = "WhenUnderutilized"
        del disruption["consolidateAfter"]


def _claim_to_v1(spec: Object, annotations: Object, _release: Release) -> None:
    annotations.pop(kubelet.ANNOTATION, None)
    if "kubelet" in spec:
        annotations[kubelet.ANNOTATION] = kubelet.encode(spec["kubelet"])
    old = spec.get("nodeClassRef", {})
    annotations[CLASS_REFERENCE] = wire.marshal({key: old[key] for key in ("kind", "name", "apiVersion") if key in old})
    spec["nodeClassRef"] = {
        "group": old.get("apiVersion", "karpenter.k8s.aws").partition("/")[0],
        "kind": old.get("kind", "EC2NodeClass"),
        "name": old.get("name", ""),
    }
    spec.setdefault("resources", {})
    # In a cluster a claim takes its pool's value; alone, it has none.
    spec["expireAfter"] = "Never"


def _claim_to_v1beta1(spec: Object, annotations: Object, release: Release) -> None:
    spec.setdefault("resources", {})
    for key in (CLASS_REFERENCE, kubelet.ANNOTATION):
        if written := annotations.pop(key, None):
            try:
                if key == CLASS_REFERENCE:
                    spec["nodeClassRef"] = _decode_reference(written)
                else:
                    spec["kubelet"] = kubelet.decode(written, release)
            except ConversionError as error:
                path = ("metadata", "annotations", key)
                raise ConversionError(f"the annotation {key} cannot be read: {error}", path) from None


def _decode_reference(written: str) -> Object:
    reference = {"name": ""}
    for name, value in wire.unmarshal_fields(written, ("kind", "name", "apiVersion")):
        if value is not None and type(value) is not str:
            raise ConversionError(f"{name} must be a string")
        if value is not None:
            reference[name] = value
    return {name: value for name, value in reference.items() if value or name == "name"}


def _class_to_v1(spec: Object, annotations: Object, release: Release) -> None:
    pinned = annotations.pop(ALIAS_VERSION, "latest") if release in releases.CONVERSION_KEEPS_ALIAS else "latest"
    family, has_terms = spec.get("amiFamily", "Custom"), "amiSelectorTerms" in spec
    if family == "Ubuntu":
        spec["amiFamily"], made_up = "AL2", ["amiFamily"]
        if "blockDeviceMappings" not in spec:
            spec["blockDeviceMappings"] = [clone(amis.UBUNTU_ROOT_VOLUME)]
            made_up.append("blockDeviceMappings")
        if not has_terms:
            spec["amiSelectorTerms"] = [{"id": "ami-placeholder"}]
            made_up.append("incompatible")
        annotations[UBUNTU] = ",".join(made_up)
    elif family != "Custom" and not has_terms:
        spec["amiSelectorTerms"] = [{"alias": f"{spec.pop('amiFamily').lower()}@{pinned}"}]
    spec.setdefault("amiSelectorTerms", [])


def _class_to_v1beta1(spec: Object, annotations: Object, release: Release) -> None:
    spec["amiFamily"] = amis.effective_family(spec)
    if UBUNTU in annotations:
        spec["amiFamily"], made_up = "Ubuntu", (annotations.pop(UBUNTU) or "").split(",")
        for marker, name in (("incompatible", "amiSelectorTerms"), ("blockDeviceMappings", "blockDeviceMappings")):
            if marker in made_up:
                spec.pop(name, None)
    _, at, version = amis.alias_of(spec).partition("@")
    if at and version != "latest" and release in releases.CONVERSION_KEEPS_ALIAS:
        annotations[ALIAS_VERSION] = version
    if terms := [term for term in spec.pop("amiSelectorTerms", []) if "alias" not in term]:
        spec["amiSelectorTerms"] = terms


_CONVERTERS = {
    ("NodePool", "v1"): _pool_to_v1,
    ("NodePool", "v1beta1"): _pool_to_v1beta1,
    ("NodeClaim", "v1"): _claim_to_v1,
    ("NodeClaim", "v1beta1"): _claim_to_v1beta1,
    ("EC2NodeClass", "v1"): _class_to_v1,
    ("EC2NodeClass", "v1beta1"): _class_to_v1beta1,
}
