"""Files, charts and overlays that nothing in the repository applies. The marks on an object may show what does."""

from karplint.model import Bundle, Manifest, SourceKind
from karplint.sources.deployers import argocd, flux
from karplint.sources.deployers.deployer import HELM_HOOKS_OF_AN_UPGRADE, Aftermath, Deployer, Loss


class UnknownDeployer(Deployer):
    deletes_crds = False

    def why_kept(self, earlier: Manifest, after: Aftermath) -> str:
        return argocd.kept_by_option(earlier, "Prune=false") or flux.kept_by_mark(earlier)

    def loss_to_another_owner(self, earlier: Bundle, later: Bundle, is_taken_over: bool) -> Loss | None:
        return None

    def loss_at_each_sync(self, new: Manifest, running: Manifest) -> Loss | None:
        is_a_chart = new.bundle.kind is SourceKind.CHART
        return argocd.loss_by_its_marks(new, running, HELM_HOOKS_OF_AN_UPGRADE if is_a_chart else set())
