"""The bundles that go to one cluster, and the look-ups that do not depend on its release."""

from dataclasses import dataclass
from functools import cached_property

from karplint.karpenter import charts
from karplint.kube import dig, mapping, names, string
from karplint.model import Bundle, Doubt, Identity, Manifest, UnfetchedChart
from karplint.sources.index.entry import Entry, version_of
from karplint.sources.installs import Install, install_in, labelled_release
from karplint.system import grouped


@dataclass(frozen=True, eq=False, repr=False)
class Group:
    name: str
    entries: tuple[Entry, ...] = ()
    is_named: bool = False
    """The name comes from the configuration or from a destination, not from a folder."""

    def identities(self, *kinds: str) -> set[Identity]:
        """From the summaries, so that nothing is loaded. See `Entry.identities`."""
        return {identity for entry in self.entries for identity in entry.identities(*kinds)}

    @cached_property
    def has_install(self) -> bool:
        return any(entry.has_install for entry in self.entries)

    @cached_property
    def has_pools(self) -> bool:
        return any("NodePool" in entry.summary.names for entry in self.entries)

    @cached_property
    def version(self) -> str:
        """Equal only if its objects are. Empty if that is not known."""
        return version_of(self.entries)

    @cached_property
    def bundles(self) -> list[Bundle]:
        """Loads the objects, as does every property below."""
        return [entry.bundle for entry in self.entries]

    @cached_property
    def manifests(self) -> list[Manifest]:
        return [manifest for bundle in self.bundles for manifest in bundle.manifests]

    @cached_property
    def gaps(self) -> list[Doubt]:
        return [gap for bundle in self.bundles for gap in bundle.gaps]

    @cached_property
    def unfetched_charts(self) -> list[UnfetchedChart]:
        return [chart for bundle in self.bundles for chart in bundle.unfetched_charts]

    def of_kind(self, *kinds: str) -> list[Manifest]:
        return [manifest for kind in kinds for manifest in self._by_kind.get(kind, ())]

    def names_of(self, group: str, kind: str) -> set[str]:
        if (group, kind) not in self._names:
            self._names[group, kind] = {manifest.name for manifest in self.of_kind(kind) if manifest.group == group}
        return self._names[group, kind]

    @cached_property
    def by_identity(self) -> dict[Identity, list[Manifest]]:
        return grouped((manifest.identity, manifest) for manifest in self.manifests)

    @cached_property
    def installs(self) -> list[Install]:
        return list(filter(None, map(install_in, self.of_kind("Deployment"))))

    @cached_property
    def webhooks(self) -> list[Manifest]:
        """Karpenter's own admission webhook configurations."""
        return [
            manifest for manifest in self.of_kind(*names.WEBHOOK_CONFIGURATIONS) if manifest.name in charts.WEBHOOKS
        ]

    @cached_property
    def definitions(self) -> list[Manifest]:
        """Karpenter's own CRDs."""
        return [manifest for manifest in self.of_kind("CustomResourceDefinition") if manifest.name in charts.CRDS]

    @cached_property
    def own_install(self) -> Install | None:
        """The install that tells the release. None if there is none, or if several disagree."""
        if self.installs:
            known = [install for install in self.installs if install.release]
            return known[0] if len({install.release for install in known}) == 1 else None
        for manifest in self.webhooks:
            if labelled := labelled_release(manifest):
                return Install(manifest, *labelled, {})
        return None

    @cached_property
    def all_names(self) -> set[str]:
        """The group's name, and the servers and other names by which its Applications know it."""
        return {self.name, *(entry.summary.written_destination for entry in self.entries)} - {""}

    @property
    def has_a_destination(self) -> bool:
        return any(entry.summary.destination for entry in self.entries)

    def scope_of(self, group: str, kind: str) -> names.ResourceScope | None:
        """Whether a kind lives in a namespace. None if neither karplint nor a CRD here knows the kind."""
        return names.scope_of(group, kind) or self._custom_scopes.get((group, kind))

    @cached_property
    def _by_kind(self) -> dict[str, list[Manifest]]:
        return grouped((manifest.kind, manifest) for manifest in self.manifests)

    @cached_property
    def _names(self) -> dict[tuple[str, str], set[str]]:
        """Filled as `names_of` is asked."""
        return {}

    @cached_property
    def _custom_scopes(self) -> dict[tuple[str, str], names.ResourceScope]:
        specs = [mapping(definition.obj, "spec") for definition in self.of_kind("CustomResourceDefinition")]
        return {
            (string(spec, "group"), string(spec, "names", "kind")): names.ResourceScope(spec["scope"])
            for spec in specs
            if dig(spec, "scope") in tuple(names.ResourceScope)
        }
