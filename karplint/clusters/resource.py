"""A Karpenter object as its cluster will see it."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from karplint.clusters.supplied import Crds, FoundCrd
from karplint.karpenter import Release, admission, budgets, providers, releases, roundtrip
from karplint.karpenter.admission import Admission
from karplint.karpenter.budgets import Budget
from karplint.karpenter.providers import Provider
from karplint.kube import KeyPath, Object, Violation, clone, dig, mapping, string, walk
from karplint.model import Manifest
from karplint.sources.installs import Install
from karplint.system import ConversionError

_GIVEN_AT_INSTALL = "<<given-at-install>>"


class Evidence(NamedTuple):
    release: Release
    source: Install | str
    is_from_the_flag: bool = False
    guess: str = ""
    """Set if only the layout of folders links the install to this cluster."""
    is_for_all_clusters: bool = False

    def __str__(self) -> str:
        return f"Karpenter {self.release} ({self.source})"


class Setting(NamedTuple):
    """What its cluster tells a resource."""

    evidence_for: Callable[[Provider], Evidence | None] = lambda _provider: None
    default_provider: Provider = providers.AWS
    crds: Crds | None = None


class Resource:
    def __init__(self, manifest: Manifest, setting: Setting) -> None:
        self.manifest, self.kind, self.name, self._crds = manifest, manifest.kind, manifest.name, setting.crds
        self.claim_path: KeyPath = ("spec", "template", "spec") if self.kind == "NodePool" else ("spec",)
        reference = mapping(manifest.obj, *self.claim_path, "nodeClassRef")
        self.class_kind = providers.class_kind(reference, setting.default_provider.class_kind)
        """As the object writes it, which may be a slip for that of its provider."""
        self.class_name = string(reference, "name")
        is_shared = manifest.group == "karpenter.sh"
        owned = self.class_kind if is_shared else providers.ClassKind(manifest.group, self.kind)
        self.provider = providers.provider_of(owned)
        self.evidence = setting.evidence_for(self.provider)
        self.own_release = self.evidence.release if self.evidence else admission.newest_for(manifest.obj, self.provider)
        """As its provider numbers them."""
        self.release = self.provider.core_release(self.own_release)
        """As `releases.py` does."""

    def __str__(self) -> str:
        return str(self.manifest)

    @property
    def karpenter(self) -> str:
        """The release, and why it is thought so."""
        return str(self.evidence or f"Karpenter {self.own_release}")

    @property
    def assumption(self) -> str:
        return self.evidence.guess if self.evidence else assumed(self.own_release)

    @property
    def grace_period(self) -> str:
        """After this, a pool's node goes whatever its pods say. Empty if it has none."""
        limit = self.provider.lifetime_limit
        written = string(self.manifest.obj, *self.claim_path, "terminationGracePeriod")
        return written or (limit.default_grace_period if limit else "")

    @cached_property
    def crd(self) -> FoundCrd | None:
        """The cluster's own, where that outranks what karplint knows."""
        is_known = self.evidence is not None and self.provider.knows(self.own_release)
        return self._crds.of(self.manifest, self.provider, is_known) if self._crds else None

    @cached_property
    def has_schema(self) -> bool:
        return self.crd.crd.serves(self.manifest.obj) if self.crd else self._is_modelled

    @cached_property
    def admission(self) -> Admission:
        return self.admit(self.manifest.obj)

    def admit(self, obj: Object, release: Release | None = None) -> Admission:
        """With a release, by what karplint knows of that one."""
        if self.crd and release is None:
            return self.crd.crd.admit(obj, trust_placeholders=True)
        # The user names a release of a provider that is not known only in order to have AWS's rules applied.
        provider = providers.AWS if self.evidence and not self.provider.is_known else self.provider
        return admission.admit(obj, release or self.own_release, provider, trust_placeholders=True)

    def may_really_have(self, path: KeyPath) -> bool:
        """Whether a field that karplint does not know may be one that was added after the releases that it knows."""
        if self.crd or path[0] != "spec":
            return False
        if not self.provider.knows(self.own_release):
            return self.provider.is_known or self.evidence is None or self.release > releases.NEWEST
        # Upstream's main branch passes any kubelet setting on.
        is_about_the_kubelet = path[:-1] == ("spec", "kubelet") and self.manifest.version == "v1"
        return self.evidence is None and (self.provider.is_managed or is_about_the_kubelet)

    @cached_property
    def as_meant(self) -> Object:
        """The object with quotes wherever they are missing, so that one slip does not hide other findings.

        A blank that whoever installs it will fill in becomes a placeholder.
        """
        manifest, errors = self.manifest, self.admission.errors if self.has_schema else []
        slips = list(filter(lacks_quotes, errors))
        awaited = [error.path for error in errors if manifest.origin.awaits_a_value(manifest, error)]
        obj = clone(manifest.obj) if slips or awaited else manifest.obj
        for start in awaited:
            for path in [path for path, value in walk(dig(obj, *start), start) if value in (None, "")]:
                if path and type(holder := dig(obj, *path[:-1])) in (dict, list):
                    holder[path[-1]] = _GIVEN_AT_INSTALL
        for error in slips:
            dig(obj, *error.path[:-1])[error.path[-1]] = str(error.evidence[0]).lower()
        return obj

    @cached_property
    def admitted(self) -> Object | None:
        """Pruned and defaulted, so every value has the type that its schema gives. None if it is refused."""
        if not self.has_schema:
            return None
        result = self.admission if self.as_meant is self.manifest.obj else self.admit(self.as_meant)
        if result.accepted and self.crd and self._is_modelled:
            # A CRD may allow other shapes than those that the rules can read.
            return admission.in_known_shapes(result.stored, self.admit(result.stored, self.own_release), self.admission)
        return (
            result.stored if result.accepted and (self._is_modelled or self.manifest.group != "karpenter.sh") else None
        )

    @cached_property
    def stored(self) -> Object | None:
        """What the controller reads. None if the write is refused."""
        try:
            return self.admitted and roundtrip.as_stored(self.admitted, self.release)
        except ConversionError:
            return None

    @cached_property
    def read_back_differences(self) -> list[roundtrip.ReadBack]:
        """Raises ConversionError if the write is refused."""
        return roundtrip.reapply(self.as_meant, self.release, trust_placeholders=True).differences

    @cached_property
    def budgets(self) -> list[Budget] | None:
        """None unless all of them are known."""
        return budgets.of_pool(self.stored) if self.stored and not self.admission.has_gaps else None

    @cached_property
    def _is_modelled(self) -> bool:
        return admission.has_schema(self.manifest.obj, self.own_release, self.provider)


def assumed(release: Release) -> str:
    return f"No Karpenter version was found, so {release} is assumed."


def lacks_quotes(error: Violation) -> bool:
    is_scalar = error.keyword == "type" and type(error.evidence[0]) in (bool, int, float)
    return is_scalar and "string" in error.schema.get("type", "")
