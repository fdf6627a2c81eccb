"""A Karpenter object as its cluster will see it."""

from functools import cached_property
from typing import NamedTuple

from karplint.errors import ConversionError
from karplint.karpenter import admission, budgets, providers, releases, roundtrip
from karplint.karpenter.admission import Admission
from karplint.karpenter.budgets import Budget
from karplint.karpenter.providers import Provider
from karplint.karpenter.releases import Release
from karplint.karpenter.schemas import KINDS_WITH_SCHEMAS
from karplint.kube.objects import KeyPath, Object, clone, dig, mapping, string
from karplint.kube.violation import Violation
from karplint.sources.installs import Install
from karplint.sources.manifest import Manifest


class Evidence(NamedTuple):
    release: Release
    source: Install | str
    is_from_the_flag: bool = False
    guess: str = ""
    """Set if only the layout of folders links the install to this cluster."""

    def __str__(self) -> str:
        return f"Karpenter {self.release} ({self.source})"


class Resource:
    def __init__(self, manifest: Manifest, evidence: Evidence | None, default_provider: Provider) -> None:
        self.manifest, self.kind, self.name = manifest, manifest.kind, manifest.name
        self.claim_path: KeyPath = ("spec", "template", "spec") if self.kind == "NodePool" else ("spec",)
        reference = mapping(manifest.obj, *self.claim_path, "nodeClassRef")
        self.class_kind = providers.class_kind(reference, default_provider.class_kind)
        """As the object writes it, which may be a slip for that of its provider."""
        self.class_name = string(reference, "name")
        self.provider = providers.BY_GROUP.get(manifest.group) or providers.provider_of(self.class_kind)
        # An install is always AWS's. For a provider that is not known, only the user can name a release.
        is_stated = evidence is not None and isinstance(evidence.source, str)
        self.evidence = (
            evidence if self.provider.has_release_facts or (is_stated and not self.provider.is_known) else None
        )
        self.release = (
            self.evidence.release
            if self.evidence
            else releases.newest_serving(manifest.group, self.kind, manifest.version)
        )

    def __str__(self) -> str:
        return str(self.manifest)

    @property
    def karpenter(self) -> str:
        """The release, and why it is thought so."""
        return str(self.evidence or f"Karpenter {self.release}")

    @property
    def assumption(self) -> str:
        return self.evidence.guess if self.evidence else assumed(self.release)

    @cached_property
    def has_schema(self) -> bool:
        return self.kind in KINDS_WITH_SCHEMAS and admission.is_served(self.manifest.obj, self.release)

    @cached_property
    def admission(self) -> Admission:
        return self.admit(self.manifest.obj)

    def admit(self, obj: Object, release: Release | None = None) -> Admission:
        result = admission.admit(obj, release or self.release, trust_placeholders=True)
        if not self.provider.has_release_facts and not self.evidence:
            result.errors = [error for error in result.errors if error.keyword != "label" or _holds_everywhere(error)]
        return result

    @cached_property
    def as_meant(self) -> Object:
        """The object with quotes wherever they are missing, so that one slip does not hide other findings."""
        slips = [error for error in self.admission.errors if lacks_quotes(error)] if self.has_schema else []
        obj = clone(self.manifest.obj) if slips else self.manifest.obj
        for error in slips:
            dig(obj, *error.path[:-1])[error.path[-1]] = str(error.evidence[0]).lower()
        return obj

    @cached_property
    def admitted(self) -> Object | None:
        """Pruned and defaulted, so every value has the type that its schema gives. None if it is refused."""
        if not self.has_schema:
            return None
        result = self.admission if self.as_meant is self.manifest.obj else self.admit(self.as_meant)
        return result.stored if result.accepted else None

    @cached_property
    def stored(self) -> Object | None:
        """What the controller reads. None if the write is refused."""
        try:
            return self.admitted and roundtrip.as_stored(self.admitted, self.release)
        except ConversionError:
            return None

    @cached_property
    def read_back_differences(self) -> list[roundtrip.Difference]:
        """Raises ConversionError if the write is refused."""
        return roundtrip.reapply(self.as_meant, self.release, trust_placeholders=True).differences

    @cached_property
    def budgets(self) -> list[Budget] | None:
        """None unless all of them are known."""
        return budgets.of_pool(self.stored) if self.stored and not self.admission.has_gaps else None


def assumed(release: Release) -> str:
    return f"No Karpenter version was found, so {release} is assumed."


def lacks_quotes(error: Violation) -> bool:
    is_scalar = error.keyword == "type" and type(error.evidence[0]) in (bool, int, float)
    return is_scalar and "string" in error.schema.get("type", "")


def _holds_everywhere(error: Violation) -> bool:
    return error.evidence[0] in ("kubernetes.io/hostname", "karpenter.sh/nodepool")
