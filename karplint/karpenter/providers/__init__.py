"""The providers, one file or folder each, and which of them a pool belongs to. NodePool itself is shared by all."""

from karplint.karpenter import releases
from karplint.karpenter.providers.auto_mode import AUTO_MODE as AUTO_MODE
from karplint.karpenter.providers.aws import AWS as AWS
from karplint.karpenter.providers.azure import AZURE as AZURE
from karplint.karpenter.providers.provider import ClassKind as ClassKind
from karplint.karpenter.providers.provider import Provider as Provider
from karplint.karpenter.releases import Release
from karplint.kube import Object, api_of, mapping, string
from karplint.system import KarplintError, closest

PROVIDERS = (AWS, AUTO_MODE, AZURE)
BY_CLASS_KIND: dict[tuple[str, str], Provider] = {provider.class_kind: provider for provider in PROVIDERS}
BY_GROUP = {provider.class_kind.group: provider for provider in PROVIDERS}
# Too common a name to tell a provider by.
_GENERIC_KIND = "NodeClass"


def class_kind(reference: Object, default: ClassKind = AWS.class_kind) -> ClassKind:
    """The group and kind in a nodeClassRef. v1beta1 may leave out either."""
    group = (string(reference, "group") or string(reference, "apiVersion")).partition("/")[0]
    kind = string(reference, "kind")
    if group and kind:
        return ClassKind(group, kind)
    if not group and not kind:
        return default
    known = (provider.class_kind for provider in PROVIDERS)
    return next((whole for whole in known if group == whole.group or kind == whole.kind), ClassKind(group, kind))


def provider_of(written: ClassKind) -> Provider:
    """The provider that a group and kind name, or are a slip for."""
    if written.group in BY_GROUP:
        return BY_GROUP[written.group]
    for provider in PROVIDERS:
        group, kind = provider.class_kind
        is_near = closest(written.group, [group], 0.9) and closest(written.kind, [kind], 0.85)
        if written.kind == kind != _GENERIC_KIND or is_near:
            return provider
    return Provider(written.group, written, is_known=False)


def with_releases_for(obj: Object) -> Provider:
    """The provider whose release a version stands for, when it is given with a lone object."""
    if own := BY_CLASS_KIND.get((api_of(obj)[0], string(obj, "kind"))):
        return own
    reference = mapping(obj, "spec", "template", "spec", "nodeClassRef") or mapping(obj, "spec", "nodeClassRef")
    named = provider_of(class_kind(reference))
    return named if named.releases else AWS


def parse_release(written: str, provider: Provider | None = None) -> Release:
    """Without a provider, a release of any will do."""
    found = releases.find_release(written)
    if found and any(found in one.releases for one in ([provider] if provider else PROVIDERS)):
        return found
    if provider and provider.releases and found and found < provider.releases[0]:
        raise KarplintError(f"Karpenter {found} is too old: karplint knows {provider.releases[0]} to {provider.newest}")
    return releases.parse_release(written)
