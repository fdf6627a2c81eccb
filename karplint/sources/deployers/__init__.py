"""One object for each program that applies manifests. It knows what that program delivers, keeps and deletes."""

from karplint.model import Bundle, SourceKind
from karplint.sources.deployers.argocd import ArgoCD
from karplint.sources.deployers.deployer import Deployer
from karplint.sources.deployers.flux import Flux
from karplint.sources.deployers.helmfile import Helmfile
from karplint.sources.deployers.terraform import Terraform
from karplint.sources.deployers.unknown import UnknownDeployer

ARGOCD, FLUX, TERRAFORM = ArgoCD(), Flux(), Terraform()
BY_KIND: dict[str, Deployer] = {
    **dict.fromkeys((SourceKind.FILE, SourceKind.CHART, SourceKind.OVERLAY), UnknownDeployer()),
    SourceKind.ARGOCD: ARGOCD,
    SourceKind.FLUX: FLUX,
    SourceKind.HELMFILE: Helmfile(),
    SourceKind.TERRAFORM: TERRAFORM,
}


def deployer_of(bundle: Bundle) -> Deployer:
    return BY_KIND[bundle.kind]
