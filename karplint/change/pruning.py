"""Whether an object that leaves Git is deleted from its cluster. Its deployer decides, from the state after."""

from karplint.clusters import Group
from karplint.model import Bundle, Manifest
from karplint.sources.deployers import deployer_of


class Pruning:
    """The deployers go by the marks on the running object. Without --live, those of the base stand for them."""

    def __init__(self, after: Group, live: Group | None = None) -> None:
        self._live = live
        self._bundles = {bundle.owner: bundle for bundle in after.bundles}
        self._left_alone = [bundle for bundle in after.bundles if bundle.is_left_alone]

    def successor(self, earlier: Bundle) -> Bundle | None:
        """The same source after the change."""
        return self._bundles.get(earlier.owner)

    def in_the_export(self, earlier: Manifest) -> Manifest:
        """An object of the base as --live shows it, or else as it is written."""
        return self._live.by_identity.get(earlier.identity, [earlier])[0] if self._live else earlier

    def as_running(self, earlier: Manifest) -> Manifest:
        """An object of the base, with the metadata that the live export shows."""
        if (running := self.in_the_export(earlier)) is earlier or earlier.bundle.is_a_helm_release:
            return earlier
        return Manifest(earlier.obj | {"metadata": running.obj.get("metadata")}, earlier.origin, earlier.bundle)

    def why_kept(self, earlier: Manifest) -> str:
        """Empty if the object is deleted."""
        bundle, deployer = earlier.bundle, deployer_of(earlier.bundle)
        if any(deployer.passes_over(other, bundle) for other in self._left_alone):
            return f"the change makes its deployer pass over {bundle.label}, and destroys nothing"
        return deployer.why_kept(self.as_running(earlier), self)

    def why_it_stays(self, declarer: Manifest) -> str:
        """Why an Application or a Flux object that has left Git is still in the cluster."""
        why = "" if declarer.origin.is_generated else self.why_kept(declarer)
        return why and f"{declarer} stays in the cluster, because {why}"
